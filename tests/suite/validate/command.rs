//! Reports, exit statuses and targets.

use serde_json::json;

use crate::support::report::{assert_none, assert_only, problems, summaries};
use crate::support::{Scratch, dryrig, repository};

const MISTAKES: &str = "fixtures/validate/mistakes.yaml";
const CRDS: &str = "fixtures/validate/valid/custom.yaml";
const BACKUP: &str = "{apiVersion: example.com/v1, kind: Backup, metadata: {name: a}, spec: {target: db, every: 1h}}";

#[test]
fn text_shows_each_problem_in_its_line() {
    let run = dryrig(&["validate", MISTAKES], "").exits(1);
    assert_eq!(run.stderr, "");
    insta::assert_snapshot!("text", run.stdout);
}

#[test]
fn json_has_every_key() {
    let report = dryrig(&["validate", MISTAKES, "-o", "json"], "")
        .exits(1)
        .json();
    assert_eq!(report["version"], 1);
    let first = json!({
        "severity": "error", "kind": "Deployment", "namespace": null, "name": "web", "path": "spec.replcias",
        "code": "unknown-field", "message": "unknown field", "help": "did you mean `replicas`?", "file": MISTAKES, "line": 6,
    });
    assert_eq!(report["problems"][0], first);
}

#[test]
fn annotations_name_the_line_and_stay_on_one() {
    let run = dryrig(&["validate", MISTAKES, "-o", "github"], "").exits(1);
    let first = "title=dryrig::Deployment web: spec.replcias: unknown field [unknown-field]%0Adid you mean `replicas`?";
    assert_eq!(
        run.stdout.lines().next().unwrap(),
        format!("::error file={MISTAKES},line=6,col=3,{first}")
    );

    let scratch = Scratch::new();
    let file = scratch.write(
        "a,b:c.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: \"5%\\n::notice::a\"}}",
    );
    let run = dryrig(&["validate", &file, "-o", "github"], "").exits(1);
    assert!(
        run.stdout.contains("a%2Cb%3Ac.yaml,line=1") && run.stdout.contains("5%25%0A::notice::a"),
        "{}",
        run.stdout
    );
    assert_eq!(run.stdout.lines().count(), 2);
}

#[test]
fn unreadable_input_is_not_a_finding() {
    dryrig(&["validate"], "kind: [").refuses_with("invalid-syntax", &["<stdin>:"]);
    dryrig(&["validate", "absent.yaml"], "").refuses_with("cannot-read", &["absent.yaml"]);
    dryrig(&["validate", MISTAKES, "--live", "absent.yaml"], "")
        .refuses_with("cannot-read", &["absent.yaml"]);
}

#[test]
fn a_secrets_values_are_never_shown() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
    for body in [
        "data: {a: hunter2!}",
        "stringData: {a b: hunter2}",
        "stringData: {a: [hunter2]}",
        "stringdata: {a: hunter2}",
        "type: kubernetes.io/dockerconfigjson\nstringData:\n  .dockerconfigjson: hunter2",
    ] {
        for format in ["text", "json", "github"] {
            let run = dryrig(&["validate", "-o", format], format!("{secret}{body}")).exits(1);
            assert!(!run.stdout.contains("hunter2"), "{}", run.stdout);
        }
    }
}

fn negative_budget(version: &str) -> String {
    format!(
        "{{apiVersion: policy/{version}, kind: PodDisruptionBudget, metadata: {{name: a}}, spec: {{minAvailable: -1}}}}"
    )
}

#[test]
fn the_target_decides_which_apis_exist() {
    const OLD_TARGET: &[&str] = &["--kube-version", "1.20"];

    let removed = problems(&[], &negative_budget("v1beta1"));
    assert_only(
        &removed,
        "error removed-api at apiVersion",
        &["1.25", "`dryrig upgrade`", "policy/v1)"],
    );

    let early = problems(OLD_TARGET, &negative_budget("v1"));
    assert_only(
        &early,
        "error api-too-new at apiVersion",
        &["1.21", "1.20", "policy/v1beta1"],
    );

    let served = problems(OLD_TARGET, &negative_budget("v1beta1"));
    assert_only(&served, "error out-of-range at spec.minAvailable", &[]);

    let policy = "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: a}}";
    assert_only(
        &problems(OLD_TARGET, policy),
        "warning unchecked-old-api",
        &["policy/v1beta1"],
    );
}

#[test]
fn a_kind_in_its_former_group_is_held_to_its_rules() {
    let policy = "{apiVersion: extensions/v1beta1, kind: NetworkPolicy, metadata: {name: a},
        spec: {podSelector: {}, ingress: [{ports: [{port: 70000}]}]}}";
    let found = problems(&["--kube-version", "1.15"], policy);
    assert_only(
        &found,
        "error out-of-range at spec.ingress[0].ports[0].port",
        &["65535"],
    );
}

