//! A Secret's values in a place where the server would take them: in another kind, or among the annotations.

use serde_json::Value;

use super::{CANARY, assert_stays_secret};
use crate::support::{Scratch, dryrig};

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n";
const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const WIDGET: &str = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n";

/// The JSON report on one changed object, after checking that neither it nor a plan shows the canary.
#[track_caller]
fn masked_diff(desired: &str, live: &str, patch_type: &str) -> Value {
    let scratch = Scratch::new();
    let live = scratch.write("live.yaml", live);
    let plan = dryrig(&["plan", "-", "--live", &live], desired);
    let args = [
        "diff",
        "-",
        "--live",
        &live,
        "-o",
        "json",
        "--patch-type",
        patch_type,
    ];
    let diff = dryrig(&args, desired).exits(1);
    for text in [&plan.stdout, &plan.stderr, &diff.stdout, &diff.stderr] {
        assert!(!text.contains(CANARY), "{text}");
    }
    let report: Value = serde_json::from_str(&diff.stdout).unwrap();
    report["objects"][0].clone()
}

#[test]
fn a_secret_stays_one_whatever_kind_overrides_it() {
    for header in [CONFIG_MAP, WIDGET] {
        let manifest = format!("{SECRET}data: {{a: Canary}}\ndta: {{b: Canary}}\n{header}");
        assert_stays_secret(&manifest);
        let live = format!("{header}data: {{a: Canary2}}\n");
        let entry = masked_diff(&manifest, &live, "merge");
        assert_eq!(entry["patch"]["metadata"]["labels"]["dryrig/masked"], "***");
    }
    let twice =
        "apiVersion: v1, kind: Secret, data: {a: Canary}, kind: ConfigMap, metadata: {name: a}";
    assert_stays_secret(&format!(
        "apiVersion: v1\nkind: List\nitems: [{{{twice}}}]\n"
    ));
    assert_stays_secret(&format!("{WIDGET}spec: {{objects: [{{{twice}}}]}}\n"));
    assert_stays_secret(&format!(
        "apiVersion: dryrig/v1\nkind: App\nspec: {{secrets: [{{value: Canary}}]}}\n{WIDGET}"
    ));
    assert_stays_secret(
        r#"{"apiVersion":"v1","kind":"Secret","data":{"a":"Canary\ud83d\ude00"},"kind":"ConfigMap","metadata":{"name":"a"}}"#,
    );
}

#[test]
fn a_secrets_keys_stay_secret_among_its_annotations() {
    for entry in [
        "dsn: Canary2x",
        "url: postgres://app:Canary@db/shop",
        "config.yaml: \"user: admin\\nauth: Canary\"",
    ] {
        assert_stays_secret(&format!("{SECRET}  annotations:\n    {entry}\n"));
    }
    assert_stays_secret(&format!("{SECRET}  labels:\n    url: db://a:Canary@db\n"));
    assert_stays_secret(&format!("{SECRET}  labels:\n    a: \"b\\nCanary\"\n"));
}

#[test]
fn harmless_annotations_are_shown_and_patched() {
    let desired = format!("{SECRET}  annotations: {{team: shop, tier: '2', a.io/note: Ask Jo}}\n");
    let entry = masked_diff(&desired, SECRET, "merge");
    let annotations = serde_json::json!({"team": "shop", "tier": "2", "a.io/note": "Ask Jo"});
    assert_eq!(
        entry["patch"]["metadata"],
        serde_json::json!({"annotations": annotations})
    );
}

#[test]
fn a_patch_with_a_masked_annotation_sets_an_invalid_label() {
    let desired = format!("{SECRET}  annotations: {{dsn: Canary}}\n");
    for patch_type in ["merge", "json", "strategic"] {
        let patch = masked_diff(&desired, SECRET, patch_type)["patch"].to_string();
        assert!(patch.contains(r#"{"dryrig/masked":"***"}"#), "{patch}");
    }
}

#[test]
fn a_snapshot_that_holds_misplaced_values_still_matches_and_an_update_cleans_it() {
    let annotated = format!("{SECRET}  annotations: {{dsn: Canary}}\n");
    let data = "data: {a: Canary}\n";
    let stored = format!("dryrigSnapshot: 1\n---\n{CONFIG_MAP}{data}---\n{annotated}");
    let manifests = format!("{SECRET}{data}{CONFIG_MAP}---\n{annotated}");
    let scratch = Scratch::new();
    let snapshot = scratch.write("a.snap", stored);
    dryrig(&["snapshot", &snapshot], &manifests).exits(0);
    dryrig(&["snapshot", &snapshot, "--update"], &manifests).exits(0);
    assert!(!scratch.read("a.snap").contains(CANARY));
}

#[test]
fn the_name_of_a_passwords_secret_is_shown_but_nothing_else_of_it() {
    let policy = "\
apiVersion: pgroles.io/v1alpha1
kind: PostgresPolicy
metadata: {name: shop}
spec:
  roles:
  - {name: a, password: {generate: {secretName: db-logins, secretKey: one}}}
  - {name: b, password: {generate: {secretName: db-logins, secretKey: two}, value: Canary}}
";
    let report = dryrig(&["validate"], policy).exits(1).stdout;
    assert!(!report.contains(CANARY), "{report}");
    assert!(report.contains("Secret \"db-logins\""), "{report}");
}

#[test]
fn an_oversized_file_exceeds_a_limit() {
    let scratch = Scratch::new();
    let path = scratch.write("large.yaml", "");
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.set_len(2 << 30).unwrap();
    dryrig(&["validate", &path], "").refuses(&["[limit-exceeded]", "large.yaml"]);
}
