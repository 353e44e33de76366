//! Whether a step makes the pgroles operator act.

use serde_json::{Value, json};

use super::{plan, report};
use crate::support::{Scratch, items_of};

const POLICY: &str = "PostgresPolicy";
const CANDIDATE: &str = "PostgresPolicyCandidate";
const REQUESTED_AT: &str = "reconcile.pgroles.io/requestedAt";

fn resource(kind: &str, fields: &Value) -> String {
    let mut resource = json!({
        "apiVersion": "pgroles.io/v1alpha1", "kind": kind,
        "metadata": {"name": "db", "namespace": "shop"}, "spec": {"interval": "5m"},
    });
    json_patch::merge(&mut resource, fields);
    resource.to_string()
}

fn metadata(fields: Value) -> Value {
    json!({"metadata": fields})
}

/// The only step of a plan that goes from what is live, and was deployed so, to what is desired.
#[track_caller]
fn step(live: &str, desired: &str) -> Value {
    let scratch = Scratch::new();
    let previous = scratch.write("previous.json", live);
    let report = report(desired, live, &["--previous", &previous, "--prune"]);
    assert_eq!(items_of(&report["steps"]).len(), 1, "{report}");
    report["steps"][0].clone()
}

/// Each impact's trigger, or its effect if it has none.
fn triggers(step: &Value) -> Vec<&str> {
    let mut words = Vec::new();
    for impact in items_of(&step["impact"]) {
        assert_eq!(
            impact["effect"] == "reconciles",
            impact["trigger"].is_string()
        );
        let word = impact.get("trigger").unwrap_or(&impact["effect"]);
        words.push(word.as_str().unwrap());
    }
    words
}

#[track_caller]
fn assert_update(kind: &str, before: &Value, after: &Value, expected: &[&str]) {
    let step = step(&resource(kind, before), &resource(kind, after));
    assert_eq!(triggers(&step), expected, "{before} to {after}");
}

#[test]
fn a_policys_spec_finalizers_and_request_make_the_operator_act() {
    let plain = json!({});
    let faster = json!({"spec": {"interval": "1m"}});
    assert_update(POLICY, &plain, &faster, &["generation"]);

    let monday = metadata(json!({"annotations": {REQUESTED_AT: "2026-01-05T00:00:00Z"}}));
    let tuesday = metadata(json!({"annotations": {REQUESTED_AT: "2026-01-06T00:00:00Z"}}));
    assert_update(POLICY, &plain, &monday, &["requestedAt"]);
    assert_update(POLICY, &monday, &tuesday, &["requestedAt"]);
    assert_update(POLICY, &monday, &plain, &["requestedAt"]);
    assert_update(POLICY, &monday, &faster, &["generation", "requestedAt"]);

    let held = metadata(json!({"finalizers": ["example.com/a", "example.com/b"]}));
    let swapped = metadata(json!({"finalizers": ["example.com/b", "example.com/a"]}));
    assert_update(POLICY, &plain, &held, &["finalizers"]);
    assert_update(POLICY, &held, &swapped, &["finalizers"]);
}

#[test]
fn a_policys_labels_and_other_annotations_do_not() {
    let requested = metadata(json!({"annotations": {REQUESTED_AT: "now"}}));
    for noise in [
        json!({"labels": {"team": "data"}, "annotations": {REQUESTED_AT: "now"}}),
        json!({"annotations": {REQUESTED_AT: "now", "argocd.argoproj.io/tracking-id": "a"}}),
    ] {
        assert_update(POLICY, &requested, &metadata(noise), &["no-trigger"]);
    }
}

#[test]
fn noise_draws_no_warning_about_approval() {
    let manual = resource(POLICY, &json!({"spec": {"approval": "manual"}}));
    let labelled = manual.replace(r#""name":"db""#, r#""name":"db","labels":{"a":"b"}"#);
    let faster = manual.replace("5m", "1m");
    let count = |desired: &str| items_of(&step(&manual, desired)["warnings"]).len();
    assert_eq!(count(&labelled) + 1, count(&faster));
}

#[test]
fn creating_acts_and_so_does_a_deletion_that_a_finalizer_holds() {
    for kind in [POLICY, CANDIDATE] {
        let plain = resource(kind, &json!({}));
        let created = report(&plain, "# nothing", &[]);
        assert_eq!(triggers(&created["steps"][0]), ["uid"]);
        let held = resource(
            kind,
            &metadata(json!({"finalizers": ["pgroles.io/finalizer"]})),
        );
        assert_eq!(triggers(&step(&held, "")), ["deletionTimestamp"]);
        assert!(triggers(&step(&plain, "")).is_empty());
    }
}

#[test]
fn a_candidate_wakes_the_policy_that_it_names_but_not_by_its_metadata() {
    let candidate = resource(CANDIDATE, &json!({"spec": {"policyRef": {"name": "main"}}}));
    let impact = &report(&candidate, "# nothing", &[])["steps"][0]["impact"][0];
    assert_eq!([&impact["kind"], &impact["name"]], [POLICY, "main"]);

    let requested =
        metadata(json!({"annotations": {REQUESTED_AT: "now"}, "finalizers": ["example.com/a"]}));
    assert_update(CANDIDATE, &json!({}), &requested, &["no-trigger"]);
}

#[test]
fn no_manifest_of_a_policy_plan_makes_the_operator_act() {
    let changed = json!({"spec": {"interval": "1m"}});
    assert_update("PostgresPolicyPlan", &json!({}), &changed, &["no-trigger"]);
}

#[test]
fn any_write_to_a_policys_secret_makes_the_operator_act() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: url, namespace: shop}}";
    let labelled = secret.replace("name: url", "name: url, labels: {a: b}");
    let policy = resource(
        POLICY,
        &json!({"spec": {"connection": {"secretRef": {"name": "url"}}}}),
    );
    let report = report(&labelled, &format!("---\n{secret}\n---\n{policy}"), &[]);
    assert_eq!(report["steps"][0]["impact"][0]["effect"], "reconciles");
}

#[test]
fn the_text_and_markdown_reports_name_the_trigger() {
    let requested = resource(
        POLICY,
        &metadata(json!({"annotations": {REQUESTED_AT: "now"}})),
    );
    for format in ["text", "markdown"] {
        let run = plan(&requested, &resource(POLICY, &json!({})), &["-o", format]).exits(0);
        let impact = run.stdout.lines().find(|line| line.contains("impact:"));
        assert!(impact.unwrap().contains(REQUESTED_AT));
    }
}