#[test]
fn a_node_port_outside_the_default_range_is_a_warning() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: a},
        spec: {type: NodePort, ports: [{port: 80, nodePort: 8080}]}}";
    assert_only(
        &problems(&[], service),
        "warning unusual-node-port at spec.ports[0].nodePort",
        &["30000"],
    );
}

#[test]
fn an_older_target_is_told_what_is_not_checked() {
    let run = dryrig(&["validate", MISTAKES, "--kube-version", "1.20"], "").exits(1);
    run.reports("release-not-exact", &["1.20"]);
}

#[test]
fn what_may_be_new_in_a_later_release_is_a_warning() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {dnsPolicy: Novel, containers: [
        {name: a, image: a, livenessProbe: {novel: {}}}]}}\n---\n{apiVersion: v1, kind: Novel, metadata: {name: a}}";
    for (release, severity) in [("1.37", "error"), ("1.38", "warning")] {
        let found = problems(&["--kube-version", release], pod);
        assert_eq!(found.len(), 4, "{found:?}");
        assert!(
            found.iter().all(|problem| problem["severity"] == severity),
            "{found:?}"
        );
    }
}

#[test]
fn a_pruned_field_is_a_warning_unless_strict() {
    let backup = BACKUP.replace("target:", "copys: 1, target:");
    let lenient = problems(&["--crds", CRDS], &backup);
    assert_eq!(summaries(&lenient), ["warning pruned-field at spec.copys"]);
    let strict = problems(&["--live", CRDS, "--strict"], &backup);
    assert_eq!(summaries(&strict), ["error pruned-field at spec.copys"]);
}

#[test]
fn what_was_not_checked_is_said_once_for_each_kind() {
    let two = format!(
        "---\n{BACKUP}\n---\n{}",
        BACKUP.replace("name: a", "name: b")
    );
    assert_only(
        &problems(&[], &two),
        "warning unchecked-without-crd",
        &["example.com/v1 Backup", "1 more", "--crds"],
    );
}

#[test]
fn a_cel_rule_runs_only_where_its_field_is_set() {
    let without_cel = std::fs::read_to_string(repository(CRDS)).unwrap();
    let with_cel = without_cel.replace(
        "maximum: 10,",
        "x-kubernetes-validations: [{rule: self > 1}],",
    );
    let scratch = Scratch::new();
    let crds = scratch.write("crds.yaml", with_cel);

    // The rule is on `copies`, which this one does not set.
    assert_none(&problems(&["--crds", &crds], BACKUP));
    let with_copies = BACKUP.replace("target:", "copies: 1, target:");
    assert_only(
        &problems(&["--crds", &crds], &with_copies),
        "error failed-rule at spec.copies",
        &["self > 1"],
    );
}

#[test]
fn duplicates_are_found_once_the_namespace_is_known() {
    let maps = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}";
    assert_none(&problems(&["-n", "other"], maps));
    assert_only(
        &problems(&["-n", "shop"], maps),
        "error duplicate-object at metadata.name",
        &["<stdin>:2"],
    );
}

#[test]
fn a_config_chooses_the_target() {
    let config = "apiVersion: dryrig/v1
kind: App
metadata: {name: shop, namespace: demo}
spec:
  kubeVersion: '1.20'
  resources: [{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {minAvailable: 1}}]
";
    assert_none(&problems(&[], config));
}

#[test]
fn a_config_is_rendered_and_its_own_lines_are_named() {
    let config = "apiVersion: dryrig/v1
kind: App
metadata: {name: shop, namespace: demo}
spec:
  workload:
    type: stateless
    containers:
    - name: web
      image: shop:1
      ports: [{containerPort: 70000}]
";
    let found = problems(&[], config);
    assert_eq!(found[0]["kind"], "Deployment", "{found:?}");
    assert_eq!(found[0]["line"], 10, "{found:?}");

    let scratch = Scratch::new();
    let file = scratch.write("dryrig.yaml", config);
    dryrig(&["render", &file], "").refuses_with("out-of-range", &["dryrig.yaml:10"]);
}

#[test]
fn the_items_of_a_secret_list_are_secrets_too() {
    let item = "- metadata: {name: db}\n  data: {token: hunter2!}\n";
    let list = format!("apiVersion: v1\nitems:\n{item}kind: SecretList\n");
    let report = dryrig(&["validate"], list).exits(1).stdout;
    assert!(
        report.contains("token: ***") && !report.contains("hunter2"),
        "{report}"
    );
}

#[test]
fn an_empty_pipe_does_not_pass() {
    dryrig(&["validate"], "").refuses_with("no-objects", &[]);
}
