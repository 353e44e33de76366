//! Where each workload kind keeps its pod, and which ConfigMaps and Secrets a pod uses.

use super::lifecycle;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Trail, visit_route};

pub const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

#[derive(Debug)]
pub struct Workload {
    group: &'static str,
    kind: &'static str,
    /// The path of the pod's `metadata` and `spec`; empty for a Pod.
    pub template: &'static str,
    /// The path of the selector that the template must match, if the kind has one.
    pub selector: Option<&'static str>,
    /// Whether a changed template replaces running pods.
    pub rolls: bool,
}

const fn row(
    group: &'static str,
    kind: &'static str,
    template: &'static str,
    selector: Option<&'static str>,
    rolls: bool,
) -> Workload {
    Workload {
        group,
        kind,
        template,
        selector,
        rolls,
    }
}

const WORKLOADS: &[Workload] = &[
    row(
        "apps",
        "Deployment",
        "spec.template",
        Some("spec.selector"),
        true,
    ),
    row(
        "apps",
        "StatefulSet",
        "spec.template",
        Some("spec.selector"),
        true,
    ),
    row(
        "apps",
        "DaemonSet",
        "spec.template",
        Some("spec.selector"),
        true,
    ),
    row(
        "apps",
        "ReplicaSet",
        "spec.template",
        Some("spec.selector"),
        false,
    ),
    row(
        "",
        "ReplicationController",
        "spec.template",
        Some("spec.selector"),
        false,
    ),
    row(
        "batch",
        "Job",
        "spec.template",
        Some("spec.selector"),
        false,
    ),
    row(
        "batch",
        "CronJob",
        "spec.jobTemplate.spec.template",
        Some("spec.jobTemplate.spec.selector"),
        false,
    ),
    row("", "PodTemplate", "template", None, false),
    row("", "Pod", "", None, false),
    row(
        "argoproj.io",
        "Rollout",
        "spec.template",
        Some("spec.selector"),
        true,
    ),
    row(
        "apps.openshift.io",
        "DeploymentConfig",
        "spec.template",
        Some("spec.selector"),
        true,
    ),
];

/// The row for an object that runs pods, in any API version of its kind.
pub fn workload(object: &Object) -> Option<&'static Workload> {
    let kind = object.kind();
    WORKLOADS
        .iter()
        .find(|row| row.kind == kind && row.group == lifecycle::current_group(object.group(), kind))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    ConfigMap,
    Secret,
}

impl Target {
    pub fn kind(self) -> &'static str {
        match self {
            Self::ConfigMap => "ConfigMap",
            Self::Secret => "Secret",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Environment,
    Volume,
    /// Read by the node to pull an image or mount a volume; the pod never sees it.
    Credentials,
}

/// One place where a pod names a ConfigMap or Secret.
#[derive(Debug)]
pub struct Reference<'o> {
    pub target: Target,
    pub name: &'o str,
    /// The keys that it asks for; empty if it takes whatever is there.
    pub keys: Vec<&'o str>,
    pub optional: bool,
    pub usage: Usage,
    /// From the object's root to the name.
    pub path: FieldPath,
}

/// Routes below a pod spec, where `*` is every list item; each ends at the field that holds the name.
const POD_ROUTES: &[(&str, Target, Usage)] = &[
    ("volumes.*.configMap.name", Target::ConfigMap, Usage::Volume),
    ("volumes.*.secret.secretName", Target::Secret, Usage::Volume),
    (
        "volumes.*.projected.sources.*.configMap.name",
        Target::ConfigMap,
        Usage::Volume,
    ),
    (
        "volumes.*.projected.sources.*.secret.name",
        Target::Secret,
        Usage::Volume,
    ),
    (
        "volumes.*.csi.nodePublishSecretRef.name",
        Target::Secret,
        Usage::Credentials,
    ),
    (
        "imagePullSecrets.*.name",
        Target::Secret,
        Usage::Credentials,
    ),
];

const CONTAINER_ROUTES: &[(&str, Target, Usage)] = &[
    (
        "*.env.*.valueFrom.configMapKeyRef.name",
        Target::ConfigMap,
        Usage::Environment,
    ),
    (
        "*.env.*.valueFrom.secretKeyRef.name",
        Target::Secret,
        Usage::Environment,
    ),
    (
        "*.envFrom.*.configMapRef.name",
        Target::ConfigMap,
        Usage::Environment,
    ),
    (
        "*.envFrom.*.secretRef.name",
        Target::Secret,
        Usage::Environment,
    ),
];

/// Every ConfigMap and Secret that an object's pods name; empty if it runs none.
pub fn references(object: &Object) -> Vec<Reference<'_>> {
    let Some(workload) = workload(object) else {
        return Vec::new();
    };
    let (spec, base) = (
        &object.body().at(workload.template)["spec"],
        FieldPath::of(workload.template).key("spec"),
    );
    let containers = CONTAINER_LISTS
        .iter()
        .flat_map(|list| CONTAINER_ROUTES.iter().map(move |route| (*list, route)));
    let mut found = Vec::new();
    for (start, &(route, target, usage)) in
        POD_ROUTES.iter().map(|route| ("", route)).chain(containers)
    {
        let (route, field) = route.rsplit_once('.').unwrap_or_default();
        visit_route(spec.at(start), route, &Trail::Root, &mut |holder, trail| {
            let Some(name) = holder[field].as_str().filter(|name| !name.is_empty()) else {
                return;
            };
            let keys = holder["items"]
                .items()
                .iter()
                .chain([holder])
                .filter_map(|it| it["key"].as_str())
                .collect();
            let path = base.keys(start).join(trail.key(field).path().segments());
            found.push(Reference {
                target,
                name,
                keys,
                optional: holder["optional"] == true,
                usage,
                path,
            });
        });
    }
    found
}
