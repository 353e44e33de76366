//! `diff --kube-version`.

use serde_json::{Value, json};

use super::helpers::{diff, object};
use crate::support::{Run, Scratch, list};

fn cron_job(api_version: &str) -> Value {
    object(
        api_version,
        "CronJob",
        json!({"spec": {"schedule": "@daily"}}),
    )
}

/// Kubernetes 1.25 has removed the manifest's API.
fn diff_old_manifest(flags: &[&str]) -> Run {
    diff(&[cron_job("batch/v1beta1")], &[cron_job("batch/v1")], flags)
}

#[test]
fn an_api_that_the_target_lacks_is_a_warning_and_no_drift() {
    diff_old_manifest(&["--kube-version", "1.25"])
        .exits(0)
        .reports("removed-api", &["warning", "batch/v1beta1"]);
    diff_old_manifest(&["--kube-version", "1.25", "--deny", "removed-api"])
        .refuses_with("removed-api", &[]);
}

#[test]
fn nothing_is_said_if_the_target_serves_the_api_or_is_not_named() {
    assert_eq!(
        diff_old_manifest(&["--kube-version", "1.24"])
            .exits(0)
            .stderr,
        ""
    );
    assert_eq!(diff_old_manifest(&[]).exits(0).stderr, "");
}

#[test]
fn an_allowed_api_leaves_no_trace_in_the_report() {
    let allowed = diff_old_manifest(&[
        "-o",
        "json",
        "--kube-version",
        "1.25",
        "--allow",
        "removed-api",
    ]);
    assert_eq!(allowed.stderr, "");
    assert_eq!(allowed.stdout, diff_old_manifest(&["-o", "json"]).stdout);
}

#[test]
fn the_variable_names_the_target_too() {
    let scratch = Scratch::new();
    scratch.write("live.json", list(&[cron_job("batch/v1")]));
    let desired = list(&[cron_job("batch/v1beta1")]);
    let variables = [("DRYRIG_KUBE_VERSION", "1.25")];
    scratch
        .dryrig_with_variables("diff --live live.json", &variables, &desired)
        .exits(0)
        .reports("removed-api", &[]);
}
