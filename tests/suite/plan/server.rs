//! The scripts of `plan --out-dir`, run against a real server.

use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::cluster::{Cluster, assets};
use crate::support::{Run, Scratch, dryrig, find, repository};

const KINDS: &str = "configmaps,secrets,services,deployments,jobs,roles,rolebindings";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

struct Change {
    cluster: Cluster,
    scratch: Scratch,
    before: Vec<Value>,
}

fn manifests(name: &str) -> String {
    fs::read_to_string(repository(&format!("fixtures/plan/{name}.yaml"))).unwrap()
}

impl Change {
    /// `before.yaml` installed and edited by hand, and a plan for `after.yaml` in a folder with an awkward name.
    fn planned(apply_flags: &[&str]) -> Self {
        let (cluster, scratch) = (Cluster::start(), Scratch::new());
        cluster.create_namespace("demo");
        cluster.apply(
            &manifests("before"),
            &[&["-n", "demo"], apply_flags].concat(),
        );
        cluster
            .kubectl(
                &["set", "env", "-n", "demo", "deployment/web", "DEBUG=1"],
                "",
            )
            .exits(0);
        let mut change = Self {
            cluster,
            scratch,
            before: Vec::new(),
        };
        change.before = change.contents();
        change.plan_again();
        change
    }

    fn plan_again(&self) {
        let _ = fs::remove_dir_all(self.scratch.path("the plan, $HOME"));
        let folder = self.scratch.path("the plan, $HOME");
        self.dryrig(
            "plan",
            &manifests("after"),
            &["--prune", "--out-dir", &folder],
        )
        .exits(0);
    }

    fn dump(&self, kinds: &str) -> Value {
        self.cluster
            .kubectl(
                &[
                    "get",
                    kinds,
                    "-n",
                    "demo",
                    "-o",
                    "json",
                    "--show-managed-fields",
                ],
                "",
            )
            .exits(0)
            .json()
    }

    fn dryrig(&self, command: &str, desired: &str, flags: &[&str]) -> Run {
        let mut live = self.dump(&format!("{KINDS},crds"));
        if live["items"]
            .as_array()
            .unwrap()
            .iter()
            .any(|object| object["kind"] == "CustomResourceDefinition")
        {
            live["items"]
                .as_array_mut()
                .unwrap()
                .extend(self.dump("backups")["items"].as_array().unwrap().clone());
        }
        let dump = self.scratch.write("live.json", live.to_string());
        dryrig(
            &[
                &[command, "--live", &dump, "-n", "demo", "-l", "app=shop"],
                flags,
            ]
            .concat(),
            desired,
        )
    }

    /// The objects, less what differs once one has been written or made again.
    fn contents(&self) -> Vec<Value> {
        let mut objects = self.dump(KINDS)["items"].as_array().unwrap().clone();
        for object in &mut objects {
            let uid = object["metadata"]["uid"].as_str().unwrap().to_owned();
            *object = serde_json::from_str(&object.to_string().replace(&uid, "uid")).unwrap();
            let metadata = object["metadata"].as_object_mut().unwrap();
            metadata.retain(|key, _| {
                !["resourceVersion", "generation", "creationTimestamp"].contains(&key.as_str())
            });
        }
        objects
    }

    /// Runs a script from another folder. With `writes`, kubectl fails after that many of them.
    fn run(&self, script: &str, flags: &[&str], writes: Option<usize>) -> Run {
        let mut command = self
            .cluster
            .command(&self.scratch.path(&format!("the plan, $HOME/{script}")));
        command.args(flags).current_dir(self.scratch.path(""));
        if let Some(writes) = writes {
            let (count, kubectl) = (self.scratch.write("count", ""), assets().join("kubectl"));
            let wrapper = format!(
                "#!/bin/sh\n[ \"$1\" = get ] || echo >>'{count}'\n[ $(wc -l <'{count}') -le {writes} ] || exit 1\nexec '{}' \"$@\"\n",
                kubectl.display()
            );
            fs::set_permissions(
                self.scratch.write("bin/kubectl", wrapper),
                fs::Permissions::from_mode(0o700),
            )
            .unwrap();
            command.env(
                "PATH",
                format!("{}:{}", self.scratch.path("bin"), env::var("PATH").unwrap()),
            );
        }
        Run::of(command, "")
    }

