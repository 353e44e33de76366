//! `.dryrig.yaml`.

use super::{WIDGET, WIDGET_CRD, config_map, repository};

const OLD_CRON_JOB: &str = "apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: a}
spec:
  schedule: '@daily'
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
";

#[test]
fn a_flag_wins_over_a_variable_an_app_and_the_file() {
    let scratch = repository();
    scratch.write(".dryrig.yaml", "kubeVersion: '1.24'\n");
    scratch.write("base/map.yaml", OLD_CRON_JOB);
    scratch.dryrig("validate staging", "").exits(0);
    scratch
        .dryrig("validate staging --kube-version 1.25", "")
        .exits(1);
    scratch
        .dryrig_with_variables("validate staging", &[("DRYRIG_KUBE_VERSION", "1.25")], "")
        .exits(1);

    let app = "apiVersion: dryrig/v1\nkind: App\nmetadata: {name: a}\nspec:\n  resources: [base/map.yaml]\n";
    scratch.write("app.yaml", app);
    let rendered_version =
        || scratch.dryrig("render app.yaml", "").exits(0).objects()[0]["apiVersion"].clone();
    assert_eq!(rendered_version(), "batch/v1beta1");
    scratch.write("app.yaml", format!("{app}  kubeVersion: '1.30'\n"));
    assert_eq!(rendered_version(), "batch/v1");
}

#[test]
fn crds_exclusions_and_codes_come_from_the_file() {
    let scratch = repository();
    scratch.write("base/map.yaml", WIDGET);
    scratch.write("old/broken.yaml", "apiVersion: [\nkind:");
    scratch.write(".vendor/widget.yaml", WIDGET_CRD);
    scratch.write(".dryrig.yaml", "exclude: [/old]\nrequireSchemas: true\n");
    scratch
        .dryrig("validate .", "")
        .exits(1)
        .stdout_has(&["error", "no schema"]);
    scratch.write(".dryrig.yaml", "exclude: [/old]\ncrds: [.vendor]\n");
    let report = scratch.dryrig("validate . -o json", "").exits(1).json();
    let code = report["problems"][0]["code"].as_str().unwrap();
    scratch.write(
        ".dryrig.yaml",
        format!("exclude: [/old]\ncrds: [.vendor]\nallow: [{code}]\n"),
    );
    scratch.dryrig("validate .", "").exits(0);
    scratch
        .dryrig(&format!("validate . --deny {code}"), "")
        .exits(1);
}

#[test]
fn ignore_rules_come_from_the_file() {
    let scratch = repository();
    scratch.write(
        "base/map.yaml",
        config_map("shared") + "data: {a: wanted}\n",
    );
    let live = config_map("shared") + "data: {a: edited}\n";
    scratch.dryrig("diff staging --live -", &live).exits(1);
    scratch.write(
        ".dryrig.yaml",
        "drift:\n  ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data/a]}]\n",
    );
    scratch.dryrig("diff staging --live -", &live).exits(0);
}

#[test]
fn a_slip_in_the_file_has_its_line() {
    let scratch = repository();
    for (text, phrase) in [
        ("exlude: [a]", "did you mean `exclude`?"),
        ("allow: [unknown-feild]", "did you mean `unknown-field`?"),
        ("crds: [gone]", "cannot read gone"),
        ("exclude: ['a{']", "exclude[0]"),
        ("kubeVersion: soon", "kubeVersion"),
        ("helm: {gone: {}}", "cannot read gone"),
    ] {
        scratch.write(".dryrig.yaml", format!("# Settings\n{text}\n"));
        scratch
            .dryrig("validate staging", "")
            .refuses(&[".dryrig.yaml:2:", phrase]);
    }
}

#[test]
fn the_file_has_a_schema() {
    let schema = repository().dryrig("schema --settings", "").exits(0).json();
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["properties"]["exclude"]["type"], "array");
}
