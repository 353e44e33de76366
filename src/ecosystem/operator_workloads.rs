//! How to tell the workload that runs an operator, and which pods are its own.

use crate::data::View;
use crate::kube::selector::Selector;
use crate::object::Object;

/// Whether these are the labels that Juju or `render` gives an operator's objects.
pub fn has_operator_labels<'v>(labels: impl Into<View<'v>>) -> bool {
    let labels = labels.into();
    let label = |key: &str| labels.get(key)?.as_str();
    label("operator.juju.is/name").is_some()
        || label("juju-operator").is_some()
        || label("app.kubernetes.io/component") == Some("operator")
}

fn keeps_pods_running(object: &Object) -> bool {
    object.group() == "apps" && matches!(object.kind(), "StatefulSet" | "Deployment" | "DaemonSet")
}

/// Whether a workload is labelled as an operator. Only this much certainty may lead to a deletion.
pub fn is_operator(object: &Object) -> bool {
    keeps_pods_running(object)
        && (has_operator_labels(object.view().at("metadata.labels"))
            || has_operator_labels(object.view().at("spec.selector.matchLabels")))
}

/// Whether a workload is an operator, or has the name, kubebuilder's label or OLM's annotation that operators have.
pub fn looks_like_operator(object: &Object) -> bool {
    if !keeps_pods_running(object) {
        return false;
    }
    let pod = object.view().at("spec.template.metadata");
    is_operator(object)
        || object.name().ends_with("-operator")
        || pod.at("labels.control-plane").text() == "controller-manager"
        || pod
            .at("annotations")
            .get("olm.targetNamespaces")
            .and_then(View::as_str)
            .is_some()
}

/// Whether a workload's selector matches these labels. One that has no selector matches none.
pub fn selects<'v>(workload: &Object, labels: impl Into<View<'v>>) -> bool {
    let selector = Selector::from_field(&workload.view().at("spec.selector").value());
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
    if !pod.is("", "Pod") || !selects(workload, pod.view().at("metadata.labels")) {
        return false;
    }
    let mut owners = pod.view().at("metadata.ownerReferences").items();
    let Some(controller) = owners.find(|owner| owner.at("controller").is_true()) else {
        return match workload.kind() {
            "StatefulSet" => ordinal_after(workload.name(), pod.name()).is_some(),
            _ => pod.name().starts_with(&format!("{}-", workload.name())),
        };
    };
    if workload.kind() != "Deployment" {
        return controller.at("kind").text() == workload.kind()
            && controller.at("name").text() == workload.name();
    }
    // A Deployment's ReplicaSets are named after it, and a dump seldom holds them.
    let stem_and_hash = controller.at("name").text().rsplit_once('-');
    controller.at("kind").text() == "ReplicaSet"
        && stem_and_hash.is_some_and(|(stem, _)| stem == workload.name())
}
