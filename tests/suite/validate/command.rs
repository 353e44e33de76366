//! Reports, exit statuses and targets.

use serde_json::json;

use super::{described, problems};
use crate::support::{Scratch, dryrig};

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
        "message": "unknown field", "help": "did you mean `replicas`?", "file": MISTAKES, "line": 6,
    });
    assert_eq!(report["problems"][0], first);
}

#[test]
fn annotations_name_the_line_and_stay_on_one() {
    let run = dryrig(&["validate", MISTAKES, "-o", "github"], "").exits(1);
    let first =
        "title=dryrig::Deployment web: spec.replcias: unknown field%0Adid you mean `replicas`?";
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
    dryrig(&["validate"], "kind: [").refuses(&["<stdin>:"]);
    dryrig(&["validate", "absent.yaml"], "").refuses(&["absent.yaml"]);
    dryrig(&["validate", MISTAKES, "--live", "absent.yaml"], "").refuses(&["absent.yaml"]);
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

#[test]
fn the_target_decides_which_apis_exist() {
    let budget = |version| {
        format!(
            "{{apiVersion: policy/{version}, kind: PodDisruptionBudget, metadata: {{name: a}}, spec: {{minAvailable: -1}}}}"
        )
    };
    let removed = "error at apiVersion: policy/v1beta1 PodDisruptionBudget was removed in Kubernetes 1.25 \
                   (`dryrig upgrade` converts it to policy/v1)";
    assert_eq!(described(&[], &budget("v1beta1")), [removed]);
    let early = "error at apiVersion: policy/v1 PodDisruptionBudget needs Kubernetes 1.21, and the target is 1.20 \
                 (1.20 serves policy/v1beta1)";
    assert_eq!(
        described(&["--kube-version", "1.20"], &budget("v1")),
        [early]
    );
    let negative = "error at spec.minAvailable: must not be negative";
    assert_eq!(
        described(&["--kube-version", "1.20"], &budget("v1beta1")),
        [negative]
    );
    let policy = "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: a}}";
    let unchecked =
        "warning at : dryrig has no schema for policy/v1beta1, so only metadata was checked";
    assert_eq!(described(&["--kube-version", "1.20"], policy), [unchecked]);
}

#[test]
fn an_older_target_is_told_what_is_not_checked() {
    let run = dryrig(&["validate", MISTAKES, "--kube-version", "1.28"], "").exits(1);
    assert!(
        run.stderr
            .contains("one that 1.28 does not have yet is not reported"),
        "{}",
        run.stderr
    );
}

#[test]
fn what_may_be_new_in_a_later_release_is_a_warning() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {dnsPolicy: Novel, containers: [
        {name: a, image: a, livenessProbe: {novel: {}}}]}}\n---\n{apiVersion: v1, kind: Novel, metadata: {name: a}}";
    for (release, severity) in [("1.34", "error"), ("1.36", "warning")] {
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
    let pruned = "at spec.copys: unknown field, which the server would prune";
    assert!(described(&["--crds", CRDS], &backup)[0].starts_with(&format!("warning {pruned}")));
    assert!(
        described(&["--live", CRDS, "--strict"], &backup)[0]
            .starts_with(&format!("error {pruned}"))
    );
}

#[test]
fn what_was_not_checked_is_said_once_for_each_kind() {
    let two = format!(
        "---\n{BACKUP}\n---\n{}",
        BACKUP.replace("name: a", "name: b")
    );
    let no_crd = "warning at : no CRD for example.com/v1 Backup, so only metadata was checked \
                  (here and in 1 more of this kind) (pass its CRD with --crds)";
    assert_eq!(described(&[], &two), [no_crd]);

    let scratch = Scratch::new();
    let crds = std::fs::read_to_string(crate::support::repository(CRDS)).unwrap();
    let crds = scratch.write(
        "crds.yaml",
        crds.replace(
            "maximum: 10,",
            "x-kubernetes-validations: [{rule: self > 1}],",
        ),
    );
    assert!(
        described(&["--crds", &crds], BACKUP).is_empty(),
        "the rule is on a field that is not set"
    );
    let with_copies = BACKUP.replace("target:", "copies: 1, target:");
    assert_eq!(
        described(&["--crds", &crds], &with_copies),
        ["warning at : the CEL rules of its CRD were not run"]
    );
}

#[test]
fn duplicates_are_found_once_the_namespace_is_known() {
    let maps = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}";
    assert!(described(&["-n", "other"], maps).is_empty());
    let twice = "error at metadata.name: this object is defined twice; the first is at <stdin>:2";
    assert_eq!(described(&["-n", "shop"], maps), [twice]);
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
    assert_eq!(described(&[], config), [""; 0]);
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
    assert_eq!(
        (&found[0]["kind"], &found[0]["line"]),
        (&json!("Deployment"), &json!(10)),
        "{found:?}"
    );
    dryrig(
        &["render", &Scratch::new().write("dryrig.yaml", config)],
        "",
    )
    .refuses(&["dryrig.yaml:10", "from 1 to 65535"]);
}

#[test]
fn the_items_of_a_secret_list_are_secrets_too() {
    let item = "- metadata: {name: db}\n  data: {token: hunter2!}\n";
    let report = dryrig(
        &["validate"],
        format!("apiVersion: v1\nitems:\n{item}kind: SecretList\n"),
    )
    .exits(1)
    .stdout;
    assert!(
        report.contains("token: ***") && !report.contains("hunter2"),
        "{report}"
    );
}

#[test]
fn an_empty_pipe_does_not_pass() {
    dryrig(&["validate"], "").refuses(&["no objects"]);
}
