//! Field managers, by who or what stands behind them. In these lists, a name that ends in `*` is a prefix.

use serde_json::Value;

use crate::data::View;
use crate::object::{Object, ValueExt};

pub const CLIENT_SIDE_APPLY: &str = "kubectl-client-side-apply";
pub const CREATE: &str = "kubectl-create";

/// Managers that install manifests.
pub const DEPLOYERS: &[&str] = &[
    "dryrig",
    "dryrig-plan",
    "helm",
    "helm-controller",
    "helm-operator",
    "kustomize-controller",
    "argocd-controller",
    "argocd-application-controller",
    CLIENT_SIDE_APPLY,
    CREATE,
    "kubectl-last-applied",
    "kapp",
    "tanka",
    "timoni",
    "Terraform",
    "terraform-provider-helm*",
    "pulumi-kubernetes*",
    "configsync.gke.io",
];

/// Managers that act for a person at a keyboard.
const PEOPLE: &[&str] = &[
    "kubectl*",
    "oc",
    "k9s",
    "dashboard*",
    "headlamp*",
    "Mozilla",
    "node-fetch",
    "argocd-server",
    "GoogleCloudConsole",
    "kubenav*",
    "skooner",
    "octant",
    "Lens",
    "lens",
    "Freelens",
    "freelens",
    "Aptakube*",
    "seabird*",
];

/// The names that HTTP clients and Kubernetes' client libraries go by, unless a program gives itself one.
const CLIENT_LIBRARIES: &[&str] = &[
    "axios",
    "curl",
    "Deno",
    "fabric8*",
    "Go-http-client",
    "HTTPie",
    "insomnia",
    "Java*",
    "kr8s",
    "Kubernetes Java Client",
    "KubernetesClient",
    "node",
    "okhttp",
    "OpenAPI-Generator",
    "PostmanRuntime",
    "pykube*",
    "Python*",
    "python*",
    // Rancher's dashboard and its controllers share this name.
    "rancher",
    "rest-client",
    "Ruby",
    "Swagger-Codegen",
    "undici",
    "unknown",
    "Wget",
];

/// The programs that make up a cluster, or that set one up.
const CONTROL_PLANE: &[&str] = &[
    "api-priority-and-fairness-config-*",
    "cloud-controller-manager",
    "k3s",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubeadm",
    "kubelet",
];

pub fn is_deployer(manager: &str) -> bool {
    is_among(manager, DEPLOYERS)
}

/// Whether a deployer that knows nothing of hooks has written an object, and so updates it like any other.
pub fn ignores_hooks(live: &Object) -> bool {
    names(live).any(|name| matches!(name, "kubectl" | CLIENT_SIDE_APPLY | "kustomize-controller"))
}

/// Whether a manager of a live object is a person's tool or script.
pub fn acts_for_person(manager: &str, live: &Object) -> bool {
    is_among(manager, PEOPLE)
        || (is_among(manager, CLIENT_LIBRARIES) && !acts_as_controller(manager, live))
}

/// An operator may go by its library's name too. It shows itself by writing a status, a finalizer or an owner.
fn acts_as_controller(manager: &str, live: &Object) -> bool {
    let own = entries(live)
        .iter()
        .filter(|entry| entry["manager"] == manager);
    own.map(|entry| &entry["fieldsV1"]).any(|fields| {
        let metadata = &fields["f:metadata"];
        fields.get("f:status").is_some()
            || metadata.get("f:finalizers").is_some()
            || metadata.get("f:ownerReferences").is_some()
    })
}

pub fn is_control_plane(manager: &str) -> bool {
    is_among(manager, CONTROL_PLANE)
}

fn is_among(manager: &str, known: &[&str]) -> bool {
    known.iter().any(|name| match name.strip_suffix('*') {
        Some(prefix) => manager.starts_with(prefix),
        None => *name == manager,
    })
}

/// The entries of an object's `managedFields`.
pub fn entries(object: &Object) -> &[Value] {
    object.body().at("metadata.managedFields").items()
}

pub fn names(object: &Object) -> impl Iterator<Item = &str> {
    let recorded = object.view().at("metadata.managedFields").items();
    recorded.map(|entry| entry.at("manager").text())
}

/// The entries for writes to the object itself, and not to a subresource such as its status.
pub fn own_entries(object: &Object) -> impl Iterator<Item = View<'_>> {
    let recorded = object.view().at("metadata.managedFields").items();
    recorded.filter(|entry| entry.at("subresource").is_null())
}

/// The managers of those entries.
pub fn writers(object: &Object) -> impl Iterator<Item = &str> {
    own_entries(object).map(|entry| entry.at("manager").text())
}

/// Whether the object has any `managedFields`.
pub fn are_recorded(object: &Object) -> bool {
    names(object).next().is_some()
}
