//! Ignore rules.

use super::{example, paths};
use crate::support::Scratch;

const CONFIG: &str = r#"data["server.conf"]"#;
const PASSWORD: &str = "data.password";
const REPLICAS: &str = "spec.replicas";
const DEBUG: &str = "spec.template.spec.containers[name=web].env[name=DEBUG]";
const IMAGE: &str = "spec.template.spec.containers[name=web].image";

fn left(flags: &[&str]) -> Vec<String> {
    paths(&example(&[flags, &["-o", "json"]].concat()))
}

fn left_by(rules: &str) -> Vec<String> {
    let scratch = Scratch::new();
    left(&["-c", &scratch.write("rules.yaml", rules)])
}

#[test]
fn flags_ignore_by_pointer_and_manager_within_their_scope() {
    assert_eq!(
        left(&[
            "--ignore",
            "/data",
            "--ignore",
            "deployment/w*:/spec/replicas"
        ]),
        [DEBUG, IMAGE]
    );
    assert_eq!(
        left(&[
            "--ignore",
            "Secret:/data",
            "--ignore",
            "Deployment/other:/spec"
        ]),
        [CONFIG, REPLICAS, DEBUG, IMAGE]
    );
    assert_eq!(
        left(&[
            "--ignore-manager",
            "kubectl-set",
            "--ignore-manager",
            "Service:kubectl-edit"
        ]),
        [CONFIG, PASSWORD, REPLICAS, IMAGE]
    );
}

#[test]
fn an_ignored_field_keeps_its_live_value_in_the_patch() {
    let report = example(&[
        "--ignore",
        "/spec/template/spec/containers/*/env",
        "-o",
        "json",
    ])
    .json();
    assert_eq!(
        report["objects"][2]["patch"]["spec"]["template"]["spec"]["containers"][0]["env"][0]["name"],
        "DEBUG"
    );
}

#[test]
fn argo_cds_entries_paste_in() {
    let application = r#"
apiVersion: argoproj.io/v1alpha1
kind: Application
spec:
  ignoreDifferences:
    - {group: apps, kind: Deployment, managedFieldsManagers: [kubectl-edit]}
    - group: "*"
      kind: "*"
      jqPathExpressions: ['.spec.template.spec.containers[].env[]? | select(.name == "DEBUG")']
    - {kind: ConfigMap, name: web, namespace: shop, jsonPointers: [/data/server.conf]}
    - {kind: Deployment, jsonPointers: [/spec]}
"#;
    assert_eq!(left_by(application), [PASSWORD, IMAGE]);
}

#[test]
fn fluxs_entries_paste_in() {
    let entries = "- paths: ['']\n  target: {kind: Secret|ConfigMap}\n- paths: [/spec/template]\n  target: {labelSelector: app=web}\n";
    assert_eq!(left_by(entries), [REPLICAS]);
}

#[test]
fn rules_that_cannot_be_evaluated_are_all_reported() {
    let scratch = Scratch::new();
    let rules = "ignoreDifferences:\n  - kind: Service\n    jsonPointers: [spec]\n    jqPathExpressions: ['.spec | keys']\n";
    example(&["-c", &scratch.write("rules.yaml", rules)]).refuses(&[
        "rules.yaml:3",
        "not a JSON pointer",
        "rules.yaml:4",
        "from `keys`",
    ]);
}
