//! A problem in a built object points at the line that wrote the value.

use crate::support::{Scratch, items_of};

const WEB: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: web:1
        imagePullPolicy: Always
";
const PATCH: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
      - name: side
        image: side:1
        imagePullPolicy: Sometimes
";

fn with_overlay(fields: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("base/kustomization.yaml", "resources: [web.yaml]\n");
    scratch.write("base/web.yaml", WEB);
    scratch.write(
        "prod/kustomization.yaml",
        format!("resources: [../base]\n{fields}"),
    );
    scratch
}

#[track_caller]
fn places(scratch: &Scratch) -> Vec<String> {
    let report = scratch.dryrig("validate prod -o json", "").exits(1).json();
    let place = |problem: &serde_json::Value| {
        format!("{}:{}", problem["file"].as_str().unwrap(), problem["line"])
    };
    items_of(&report["problems"]).iter().map(place).collect()
}

#[test]
fn a_patch_that_moves_items_leaves_each_with_its_own_file() {
    let scratch = with_overlay("patches: [{path: side.yaml}]\n");
    scratch.write("prod/side.yaml", PATCH);
    scratch.write("base/web.yaml", WEB.replace("Always", "Often"));
    assert_eq!(places(&scratch), ["base/web.yaml:15", "prod/side.yaml:11"]);
    scratch
        .dryrig("validate prod -o github", "")
        .exits(1)
        .stdout_has(&["::error file=prod/side.yaml,line=11,col=9,"]);
}

#[test]
fn a_patch_inside_the_kustomization_has_its_own_lines() {
    let scratch = with_overlay(&format!(
        "patches:\n- patch: |-\n    {}",
        PATCH.replace('\n', "\n    ")
    ));
    scratch
        .dryrig("validate prod -o github", "")
        .exits(1)
        .stdout_has(&["::error file=prod/kustomization.yaml,line=14,col=13,"]);
}

#[test]
fn each_kind_of_step_is_found() {
    let json_patch = "patches:\n- target: {name: web}\n  patch: |\n    - op: add\n      path: /spec/replicas\n      value: -1\n";
    let replacement = "replacements:\n- targets: [{select: {name: web}, fieldPaths: [spec.template.spec.containers.0.imagePullPolicy]}]\n  sourceValue: Rarely\n";
    for (fields, line) in [
        (json_patch, 7),
        (replacement, 4),
        ("replicas:\n- name: web\n  count: -1\n", 4),
        ("namePrefix: a-\nnamespace: Not_A_Name\n", 3),
        ("labels:\n- pairs:\n    fine: a\n    team: not a value\n", 5),
        (
            "configMapGenerator:\n- name: a\n  literals:\n  - fine=1\n  - not a key=2\n",
            6,
        ),
    ] {
        assert_eq!(
            places(&with_overlay(fields)),
            [format!("prod/kustomization.yaml:{line}")],
            "{fields}"
        );
    }
}

#[test]
fn commands_that_take_a_stream_know_the_places_too() {
    let scratch = with_overlay("namePrefix: prod-\n");
    scratch.write("base/web.yaml", WEB.replace("apps/v1", "apps/v1beta2"));
    scratch
        .dryrig("upgrade --check prod", "")
        .exits(1)
        .stdout_has(&["base/web.yaml:1", "prod-web"]);
    scratch
        .dryrig("post-render prod --label team=red", "")
        .exits(0)
        .stdout_has(&["name: prod-web", "team: red"]);
}

#[test]
fn no_line_that_holds_a_secret_is_quoted() {
    let generator = "secretGenerator:\n- name: token\n  literals:\n";
    let patch = "patches:\n- target: {kind: Secret}\n  patch: |\n";
    for fields in [
        format!("{generator}  - not a key=hunter2hunter2\n"),
        format!("{generator}  - hunter2hunter2\n"),
        format!("{generator}  - a=hunter2hunter2\n  - a=hunter2hunter2\n"),
        format!("{generator}  - password: hunter2hunter2\n"),
        "secretGenerator: [{name: a, literal: [b=hunter2hunter2]}]\n".to_owned(),
        format!("{generator}{patch}    - {{op: add, path: /data/a, value: hunter2hunter2!}}\n"),
        format!(
            "{generator}{patch}    - {{op: add, path: /stringData/a, value: hunter2hunter2}}\n"
        ),
        format!(
            "{generator}{patch}    {{kind: Secret, metadata: {{name: a}}, data: {{a: hunter2hunter2!}}}}\n"
        ),
    ] {
        let run = with_overlay(&fields).dryrig("validate prod", "");
        let printed = format!("{}{}", run.stdout, run.stderr);
        assert!(
            !run.succeeded() && printed.contains("prod/kustomization.yaml:"),
            "{fields}\n{printed}"
        );
        assert!(!printed.contains("hunter2"), "{printed}");
    }
}

#[test]
fn a_removed_api_is_the_objects_own_although_a_patch_repeats_it() {
    let scratch = with_overlay("patches: [{path: side.yaml}]\n");
    scratch.write("prod/side.yaml", PATCH.replace("apps/v1", "apps/v1beta2"));
    scratch.write("base/web.yaml", WEB.replace("apps/v1", "apps/v1beta2"));
    assert_eq!(places(&scratch), ["base/web.yaml:1"]);
}

#[test]
fn a_kustomization_with_no_kind_is_quoted_and_blamed_for_its_prefix() {
    let scratch = with_overlay("namePrefix: BAD_\n");
    scratch
        .dryrig("validate prod", "")
        .exits(1)
        .stdout_has(&["prod/kustomization.yaml:", "| namePrefix: BAD_"]);
}
