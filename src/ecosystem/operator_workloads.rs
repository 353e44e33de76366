//! How to tell the workload that runs an operator, and which pods are its own.

use serde_json::Value;

use crate::kube::selector::Selector;
use crate::object::{Object, ValueExt};

/// Whether these are the labels that Juju or `render` gives an operator's objects.
pub fn has_operator_labels(labels: &Value) -> bool {
    labels["operator.juju.is/name"].is_string()
        || labels["juju-operator"].is_string()
        || labels["app.kubernetes.io/component"] == "operator"
}

fn keeps_pods_running(object: &Object) -> bool {
    object.group() == "apps" && matches!(object.kind(), "StatefulSet" | "Deployment" | "DaemonSet")
}

/// Whether a workload is labelled as an operator. Only this much certainty may lead to a deletion.
pub fn is_operator(object: &Object) -> bool {
    keeps_pods_running(object)
        && (has_operator_labels(object.body().at("metadata.labels"))
            || has_operator_labels(object.body().at("spec.selector.matchLabels")))
}

/// Whether a workload is an operator, or has the name, kubebuilder's label or OLM's annotation that operators have.
pub fn looks_like_operator(object: &Object) -> bool {
    if !keeps_pods_running(object) {
        return false;
    }
    let pod = object.body().at("spec.template.metadata");
    is_operator(object)
        || object.name().ends_with("-operator")
        || pod["labels"]["control-plane"] == "controller-manager"
        || pod["annotations"]["olm.targetNamespaces"].is_string()
}

/// Whether a workload's selector matches these labels. One that has no selector matches none.
pub fn selects(workload: &Object, labels: &Value) -> bool {
    let selector = Selector::from_field(workload.body().at("spec.selector"));
    !selector.is_empty() && selector.matches(labels)
}

/// The number in a name of the form `STEM-NUMBER`, which a StatefulSet gives its pods and claims.
pub fn ordinal_after<'n>(stem: &str, name: &'n str) -> Option<&'n str> {
    let ordinal = name.strip_prefix(stem)?.strip_prefix('-')?;
    let is_number = !ordinal.is_empty() && ordinal.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then_some(ordinal)
}

/// Whether a pod in the workload's namespace is one of its own. Labels alone do not tell, since anything may copy them.
pub fn runs(workload: &Object, pod: &Object) -> bool {
    if !pod.is("", "Pod") || !selects(workload, pod.body().at("metadata.labels")) {
        return false;
    }
    let owners = pod.body().at("metadata.ownerReferences").items();
    let Some(controller) = owners.iter().find(|owner| owner["controller"] == true) else {
        return match workload.kind() {
            "StatefulSet" => ordinal_after(workload.name(), pod.name()).is_some(),
            _ => pod.name().starts_with(&format!("{}-", workload.name())),
        };
    };
    if workload.kind() != "Deployment" {
        return controller["kind"] == workload.kind() && controller["name"] == workload.name();
    }
    // A Deployment's ReplicaSets are named after it, and a dump seldom holds them.
    let stem_and_hash = controller["name"].text().rsplit_once('-');
    controller["kind"] == "ReplicaSet"
        && stem_and_hash.is_some_and(|(stem, _)| stem == workload.name())
}