    fn applies_and_undoes(&self) {
        self.run("apply.sh", &["--context", "test"], None).exits(0);
        let after = manifests("after");
        for mode in ["drift", "apply"] {
            self.dryrig("diff", &after, &["--mode", mode]).exits(0);
        }
        let applied = self.contents();
        assert_eq!(
            find(&applied, "ConfigMap", "settings")["data"]["motto"],
            r#"it's "$(touch pwned)" `touch pwned`"#
        );
        find(&applied, "Role", "it's $(touch pwned)");
        assert!(!fs::exists(self.scratch.path("pwned")).unwrap());
        let record = |objects| {
            find(objects, "Deployment", "web")["metadata"]["annotations"][LAST_APPLIED].as_str()
        };
        assert_eq!(
            record(&applied).map(|text| text.contains("minReadySeconds")),
            record(&self.before).map(|_| true)
        );

        // What the plan added is the deployer's, so leaving it out again counts as a removal.
        let without = after.replace("  minReadySeconds: 5\n", "");
        for mode in ["drift", "apply"] {
            let report = self
                .dryrig("diff", &without, &["--mode", mode, "-o", "json"])
                .exits(1)
                .json();
            let web = report["objects"]
                .as_array()
                .unwrap()
                .iter()
                .find(|entry| entry["kind"] == "Deployment")
                .unwrap();
            assert_eq!(
                web["changes"],
                json!([{"path": "spec.minReadySeconds", "live": 5}])
            );
        }
        for _ in 0..2 {
            self.run("undo.sh", &[], None).exits(0);
            assert_eq!(
                json_patch::diff(&json!(self.before), &json!(self.contents())).0,
                []
            );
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
    for writes in [0, 1, 5, 10, 16] {
        assert!(
            change
                .run("apply.sh", &[], Some(writes))
                .exits(1)
                .stderr
                .contains("undo.sh restores")
        );
        change.run("undo.sh", &[], None).exits(0);
        assert_eq!(change.contents(), change.before, "after {writes} writes");
        change.plan_again();
    }
}

#[test]
#[ignore = "needs a real API server"]
fn neither_script_overwrites_someone_elses_change() {
    let change = Change::planned(&["--server-side"]);
    let edit = |level: &str| {
        let patch = json!({"data": {"level": level}}).to_string();
        change
            .cluster
            .kubectl(
                &["patch", "-n", "demo", "configmap/settings", "-p", &patch],
                "",
            )
            .exits(0);
    };
    edit("trace");
    let edited = change.contents();
    assert!(
        change
            .run("apply.sh", &[], None)
            .exits(1)
            .stderr
            .contains("ConfigMap demo/settings has changed since the dump")
    );
    assert_eq!(change.contents(), edited);

    // Someone else creates what the plan would have, under the same manager's name.
    let role = ["-n", "demo", "role", "it's $(touch pwned)"];
    let create = [
        &["create"],
        &role[..],
        &["--verb=get", "--resource=pods", "--field-manager=dryrig"],
    ]
    .concat();
    change.cluster.kubectl(&create, "").exits(0);
    assert!(
        change
            .run("undo.sh", &[], None)
            .exits(0)
            .stderr
            .contains("changed nothing from this folder")
    );
    change
        .cluster
        .kubectl(&[&["delete"], &role[..]].concat(), "")
        .exits(0);

    change.plan_again();
    change.run("apply.sh", &[], None).exits(0);
    edit("error");
    assert!(
        change
            .run("undo.sh", &[], None)
            .exits(1)
            .stderr
            .contains("could not restore ConfigMap demo/settings")
    );
    assert_eq!(
        find(&change.contents(), "ConfigMap", "settings")["data"]["level"],
        "error"
    );
    change.run("undo.sh", &["--force"], None).exits(0);
    assert_eq!(change.contents(), edited);
}
