//! Updates whose verdict rests on what the live object keeps, and on who deploys it.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::report::{problems, summaries};

/// `flag` is `--live` or `--base`.
fn verdict(flag: &str, old: &Value, new: &Value) -> Vec<String> {
    let scratch = Scratch::new();
    let (old, new) = (
        scratch.write("old.json", old.to_string()),
        scratch.write("new.json", new.to_string()),
    );
    summaries(&problems(
        &[&new, flag, &old, "--allow", "missing-reference"],
        "",
    ))
}

fn object(api_version: &str, kind: &str, fields: Value) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a", "namespace": "shop"}});
    json_patch::merge(&mut object, &fields);
    object
}

fn workload(kind: &str, mut spec: Value) -> Value {
    spec["selector"] = json!({"matchLabels": {"app": "a"}});
    spec["template"] = json!({"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [{"name": "a", "image": "a:1"}]}});
    object("apps/v1", kind, json!({"spec": spec}))
}

#[test]
fn a_client_side_apply_clears_a_default_only_where_the_patch_says_so() {
    let switch = |kind: &str, field: &str, rolling: Value, wanted: &str| {
        let mut live = workload(
            kind,
            json!({field: {"type": "RollingUpdate", "rollingUpdate": rolling}}),
        );
        let record = workload(kind, json!({})).to_string();
        live["metadata"]["annotations"] =
            json!({"kubectl.kubernetes.io/last-applied-configuration": record});
        verdict(
            "--live",
            &live,
            &workload(kind, json!({field: {"type": wanted}})),
        )
    };
    assert_eq!(
        switch("Deployment", "strategy", json!({"maxSurge": 1}), "Recreate"),
        [""; 0]
    );
    let refused = ["error forbidden-field at spec.updateStrategy.rollingUpdate"];
    assert_eq!(
        switch(
            "StatefulSet",
            "updateStrategy",
            json!({"partition": 0}),
            "OnDelete"
        ),
        refused
    );
}

#[test]
fn an_exported_manifest_must_be_of_the_live_revision() {
    let map = |metadata: Value| object("v1", "ConfigMap", json!({"metadata": metadata}));
    let live = map(
        json!({"uid": "1", "resourceVersion": "7", "deletionTimestamp": "2026-01-01T00:00:00Z"}),
    );
    let says = |metadata| verdict("--live", &live, &map(metadata));
    assert_eq!(says(json!({"uid": "1", "resourceVersion": "7"})), [""; 0]);
    assert_eq!(
        says(json!({"uid": "2"})),
        ["error immutable-field at metadata.uid"]
    );
    assert_eq!(
        says(json!({"resourceVersion": "6"})),
        ["error invalid-value at metadata.resourceVersion"]
    );
    assert_eq!(
        says(json!({"finalizers": ["example.org/hold"]})),
        ["error forbidden-field at metadata.finalizers"]
    );
}

#[test]
fn a_service_of_the_base_has_an_address_and_so_cannot_become_headless() {
    let service = |address: Value| {
        object(
            "v1",
            "Service",
            json!({"spec": {"clusterIP": address, "ports": [{"port": 80}]}}),
        )
    };
    assert_eq!(
        verdict("--base", &service(Value::Null), &service("None".into())),
        ["error immutable-field at spec.clusterIP"]
    );
}

#[test]
fn a_key_that_string_data_has_made_stays() {
    let secret = |texts: Value| {
        object(
            "v1",
            "Secret",
            json!({"immutable": true, "stringData": texts}),
        )
    };
    let old = secret(json!({"a": "1", "b": "2"}));
    assert_eq!(verdict("--base", &old, &secret(json!({"a": "1"}))), [""; 0]);
    assert_eq!(verdict("--base", &old, &secret(json!({"a": "3"}))).len(), 1);
}
