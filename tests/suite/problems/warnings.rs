//! `--allow` and `--deny` on the warnings and notes of a run, in every command.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Scratch, files_below, fixture, items_of};

/// It draws a `repeated-key` warning from whatever reads it.
const REPEATED_KEY: &str = "\
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: a, name: a, namespace: shop}
";

fn inputs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("role.yaml", REPEATED_KEY);
    scratch.write("old.yaml", REPEATED_KEY.replace("/v1", "/v1beta1"));
    scratch.write("live.yaml", "# nothing");
    scratch.write("chart/Chart.yaml", "name: a\nname: a\n");
    let app = fixture("apps/guestbook/dryrig.yaml");
    scratch.write(
        "app.yaml",
        app.replace("kind: App\n", "kind: App\nkind: App\n"),
    );
    scratch.write(
        "secret.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: b}}",
    );
    scratch
}

fn contents(scratch: &Scratch) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut contents = BTreeMap::new();
    for path in files_below(Path::new(&scratch.path(""))) {
        let content = fs::read(&path).unwrap();
        contents.insert(path, content);
    }
    contents
}

/// Asserts that a command has a result despite a message with this code, and that the message can be allowed and denied.
#[track_caller]
fn assert_switchable(line: &str, code: &str) {
    let plain = inputs().dryrig(line, REPEATED_KEY).reports(code, &[]);
    assert_ne!(plain.code, Some(2), "{plain:?}");

    let allowed_by_flag = inputs().dryrig(&format!("{line} --allow {code}"), REPEATED_KEY);
    let allowed_by_variable =
        inputs().dryrig_with_variables(line, &[("DRYRIG_ALLOW", code)], REPEATED_KEY);
    for allowed in [allowed_by_flag, allowed_by_variable] {
        assert_eq!(allowed.count_of(code), 0, "{line}: {allowed:?}");
        assert_eq!(allowed.code, plain.code, "{line}");
        assert_eq!(allowed.stdout, plain.stdout, "{line}");
    }

    let scratch = inputs();
    let before = contents(&scratch);
    scratch
        .dryrig(&format!("{line} --deny {code}"), REPEATED_KEY)
        .refuses_with(code, &["error"]);
    scratch
        .dryrig_with_variables(line, &[("DRYRIG_DENY", code)], REPEATED_KEY)
        .refuses_with(code, &["error"]);
    assert_eq!(contents(&scratch), before, "{line}");
}

#[test]
fn render() {
    assert_switchable("render app.yaml", "repeated-key");
    assert_switchable("render app.yaml --out-dir out", "repeated-key");
}

#[test]
fn post_render() {
    assert_switchable("post-render role.yaml", "repeated-key");
    assert_switchable("post-render role.yaml --out-dir out", "repeated-key");
    assert_switchable(
        "post-render secret.yaml --out-dir out",
        "unencrypted-secret-file",
    );
}

#[test]
fn upgrade() {
    assert_switchable("upgrade old.yaml", "repeated-key");
    assert_switchable("upgrade old.yaml --check", "repeated-key");
    assert_switchable("upgrade old.yaml --in-place", "repeated-key");
}

#[test]
fn validate() {
    for format in ["text", "json", "github"] {
        assert_switchable(&format!("validate role.yaml -o {format}"), "repeated-key");
    }
    assert_switchable(
        "validate secret.yaml --kube-version 1.20",
        "release-not-exact",
    );
}

#[test]
fn diff() {
    assert_switchable("diff role.yaml --live live.yaml", "repeated-key");
    assert_switchable("diff role.yaml --live live.yaml -o json", "repeated-key");
}

#[test]
fn plan() {
    assert_switchable("plan role.yaml --live live.yaml -o json", "repeated-key");
    assert_switchable(
        "plan role.yaml --live live.yaml --out-dir out",
        "repeated-key",
    );
}

#[test]
fn snapshot() {
    assert_switchable("snapshot a.snap", "repeated-key");
    assert_switchable("snapshot a.snap --update", "repeated-key");
}

#[test]
fn a_report_file_follows_them() {
    let scratch = inputs();
    let line = "post-render role.yaml --report report.json";
    let reported =
        || -> serde_json::Value { serde_json::from_str(&scratch.read("report.json")).unwrap() };

    scratch
        .dryrig(&format!("{line} --deny repeated-key"), "")
        .refuses_with("repeated-key", &[]);
    assert_eq!(reported()["problems"][0]["code"], "repeated-key");
    assert_eq!(reported()["problems"][0]["severity"], "error");

    scratch
        .dryrig(&format!("{line} --allow repeated-key"), "")
        .exits(0);
    assert!(items_of(&reported()["problems"]).is_empty());
}

#[test]
fn check_chart() {
    assert_switchable("check-chart --confine . chart", "repeated-key");
}
