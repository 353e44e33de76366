//! Annotations that Helm and kustomize put on objects, and what they mean.

use serde_json::Value;

use crate::object::{Object, ValueExt};

pub const HELM_HOOK: &str = "helm.sh/hook";

/// Prefixes of the annotations by which a host recognises the objects that it sent. They must come back.
const BOOKKEEPING: [&str; 6] = [
    "postrenderer.helm.sh/",
    "internal.config.kubernetes.io/",
    "config.kubernetes.io/index",
    "config.kubernetes.io/path",
    "config.k8s.io/id",
    "kustomize.config.k8s.io/id",
];

pub fn is_bookkeeping(annotation: &str) -> bool {
    BOOKKEEPING
        .iter()
        .any(|prefix| annotation.starts_with(prefix))
}

/// The body as the host will send it to the cluster.
pub fn without_bookkeeping(object: &Object) -> Value {
    let mut body = object.body().clone();
    if let Some(annotations) = body.map_at("metadata.annotations") {
        annotations.retain(|key, _| !is_bookkeeping(key));
    }
    body
}

/// A hook may share its identity with an ordinary object.
pub fn is_hook(object: &Object) -> bool {
    object.annotation(HELM_HOOK).is_some()
}

/// Whether it is meant to outlive its release.
pub fn is_kept(object: &Object) -> bool {
    object
        .annotation("helm.sh/resource-policy")
        .is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
}

/// Whether it only configures kustomize, and never reaches a cluster.
pub fn is_local_config(object: &Object) -> bool {
    object
        .annotation("config.kubernetes.io/local-config")
        .is_some_and(|value| value != "false")
}
