//! Ignore rules.

use super::helpers::{example, example_paths, example_report};
use crate::support::{Scratch, words};

const CONFIG: &str = r#"data["server.conf"]"#;
const PASSWORD: &str = "data.password";
const REPLICAS: &str = "spec.replicas";
const DEBUG: &str = "spec.template.spec.containers[name=web].env[name=DEBUG]";
const IMAGE: &str = "spec.template.spec.containers[name=web].image";

fn left_by_flags(flags: &str) -> Vec<String> {
    example_paths(&words(flags))
}

fn left_by_file(rules: &str) -> Vec<String> {
    let scratch = Scratch::new();
    example_paths(&["-c", &scratch.write("rules.yaml", rules)])
}

#[test]
fn flags_ignore_by_pointer_and_manager_within_their_scope() {
    let left = left_by_flags("--ignore /data --ignore deployment/w*:/spec/replicas");
    assert_eq!(left, [DEBUG, IMAGE]);
    let left = left_by_flags("--ignore Secret:/data --ignore Deployment/other:/spec");
    assert_eq!(left, [CONFIG, REPLICAS, DEBUG, IMAGE]);
    let left = left_by_flags("--ignore-manager kubectl-set --ignore-manager Service:kubectl-edit");
    assert_eq!(left, [CONFIG, PASSWORD, REPLICAS, IMAGE]);
}

#[test]
fn an_ignored_field_keeps_its_live_value_in_the_patch() {
    let report = example_report(&["--ignore", "/spec/template/spec/containers/*/env"]);
    let pod = &report["objects"][2]["patch"]["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][0]["env"][0]["name"], "DEBUG");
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
    assert_eq!(left_by_file(application), [PASSWORD, IMAGE]);
}

#[test]
fn fluxs_entries_paste_in() {
    let entries = "- paths: ['']\n  target: {kind: Secret|ConfigMap}\n- paths: [/spec/template]\n  target: {labelSelector: app=web}\n";
    assert_eq!(left_by_file(entries), [REPLICAS]);
}

#[test]
fn rules_that_cannot_be_evaluated_are_all_reported() {
    let scratch = Scratch::new();
    let rules = "ignoreDifferences:\n  - kind: Service\n    jsonPointers: [spec]\n    jqPathExpressions: ['.spec | keys']\n";
    let run = example(&["-c", &scratch.write("rules.yaml", rules)]);
    let run = run.refuses(&["rules.yaml:3", "`spec`", "rules.yaml:4", "`keys`"]);
    assert_eq!(run.count_of("invalid-ignore-rule"), 2, "{}", run.stderr);
}
