//! The stream as a whole: configs, added and dropped objects, empty input and the report.

use serde_json::Value;

use super::{APP, each, fixture, kinds, post_render, settled, with_file};
use crate::support::{Scratch, find};

const CONFIG: &str = "fixtures/post-render/transforms.yaml";

#[test]
fn untouched_documents_are_printed_as_they_came() {
    let input = fixture("post-render/shop.yaml");
    assert_eq!(post_render(&[], &input).exits(0).stdout, input);
    let output = settled(&["--image", "nginx:1.29"], &input).stdout;
    assert!(
        output.starts_with(input.split("# Source").next().unwrap()),
        "{output}"
    );
    assert!(
        output.contains("# Source: shop/templates/web.yaml\napiVersion: apps/v1\n"),
        "{output}"
    );
}

#[test]
fn every_step_runs_from_one_config_and_flags_win() {
    let run = settled(
        &[
            "-c",
            CONFIG,
            "--label",
            "team=blue",
            "--image",
            "nginx:1.28",
        ],
        &fixture("post-render/shop.yaml"),
    );
    assert_eq!(run.stderr, "");
    let objects = run.objects();
    assert_eq!(
        kinds(&objects),
        ["NetworkPolicy", "ConfigMap", "Service", "Deployment"]
    );
    assert!(
        objects
            .iter()
            .all(|object| object["metadata"]["labels"]["team"] == "blue")
    );
    assert_eq!(
        each(&objects[2]["spec"]["ports"], "name"),
        ["http", "metrics"]
    );
    assert_eq!(
        each(
            &objects[3]["spec"]["template"]["spec"]["containers"],
            "image"
        ),
        [
            "mirror.example.com/library/nginx:1.28",
            "mirror.example.com/nginx/nginx-prometheus-exporter:1.4"
        ]
    );
}

#[test]
fn a_bad_config_is_located() {
    let run = |config| {
        with_file(config, |path| {
            post_render(&["-c", path], &fixture("post-render/shop.yaml"))
        })
    };
    run("transforms:\n  lables: {a: b}\n")
        .refuses_with("unknown-config-key", &["file.yaml:2", "`labels`"]);
    run("transforms:\n  labels:\n    a: b c\n")
        .refuses_with("invalid-metadata-rule", &["file.yaml:3", "`b c`"]);
    run("transforms:\n  drop:\n    - target: {name: '*'}\n")
        .refuses_with("invalid-target", &["file.yaml:3"]);
    run("kubeVersion: new\n").refuses_with("invalid-config-value", &["file.yaml:1", "`new`"]);
    run("{kind: ConfigMap, data: {labels: a}}")
        .refuses_with("misplaced-steps", &["spec.transforms"]);
    run("").refuses_with("unusable-step-file", &["file.yaml"]);
}

#[test]
fn apis_are_upgraded_only_on_request() {
    let old = "{apiVersion: rbac.authorization.k8s.io/v1beta1, kind: Role, metadata: {name: a}}";
    let api_version = |flags: &[&str]| settled(flags, old).objects()[0]["apiVersion"].clone();
    assert_eq!(
        api_version(&["--label", "a=b"]),
        "rbac.authorization.k8s.io/v1beta1"
    );
    assert_eq!(
        api_version(&["--kube-version", "1.34"]),
        "rbac.authorization.k8s.io/v1"
    );
    let policy = format!(
        "---\n{old}\n---\n{{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {{name: a}}}}"
    );
    post_render(&["--kube-version", "1.34"], &policy)
        .refuses_with("no-successor", &["PodSecurityPolicy"]);
    let kept = post_render(
        &["--kube-version", "1.34", "--drop", "PodSecurityPolicy"],
        &policy,
    )
    .exits(0)
    .objects();
    assert_eq!(kinds(&kept), ["Role"]);
    let by_new_api = ["--kube-version", "1.24", "--drop", "{version: v1}"];
    assert_eq!(
        kinds(&post_render(&by_new_api, &policy).exits(0).objects()),
        ["PodSecurityPolicy"]
    );
}

