//! An operator's teardown, run against a real server. No controller runs there, so the test does their part.

use std::fs;

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::{Run, Scratch, dryrig, find, items_of, words};

const KINDS: &str =
    "statefulsets,services,configmaps,secrets,serviceaccounts,roles,rolebindings,pvc,pv";

/// An installed app whose operator has a pod, a claim and a volume, beside the storage of its workload.
struct Installed {
    cluster: Cluster,
    scratch: Scratch,
    operator: String,
    claim: String,
}

impl Installed {
    fn from_config(config: &str, app: &str) -> Self {
        let cluster = Cluster::start();
        let scratch = Scratch::new();
        cluster.create_namespace("demo");
        let rendered = dryrig(&["render", config], "").exits(0);
        scratch.write("previous.yaml", &rendered.stdout);
        cluster.apply(&rendered.stdout, &["--server-side"]);
        let mut installed = Self {
            cluster,
            scratch,
            operator: format!("{app}-operator"),
            claim: String::new(),
        };
        let live = installed.objects(KINDS);
        let operator = find(&live, "StatefulSet", &installed.operator);
        installed.claim = installed.provision(operator, "operator-disk");
        installed.provision(find(&live, "StatefulSet", app), "workload-disk");

        let owner = json!({
            "apiVersion": "apps/v1", "kind": "StatefulSet", "name": installed.operator,
            "uid": operator["metadata"]["uid"], "controller": true,
        });
        installed.start_pod(&json!({
            "name": format!("{}-0", installed.operator),
            "labels": operator["spec"]["selector"]["matchLabels"],
            "ownerReferences": [owner],
        }));
        installed
    }

    #[track_caller]
    fn kubectl(&self, line: &str, stdin: &str) -> Run {
        let args = [&words(line)[..], &["-n", "demo"]].concat();
        self.cluster.kubectl(&args, stdin).exits(0)
    }

    fn create(&self, object: &Value) -> Value {
        let line = "create -f - -o json --field-manager=kube-controller-manager";
        self.kubectl(line, &object.to_string()).json()
    }

    fn objects(&self, kinds: &str) -> Vec<Value> {
        let dump = self.kubectl(&format!("get {kinds} -o json"), "").json();
        items_of(&dump["items"]).to_vec()
    }

    /// Makes the first pod's claim and binds a volume to it. It returns the claim's name.
    fn provision(&self, stateful_set: &Value, volume: &str) -> String {
        let template = &stateful_set["spec"]["volumeClaimTemplates"][0];
        let name = format!(
            "{}-{}-0",
            template["metadata"]["name"].as_str().unwrap(),
            stateful_set["metadata"]["name"].as_str().unwrap()
        );
        let mut spec = template["spec"].clone();
        spec["volumeName"] = volume.into();
        let labels = &stateful_set["spec"]["selector"]["matchLabels"];
        let claim = self.create(&json!({
            "apiVersion": "v1", "kind": "PersistentVolumeClaim",
            "metadata": {"name": name, "labels": labels}, "spec": spec,
        }));
        self.create(&json!({
            "apiVersion": "v1", "kind": "PersistentVolume",
            "metadata": {"name": volume, "annotations": {"pv.kubernetes.io/provisioned-by": "csi.example.com"}},
            "spec": {
                "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "50Gi"},
                "csi": {"driver": "csi.example.com", "volumeHandle": volume},
                "claimRef": {"name": name, "namespace": "demo", "uid": claim["metadata"]["uid"]},
            },
        }));
        name
    }

    /// Makes a pod that mounts the operator's claim.
    fn start_pod(&self, metadata: &Value) {
        self.create(&json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": metadata,
            "spec": {
                "containers": [{"name": "a", "image": "a"}],
                "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": self.claim}}],
            },
        }));
    }

    fn plan(&self, kinds: &str, flags: &[&str]) {
        let dump = self.kubectl(&format!("get {kinds} -o json --show-managed-fields"), "");
        let live = self.scratch.write("live.json", dump.stdout);
        let previous = self.scratch.path("previous.yaml");
        let folder = self.scratch.path("plan");
        if fs::exists(&folder).unwrap() {
            fs::remove_dir_all(&folder).unwrap();
        }
        let mut args = words("plan -n demo --prune");
        args.extend([
            "--live",
            &live,
            "--previous",
            &previous,
            "--out-dir",
            &folder,
        ]);
        args.extend(flags);
        dryrig(&args, "").exits(0);
    }

    fn run(&self, script: &str) -> Run {
        let path = self.scratch.path(&format!("plan/{script}"));
        Run::of(self.cluster.command(&path), "")
    }

    fn has_operator(&self) -> bool {
        let stateful_sets = self.objects("statefulsets");
        let mut names = stateful_sets.iter().map(|found| &found["metadata"]["name"]);
        names.any(|name| name == &self.operator)
    }

    /// The claims and volumes that are being deleted. Their finalizers hold them, since no controller takes those off.
    fn deleted_storage(&self) -> Vec<String> {
        let storage = self.objects("pvc,pv");
        assert_eq!(storage.len(), 4);
        let mut names = Vec::new();
        for object in storage {
            let metadata = &object["metadata"];
            if metadata["deletionTimestamp"].is_string() {
                names.push(metadata["name"].as_str().unwrap().to_owned());
            }
        }
        names
    }
}

#[test]
#[ignore = "needs a real API server"]
fn a_juju_teardown_deletes_the_operators_storage_only_with_the_flag() {
    let app = Installed::from_config("fixtures/apps/juju-wiki", "handbook");
    let kinds = format!("{KINDS},pods");
    app.plan(&kinds, &[]);
    app.run("apply.sh").exits(0);
    assert!(!app.has_operator());
    assert!(app.deleted_storage().is_empty());
    app.run("undo.sh").exits(0);

    app.plan(&kinds, &["--allow-data-loss"]);
    app.run("apply.sh").exits(0);
    assert!(!app.has_operator());
    assert_eq!(app.deleted_storage(), [&app.claim, "operator-disk"]);

    // The operator comes back without the old claim, which would name a volume that is gone.
    let release = r#"--type=merge -p {"metadata":{"finalizers":null}}"#;
    app.kubectl(
        &format!("patch pvc/{} pv/operator-disk {release}", app.claim),
        "",
    );
    app.run("undo.sh")
        .exits(0)
        .stderr_has(&[&app.claim, "operator-disk"]);
    assert!(app.has_operator());
    assert_eq!(app.objects("pvc,pv").len(), 2);
}

#[test]
#[ignore = "needs a real API server"]
fn apply_changes_nothing_while_a_pod_that_was_not_dumped_uses_the_claim() {
    let app = Installed::from_config("fixtures/apps/queue-operator", "queue");
    app.start_pod(&json!({"name": "queue-operator-backup"}));
    app.kubectl("run a-bystander --image=a", "");
    app.plan(KINDS, &["--allow-data-loss"]);
    app.run("apply.sh")
        .exits(1)
        .stderr_has(&["queue-operator-backup"]);
    assert!(app.has_operator());
    assert!(app.deleted_storage().is_empty());

    app.kubectl("delete pod queue-operator-backup", "");
    app.run("apply.sh").exits(0);
    assert!(!app.has_operator());
    assert_eq!(app.deleted_storage(), [&app.claim, "operator-disk"]);
}
