//! The scripts of `plan --out-dir`, run against a real server.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::cluster::{Cluster, assets};
use crate::support::{Run, Scratch, dryrig, find, fixture, is_crd, items_of, list, words};

const KINDS: &str = "configmaps,secrets,services,deployments,jobs,roles,rolebindings";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const MODES: [&str; 2] = ["drift", "apply"];

/// A script that forgot to quote a path or a name would trip over these.
const FOLDER: &str = "the plan, $HOME";
const ROLE: &str = "it's $(touch pwned)";

fn after() -> String {
    fixture("plan/after.yaml")
}

/// An object, less what differs once it has been written or made again.
fn content(object: &Value) -> Value {
    let uid = object["metadata"]["uid"].as_str().unwrap();
    let without_uid = object.to_string().replace(uid, "uid");
    let mut content: Value = serde_json::from_str(&without_uid).unwrap();
    let metadata = content["metadata"].as_object_mut().unwrap();
    for key in ["resourceVersion", "generation", "creationTimestamp"] {
        metadata.shift_remove(key);
    }
    content
}

/// What a client-side apply has recorded on the Deployment.
fn last_applied(objects: &[Value]) -> Option<&str> {
    find(objects, "Deployment", "web")["metadata"]["annotations"][LAST_APPLIED].as_str()
}

struct Change {
    cluster: Cluster,
    scratch: Scratch,
    before: Vec<Value>,
}

impl Change {
    /// `before.yaml` installed and edited by hand, and a plan for `after.yaml`.
    fn planned(apply_flags: &[&str]) -> Self {
        let cluster = Cluster::start();
        cluster.create_namespace("demo");
        let flags = [&["-n", "demo"], apply_flags].concat();
        cluster.apply(&fixture("plan/before.yaml"), &flags);
        let mut change = Self {
            cluster,
            scratch: Scratch::new(),
            before: Vec::new(),
        };
        change.kubectl(&words("set env deployment/web DEBUG=1"));
        change.before = change.contents();
        change.plan_again();
        change
    }

    fn plan_again(&self) {
        let folder = self.scratch.path(FOLDER);
        if fs::exists(&folder).unwrap() {
            fs::remove_dir_all(&folder).unwrap();
        }
        self.dryrig("plan", &after(), &["--prune", "--out-dir", &folder])
            .exits(0);
    }

    /// Runs kubectl in the namespace `demo`. It must succeed.
    #[track_caller]
    fn kubectl(&self, args: &[&str]) -> Run {
        let args = [args, &["-n", "demo"]].concat();
        self.cluster.kubectl(&args, "").exits(0)
    }

    fn dump(&self, kinds: &str) -> Vec<Value> {
        let run = self.kubectl(&["get", kinds, "-o", "json", "--show-managed-fields"]);
        items_of(&run.json()["items"]).to_vec()
    }

    fn contents(&self) -> Vec<Value> {
        self.dump(KINDS).iter().map(content).collect()
    }

    /// Runs `diff` or `plan` against a fresh dump.
    fn dryrig(&self, command: &str, desired: &str, flags: &[&str]) -> Run {
        let mut live = self.dump(&format!("{KINDS},crds"));
        if live.iter().any(is_crd) {
            live.extend(self.dump("backups"));
        }
        let dump = self.scratch.write("live.json", list(&live));
        let mut args = vec![command, "--live", &dump, "-n", "demo", "-l", "app=shop"];
        args.extend(flags);
        dryrig(&args, desired)
    }

    /// One of the plan's scripts, to be run from another folder than its own.
    fn script(&self, name: &str) -> Command {
        let path = self.scratch.path(&format!("{FOLDER}/{name}"));
        let mut command = self.cluster.command(&path);
        command.current_dir(self.scratch.path(""));
        command
    }

    fn run(&self, script: &str, flags: &[&str]) -> Run {
        let mut command = self.script(script);
        command.args(flags);
        Run::of(command, "")
    }

    /// Runs `apply.sh` with a kubectl that fails after this many writes.
    fn apply_failing_after(&self, writes: usize) -> Run {
        let count = self.scratch.write("count", "");
        let kubectl = assets().join("kubectl");
        let wrapper = format!(
            r#"#!/bin/sh
[ "$1" = get ] || echo >>'{count}'
[ $(wc -l <'{count}') -le {writes} ] || exit 1
exec '{}' "$@"
"#,
            kubectl.display()
        );
        let wrapper_path = self.scratch.write("bin/kubectl", wrapper);
        fs::set_permissions(wrapper_path, fs::Permissions::from_mode(0o700)).unwrap();
        let search_path = format!("{}:{}", self.scratch.path("bin"), env::var("PATH").unwrap());
        let mut command = self.script("apply.sh");
        command.env("PATH", search_path);
        Run::of(command, "")
    }