#[test]
fn dropping_needs_a_match_and_must_leave_something() {
    let input = fixture("post-render/shop.yaml");
    let flags = [
        "--drop",
        "Pod/.*-test",
        "--drop",
        "{kind: Service, namespace: shop}",
        "-n",
        "shop",
        "--optional",
    ];
    assert_eq!(
        kinds(&settled(&flags, &input).objects()),
        ["ConfigMap", "Deployment"]
    );
    post_render(&["--drop", "service"], &input).refuses_with("unmatched-rule", &["`Service`"]);
    post_render(&["--drop", "Secret"], &input).refuses_with("unmatched-rule", &["--optional"]);
    post_render(&["--drop", ""], &input).refuses_with("invalid-target", &["--drop"]);
    post_render(&["--drop", ".*"], &input).refuses_with("no-objects", &[]);
}

#[test]
fn an_added_app_is_rendered_and_transformed() {
    let objects = with_file(APP, |path| {
        settled(
            &["--add", path, "--label", "team=red", "-n", "shop"],
            &fixture("post-render/shop.yaml"),
        )
        .objects()
    });
    assert_eq!(
        find(&objects, "Deployment", "cache")["metadata"]["labels"]["team"],
        "red"
    );
    assert_eq!(
        find(&objects, "Deployment", "cache")["metadata"]["namespace"],
        "shop"
    );
}

#[test]
fn an_added_object_never_replaces_a_different_one() {
    let rival = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: b}}";
    with_file(rival, |path| {
        post_render(&["--add", path], &fixture("post-render/shop.yaml"))
    })
    .refuses_with("added-object-exists", &["<stdin>:4"]);
}

#[test]
fn an_object_that_was_added_before_stays_as_it_is() {
    let input = format!(
        "# A comment of its own.\n---\n{}",
        fixture("post-render/policy.yaml")
    );
    assert_eq!(
        post_render(&["--add", "fixtures/post-render/policy.yaml"], &input)
            .exits(0)
            .stdout,
        input
    );
}

#[test]
fn empty_input_gives_a_comment_whatever_the_rules() {
    for input in ["", "---\n# Source: chart/templates/off.yaml\n"] {
        let run = post_render(&["--drop", "Pod", "--label", "a=b"], input).exits(0);
        assert!(
            run.stdout.starts_with('#') && run.objects().is_empty(),
            "{run:?}"
        );
    }
    assert_eq!(
        kinds(&post_render(&["--add", "fixtures/post-render/policy.yaml"], "").objects()),
        ["NetworkPolicy"]
    );
}

#[test]
fn the_report_keeps_errors_and_is_cleared_by_a_clean_run() {
    let folder = Scratch::new();
    let input = fixture("post-render/shop.yaml");
    let text = folder.path("report.log");
    let json = folder.path("report.json");
    post_render(&["--report", &text, "--label", "team"], &input)
        .refuses_with("invalid-option", &["--label"]);
    assert!(folder.read("report.log").starts_with("error: --label"));
    post_render(&["--report", &text], &input).exits(0);
    assert_eq!(folder.read("report.log"), "");
    post_render(&["--report", &json, "--label", "app=other"], &input).exits(0);
    let report: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    let problem = &report["problems"][0];
    assert_eq!(problem["severity"], "warning");
    assert_eq!(problem["kind"], "Deployment");
    post_render(&["--report", &folder.path("absent/report.log")], &input)
        .refuses_with("cannot-write", &["report.log"]);
}

#[test]
fn a_kind_with_no_successor_is_refused_with_a_flag_that_this_command_has() {
    let policy = "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: open}\n";
    let run = post_render(&["--kube-version", "1.25"], policy)
        .refuses_with("no-successor", &["`--drop KIND`"]);
    assert!(!run.stderr.contains("--drop-removed"), "{}", run.stderr);
}
