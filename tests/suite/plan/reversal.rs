//! Single histories that once did harm, on a real server.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::{Run, Scratch, dryrig};

const RECORD: &str = "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";

/// One plan for one object, which has been applied.
struct Applied<'c> {
    cluster: &'c Cluster,
    scratch: Scratch,
    desired: String,
}

impl<'c> Applied<'c> {
    fn new(cluster: &'c Cluster, desired: &Value) -> Self {
        let applied = Self {
            cluster,
            scratch: Scratch::new(),
            desired: desired.to_string(),
        };
        let folder = applied.scratch.path("change");
        applied
            .dryrig("plan", &["--allow-data-loss", "--out-dir", &folder])
            .exits(0);
        applied.script("apply.sh", &[]).exits(0);
        applied.dryrig("diff", &[]).exits(0);
        applied
    }

    fn dump(&self) -> Run {
        let args = [
            "get",
            "-f",
            "-",
            "-o",
            "json",
            "--show-managed-fields",
            "--ignore-not-found",
        ];
        self.cluster.kubectl(&args, &self.desired).exits(0)
    }

    fn live(&self) -> Value {
        self.cluster.dump(&self.desired, &[])["items"][0].take()
    }

    fn dryrig(&self, command: &str, flags: &[&str]) -> Run {
        let dump = self.scratch.write("live.json", self.dump().stdout);
        dryrig(
            &[&[command, "--live", &dump], flags].concat(),
            &self.desired,
        )
    }

    fn script(&self, name: &str, flags: &[&str]) -> Run {
        let mut command = self
            .cluster
            .command(&self.scratch.path(&format!("change/{name}")));
        command.args(flags);
        Run::of(command, "")
    }

    fn edit(&self, patch: Value, flags: &[&str]) {
        let patch = patch.to_string();
        self.cluster
            .kubectl(
                &[&["patch", "-f", "-", "-p", &patch], flags].concat(),
                &self.desired,
            )
            .exits(0);
    }
}

fn object(api_version: &str, kind: &str, name: &str, fields: Value) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "default"}});
    json_patch::merge(&mut object, &fields);
    object
}

fn config_map(name: &str, fields: Value) -> Value {
    object("v1", "ConfigMap", name, fields)
}

