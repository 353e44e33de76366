//! `dryrig upgrade`.

mod apis;
mod command;
mod comments;
mod crds;
mod generated;
mod model;
mod readiness;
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

/// A message that an upgrade must give.
#[derive(Clone, Copy)]
struct ExpectedNote {
    code: &'static str,
    /// The field or value that it names.
    named: &'static str,
}

/// `None` means that nothing may be said.
#[track_caller]
fn assert_noted(run: &Run, note: Option<ExpectedNote>) {
    let Some(ExpectedNote { code, named }) = note else {
        assert_eq!(run.stderr, "");
        return;
    };
    let ending = format!("[{code}]");
    let is_noted = run
        .stderr
        .lines()
        .any(|line| line.contains(named) && line.ends_with(&ending));
    assert!(is_noted, "expected {code} for `{named}` in {run:?}");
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
