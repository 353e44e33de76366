//! `dryrig upgrade`.

mod apis;
mod command;
mod comments;
mod crds;
mod generated;
mod model;
mod server;

use serde_json::{Value, json};

use crate::support::{Run, dryrig, parse_yaml};

fn upgrade(stream: impl AsRef<[u8]>) -> Run {
    dryrig(&["upgrade"], stream)
}

#[track_caller]
fn yaml(text: &str) -> Value {
    parse_yaml(text).remove(0)
}

/// A v1beta1 CRD for kind `Widget` in `group`, with these further fields in its spec.
fn old_crd(group: &str, more: &Value) -> Value {
    let mut spec =
        json!({"group": group, "names": {"kind": "Widget", "plural": "widgets"}, "version": "v1"});
    spec.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    json!({
        "apiVersion": "apiextensions.k8s.io/v1beta1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")}, "spec": spec,
    })
}

fn crd_with_schema(group: &str, schema: &Value) -> Value {
    old_crd(group, &json!({"validation": {"openAPIV3Schema": schema}}))
}

fn schema_of(crd: &Value) -> &Value {
    &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
}