fn deployment(name: &str, app: &str, image: &str) -> Value {
    let pod = json!({"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "main", "image": image}]}});
    object(
        "apps/v1",
        "Deployment",
        name,
        json!({"spec": {"selector": {"matchLabels": {"app": app}}, "template": pod}}),
    )
}

#[test]
#[ignore = "needs a real API server"]
fn apply_and_undo_survive_awkward_histories() {
    let cluster = Cluster::start();
    a_forced_undo_takes_back_only_the_plans_own_keys(&cluster);
    a_record_that_no_longer_fits_is_dropped_and_comes_back(&cluster);
    a_stale_default_stays_with_the_client_side_manager(&cluster);
    carried_replicas_do_not_become_drift(&cluster);
    controllers_bookkeeping_does_not_keep_a_created_object(&cluster);
    an_object_without_managers_keeps_what_others_wrote(&cluster);
    a_new_claim_is_not_deleted_unasked(&cluster);
    a_copy_of_the_folder_can_undo(&cluster);
}

fn a_forced_undo_takes_back_only_the_plans_own_keys(cluster: &Cluster) {
    cluster.apply(
        &config_map("forced", json!({"data": {"a": "1"}})).to_string(),
        &["--server-side"],
    );
    let desired = config_map(
        "forced",
        json!({"metadata": {"labels": {"ours": "1"}}, "data": {"a": "2"}}),
    );
    let applied = Applied::new(cluster, &desired);
    applied.edit(
        json!({"metadata": {"labels": {"theirs": "1"}}, "data": {"a": "3", "b": "1"}}),
        &[],
    );
    assert!(
        applied
            .script("undo.sh", &[])
            .exits(1)
            .stderr
            .contains("data.a")
    );
    applied.script("undo.sh", &["--force"]).exits(0);
    let live = applied.live();
    assert_eq!(live["metadata"]["labels"], json!({"theirs": "1"}));
    assert_eq!(live["data"], json!({"a": "1", "b": "1"}));
    let report = applied.dryrig("diff", &["-o", "json"]).json();
    let by_hand = json!({"path": "data.b", "live": "1", "manager": "kubectl-patch"});
    assert!(
        report["objects"][0]["changes"]
            .as_array()
            .unwrap()
            .contains(&by_hand),
        "{report}"
    );
}

fn a_record_that_no_longer_fits_is_dropped_and_comes_back(cluster: &Cluster) {
    cluster.apply(
        &config_map("large", json!({"data": {"a": "1"}})).to_string(),
        &[],
    );
    let applied = Applied::new(
        cluster,
        &config_map("large", json!({"data": {"a": "x".repeat(300_000)}})),
    );
    assert_eq!(applied.live().pointer(RECORD), None);
    applied.script("undo.sh", &[]).exits(0);
    assert!(applied.live().pointer(RECORD).is_some());
    assert_eq!(applied.live()["data"]["a"], "1");
}

fn a_stale_default_stays_with_the_client_side_manager(cluster: &Cluster) {
    cluster.apply(&deployment("stale", "web", "web:latest").to_string(), &[]);
    let applied = Applied::new(cluster, &deployment("stale", "web", "web:1"));
    assert_eq!(
        applied.live()["spec"]["template"]["spec"]["containers"][0]["imagePullPolicy"],
        "Always"
    );
}

fn carried_replicas_do_not_become_drift(cluster: &Cluster) {
    cluster.apply(
        &deployment("scaled", "old", "web:1").to_string(),
        &["--server-side"],
    );
    let scale = [
        "patch",
        "deployment/scaled",
        "--field-manager=scaler",
        "-p",
        r#"{"spec":{"replicas":7}}"#,
    ];
    cluster.kubectl(&scale, "").exits(0);
    let applied = Applied::new(cluster, &deployment("scaled", "new", "web:1"));
    assert_eq!(applied.live()["spec"]["replicas"], 7);
}

fn controllers_bookkeeping_does_not_keep_a_created_object(cluster: &Cluster) {
    let applied = Applied::new(cluster, &deployment("created", "web", "web:1"));
    let revision = json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": "1"}}});
    applied.edit(revision, &["--field-manager=kube-controller-manager"]);
    applied.edit(
        json!({"status": {"replicas": 1}}),
        &["--subresource=status"],
    );
    applied.script("undo.sh", &[]).exits(0);
    assert_eq!(applied.dump().stdout, "");
}

fn an_object_without_managers_keeps_what_others_wrote(cluster: &Cluster) {
    cluster.apply(
        &config_map("untracked", json!({"data": {"a": "1"}})).to_string(),
        &[],
    );
    for patch in [
        r#"{"data":{"theirs":"1"}}"#,
        r#"{"metadata":{"managedFields":[{}]}}"#,
    ] {
        cluster
            .kubectl(
                &["patch", "configmap/untracked", "--type=merge", "-p", patch],
                "",
            )
            .exits(0);
    }
    let applied = Applied::new(
        cluster,
        &config_map("untracked", json!({"data": {"a": "2"}})),
    );
    assert_eq!(applied.live()["data"], json!({"a": "2", "theirs": "1"}));
    applied.script("undo.sh", &[]).exits(0);
    assert_eq!(applied.live()["data"], json!({"a": "1", "theirs": "1"}));
}

fn a_new_claim_is_not_deleted_unasked(cluster: &Cluster) {
    let claim = |mode: &str| {
        let spec = json!({"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}});
        object("v1", "PersistentVolumeClaim", "data", json!({"spec": spec}))
    };
    cluster.apply(&claim("ReadWriteOnce").to_string(), &["--server-side"]);
    // No controller runs here to take the claim's finalizer off.
    cluster
        .kubectl(
            &[
                "patch",
                "pvc/data",
                "--type=merge",
                "-p",
                r#"{"metadata":{"finalizers":null}}"#,
            ],
            "",
        )
        .exits(0);
    let applied = Applied::new(cluster, &claim("ReadWriteMany"));
    applied.script("undo.sh", &[]).exits(1);
    assert_eq!(applied.live()["metadata"].get("deletionTimestamp"), None);
}

fn a_copy_of_the_folder_can_undo(cluster: &Cluster) {
    cluster.apply(
        &config_map("copied", json!({"data": {"a": "<1>"}})).to_string(),
        &["--server-side"],
    );
    let applied = Applied::new(
        cluster,
        &config_map("copied", json!({"data": {"a": "<2>", "b": "&"}})),
    );
    for step in std::fs::read_dir(applied.scratch.path("change/steps")).unwrap() {
        std::fs::remove_dir_all(step.unwrap().path().join("seen")).unwrap();
    }
    applied.edit(json!({"data": {"theirs": "1"}}), &[]);
    applied.script("undo.sh", &["--force"]).exits(0);
    assert_eq!(applied.live()["data"], json!({"a": "<1>", "theirs": "1"}));
}