    fn set_level_by_hand(&self, level: &str) {
        let patch = json!({"data": {"level": level}}).to_string();
        self.kubectl(&["patch", "configmap/settings", "-p", &patch]);
    }

    fn assert_applied(&self) {
        for mode in MODES {
            self.dryrig("diff", &after(), &["--mode", mode]).exits(0);
        }
        let applied = self.contents();
        let motto = &find(&applied, "ConfigMap", "settings")["data"]["motto"];
        assert_eq!(motto, r#"it's "$(touch pwned)" `touch pwned`"#);
        find(&applied, "Role", ROLE);
        assert!(!fs::exists(self.scratch.path("pwned")).unwrap());

        // A record of the last apply is kept up to date, but none is started.
        if last_applied(&self.before).is_some() {
            assert!(last_applied(&applied).unwrap().contains("minReadySeconds"));
        } else {
            assert_eq!(last_applied(&applied), None);
        }
    }

    /// What the plan added is the deployer's, so leaving it out again counts as a removal.
    fn assert_the_deployer_owns_what_was_added(&self) {
        let without = after().replace("  minReadySeconds: 5\n", "");
        for mode in MODES {
            let run = self.dryrig("diff", &without, &["--mode", mode, "-o", "json"]);
            let report = run.exits(1).json();
            let entries = items_of(&report["objects"]);
            let web = entries.iter().find(|entry| entry["kind"] == "Deployment");
            let removal = json!([{"path": "spec.minReadySeconds", "live": 5}]);
            assert_eq!(web.unwrap()["changes"], removal);
        }
    }

    fn applies_and_undoes(&self) {
        self.run("apply.sh", &["--context", "test"]).exits(0);
        self.assert_applied();
        self.assert_the_deployer_owns_what_was_added();
        // A second undo must do no harm.
        for _ in 0..2 {
            self.run("undo.sh", &[]).exits(0);
            let differences = json_patch::diff(&json!(self.before), &json!(self.contents()));
            assert!(differences.is_empty(), "{differences}");
        }
    }
}

#[test]
#[ignore = "needs a real API server"]
fn a_plan_applies_and_undoes_over_a_server_side_install() {
    Change::planned(&["--server-side"]).applies_and_undoes();
}

#[test]
#[ignore = "needs a real API server"]
fn a_plan_applies_and_undoes_over_a_client_side_install() {
    Change::planned(&[]).applies_and_undoes();
}

#[test]
#[ignore = "needs a real API server"]
fn undo_follows_an_apply_that_stopped_anywhere() {
    let change = Change::planned(&["--server-side"]);
    // How many writes a whole apply takes is the scripts' affair, so it gets more of them until it finishes.
    for writes in [0, 1].into_iter().chain((5..).step_by(4)) {
        let apply = change.apply_failing_after(writes);
        if apply.succeeded() {
            assert!(writes > 9, "only {writes} writes were needed");
            break;
        }
        assert!(writes < 40, "{apply:?}");
        apply.exits(1).stderr_has(&["undo.sh restores"]);
        change.run("undo.sh", &[]).exits(0);
        assert_eq!(change.contents(), change.before, "after {writes} writes");
        change.plan_again();
    }
}

#[test]
#[ignore = "needs a real API server"]
fn neither_script_overwrites_someone_elses_change() {
    let change = Change::planned(&["--server-side"]);
    change.set_level_by_hand("trace");
    let edited = change.contents();
    change
        .run("apply.sh", &[])
        .exits(1)
        .stderr_has(&["ConfigMap demo/settings has changed since the dump"]);
    assert_eq!(change.contents(), edited);

    // Someone else creates what the plan would have, under the same manager's name.
    let mut create = words("create role --verb=get --resource=pods --field-manager=dryrig");
    create.push(ROLE);
    change.kubectl(&create);
    change
        .run("undo.sh", &[])
        .exits(0)
        .stderr_has(&["changed nothing from this folder"]);
    change.kubectl(&["delete", "role", ROLE]);

    change.plan_again();
    change.run("apply.sh", &[]).exits(0);
    change.set_level_by_hand("error");
    change
        .run("undo.sh", &[])
        .exits(1)
        .stderr_has(&["could not restore ConfigMap demo/settings"]);
    let after_undo = change.contents();
    assert_eq!(
        find(&after_undo, "ConfigMap", "settings")["data"]["level"],
        "error"
    );
    change.run("undo.sh", &["--force"]).exits(0);
    assert_eq!(change.contents(), edited);
}
