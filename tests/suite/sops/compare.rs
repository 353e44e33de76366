//! `diff` compares keys and clear text, and `plan` writes nothing for an encrypted object.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{CIPHERTEXT, deployment_spec, encrypted, plain, secret, wholly_encrypted};
use crate::support::{Run, Scratch, files_below, items_of};

/// A dumped object whose `data` Flux has applied.
fn live_secret(keys: &[&str]) -> String {
    let owned: Vec<String> = keys.iter().map(|key| format!("'f:{key}': {{}}")).collect();
    let data: Vec<String> = keys.iter().map(|key| format!("{key}: /w==")).collect();
    format!(
        "---
apiVersion: v1
kind: Secret
metadata:
  name: a
  namespace: shop
  uid: u
  resourceVersion: '1'
  labels: {{app: shop}}
  managedFields: [{{manager: kustomize-controller, operation: Apply, fieldsV1: {{'f:data': {{{}}}}}}}]
type: Opaque
data: {{{}}}
",
        owned.join(", "),
        data.join(", ")
    )
}

fn run_in(scratch: &Scratch, command: &str, desired: &str, live: &str) -> Run {
    scratch.write("live.yaml", live);
    let run = scratch.dryrig(&format!("{command} -n shop --live live.yaml"), desired);
    assert!(!run.stdout.contains(CIPHERTEXT), "{}", run.stdout);
    run
}

fn run(command: &str, desired: &str, live: &str) -> Run {
    run_in(&Scratch::new(), command, desired, live)
}

fn entry(desired: &str, live: &str) -> Value {
    run("diff -o json --show-secrets", desired, live).json()["objects"][0].clone()
}

fn changed_paths(desired: &str, live: &str) -> Vec<String> {
    let entry = entry(desired, live);
    let changes = items_of(&entry["changes"]).iter();
    changes
        .map(|change| change["path"].as_str().unwrap().to_owned())
        .collect()
}

fn deployments(desired: &str, live: &str) -> (String, String) {
    (
        encrypted("apps/v1", "Deployment", &deployment_spec("a", desired)),
        plain("apps/v1", "Deployment", &deployment_spec("a", live)),
    )
}

#[test]
fn the_same_keys_are_in_sync_and_every_report_says_how_it_knows() {
    let live = live_secret(&["user", "password"]);
    for fields in [
        "data: {user: STR, password: STR}",
        "stringData: {user: STR, password: INT}",
    ] {
        let desired = secret(fields);
        for command in ["diff", "diff -o markdown", "diff --mode apply", "plan"] {
            run(command, &desired, &live)
                .exits(0)
                .stdout_has(&["SOPS", "Secret shop/a"]);
        }
        assert_eq!(entry(&desired, &live)["encrypted"], true);
    }
}

#[test]
fn keys_and_clear_text_are_drift_with_no_patch() {
    let live = live_secret(&["user", "old", "host"]);
    let desired = secret("stringData: {user: STR, new: STR, host: db}");
    assert_eq!(
        changed_paths(&desired, &live),
        ["data.old", "data.host", "data.new"]
    );
    let entry = entry(&desired, &live);
    assert_eq!(entry["changes"][2]["desired"], "(encrypted)");
    assert_eq!(entry.get("patch"), None);
    for command in ["diff", "diff -o markdown"] {
        run(command, &desired, &live).exits(1).stdout_has(&["SOPS"]);
    }
}

#[test]
fn encrypted_values_in_lists_are_no_drift() {
    for (desired, live) in [
        (
            "env: [COMMENT, {name: A, value: STR}]",
            "env: [{name: A, value: x}]",
        ),
        (
            "env: [{name: STR, value: b}]",
            "env: [{name: INJECTED, value: a}, {name: B, value: b}]",
        ),
        ("args: [run, STR]", "args: [run, x]"),
        (
            "ports: [{containerPort: INT}]",
            "ports: [{containerPort: 80, protocol: TCP}]",
        ),
        ("tty: BOOL", ""),
    ] {
        let (desired, live) = deployments(desired, live);
        assert_eq!(entry(&desired, &live)["state"], "in-sync", "{desired}");
    }
}

#[test]
fn the_live_plaintext_of_any_kind_is_masked() {
    for (desired, live) in [
        ("args: [STR, STR]", "args: [hunter2]"),
        (
            "env: [{name: STR, value: b}]",
            "env: [{name: hunter2, value: a}]",
        ),
    ] {
        let (desired, live) = deployments(desired, live);
        let desired = desired.replace("a:1", "a:2");
        for command in ["diff", "diff -o json", "plan", "plan -o json"] {
            let report = run(command, &desired, &live).exits(1).stdout_has(&["a:2"]);
            assert!(!report.stdout.contains("hunter2"), "{}", report.stdout);
        }
        run("diff --show-secrets", &desired, &live).stdout_has(&["hunter2"]);
    }
}

#[test]
fn a_resource_that_is_stored_encrypted_is_neither_drift_nor_pruned() {
    let desired = encrypted("example.com/v1", "Sealed", "spec: {token: STR}");
    let live = desired.replace("eA==", "eQ==").replace("3.9.0", "3.8.0");
    let scratch = Scratch::new();
    scratch.write("previous.yaml", &live);
    run_in(&scratch, "diff --previous previous.yaml", &desired, &live).exits(0);
    run_in(&scratch, "plan --previous previous.yaml --prune", "", &live)
        .exits(0)
        .stdout_has(&["delete it yourself", "nothing to do"]);
}

#[test]
fn a_needed_write_is_a_blocked_step_and_no_folder() {
    let desired = secret("data: {user: STR, new: STR}");
    let frozen = live_secret(&["user"]) + "immutable: true\n";
    for (live, needed) in [
        (plain("v1", "ConfigMap", ""), "created"),
        (live_secret(&["user"]), "updated"),
        (frozen, "replaced"),
    ] {
        let scratch = Scratch::new();
        let command = "plan -o json --allow-data-loss --out-dir change";
        let report = run_in(&scratch, command, &desired, &live).exits(1).json();
        let step = &report["steps"][0];
        assert_eq!(step["action"], "hold");
        assert_eq!(step["encrypted"], true);
        let reason = step["blocked"][0].as_str().unwrap();
        assert!(
            reason.contains(needed) && reason.contains("SOPS"),
            "{reason}"
        );
        assert!(!Path::new(&scratch.path("change")).exists());
    }
}

#[test]
fn one_that_is_in_sync_is_not_pruned_and_stays_out_of_the_folder() {
    let desired = secret("data: {user: STR}") + &plain("v1", "ConfigMap", "data: {a: b}");
    let scratch = Scratch::new();
    scratch.write("previous.yaml", secret("data: {user: STR}"));
    let command = "plan -o json --prune -l app=shop --previous previous.yaml --out-dir change";
    let run = run_in(&scratch, command, &desired, &live_secret(&["user"]));
    let report = run.exits(0).json();
    assert_eq!(items_of(&report["steps"]).len(), 1);
    assert_eq!(report["steps"][0]["kind"], "ConfigMap");
    for file in files_below(Path::new(&scratch.path("change"))) {
        assert!(!fs::read_to_string(file).unwrap().contains(CIPHERTEXT));
    }
}

#[test]
fn a_wholly_encrypted_file_is_refused() {
    for command in ["diff", "plan --prune -l app=shop"] {
        run(command, &wholly_encrypted(), &live_secret(&["a"]))
            .refuses_with("encrypted-identity", &["<stdin>:3", "sops -d"]);
    }
}
