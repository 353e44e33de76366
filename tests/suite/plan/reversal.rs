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
        Self::with_flags(cluster, desired, &[])
    }

    fn with_flags(cluster: &'c Cluster, desired: &Value, flags: &[&str]) -> Self {
        let applied = Self {
            cluster,
            scratch: Scratch::new(),
            desired: desired.to_string(),
        };
        let folder = applied.scratch.path("change");
        applied
            .dryrig(
                "plan",
                &[&["--allow-data-loss", "--out-dir", &folder], flags].concat(),
            )
            .exits(0);
        applied.script("apply.sh", &[]).exits(0);
        applied.dryrig("diff", flags).exits(0);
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
    the_next_apply_keeps_anothers_string_data(&cluster);
    fields_go_to_the_manager_of_the_manifest(&cluster);
    an_applier_keeps_its_fields_in_its_own_api_version(&cluster);
    an_object_with_no_manager_gets_one(&cluster);
    a_new_object_gets_a_record_for_client_side_apply(&cluster);
    a_later_deployment_keeps_the_plans_values(&cluster);
    a_node_port_that_the_server_would_drop_is_kept(&cluster);
    new_claims_are_not_scaled_away(&cluster);
    a_schema_change_goes_back_without_pruning(&cluster);
    the_deployer_stays_the_only_manager(&cluster, &[]);
    the_deployer_stays_the_only_manager(&cluster, &["--server-side"]);
}

#[test]
#[ignore = "needs a real API server"]
fn the_scripts_work_on_the_oldest_release_that_they_support() {
    let cluster = Cluster::start_1_21();
    the_deployer_stays_the_only_manager(&cluster, &[]);
    the_deployer_stays_the_only_manager(&cluster, &["--server-side"]);
    cluster.apply(
        &stateful_set("grown", 1, "1Gi").to_string(),
        &["--server-side"],
    );
    let applied = Applied::new(&cluster, &stateful_set("grown", 1, "2Gi"));
    applied.script("undo.sh", &[]).exits(0);
}

fn stateful_set(name: &str, replicas: u8, size: &str) -> Value {
    let mut set = deployment(name, "db", "db:1");
    set["kind"] = "StatefulSet".into();
    set["spec"]["serviceName"] = "db".into();
    set["spec"]["replicas"] = replicas.into();
    let claim =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    set["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}, "spec": claim}]);
    set
}

fn managers_of(object: &Value) -> Vec<String> {
    let entries = object["metadata"]["managedFields"].as_array().unwrap();
    entries
        .iter()
        .map(|entry| format!("{} {}", entry["manager"], entry["operation"]))
        .collect()
}

/// The step changes every field that the deployer has, which leaves it none for a moment.
fn the_deployer_stays_the_only_manager(cluster: &Cluster, apply_flags: &[&str]) {
    let name = format!("sole-{}", apply_flags.len());
    let with_data = |data: Value| config_map(&name, json!({"data": data}));
    let original = with_data(json!({"a": "1"})).to_string();
    cluster.apply(&original, apply_flags);
    let managers = managers_of(&cluster.dump(&original, &[])["items"][0]);
    let desired = with_data(json!({"a": "2", "b": "2"}));
    let applied = Applied::new(cluster, &desired);
    assert_eq!(managers_of(&applied.live()), managers);
    applied.script("undo.sh", &[]).exits(0);
    assert_eq!(applied.live()["data"], json!({"a": "1"}));

    let applied = Applied::new(cluster, &desired);
    cluster.apply(&with_data(json!({"a": "3"})).to_string(), apply_flags);
    assert_eq!(applied.live()["data"], json!({"a": "3"}));
}

fn a_later_deployment_keeps_the_plans_values(cluster: &Cluster) {
    for (name, flags) in [("client", &[][..]), ("server", &["--server-side"])] {
        let with_data = |data: Value| config_map(name, json!({"data": data}));
        cluster.apply(&with_data(json!({"a": "1"})).to_string(), flags);
        let applied = Applied::new(cluster, &with_data(json!({"a": "1", "b": "1"})));
        let later = json!({"a": "1", "b": "1", "c": "1"});
        cluster.apply(&with_data(later.clone()).to_string(), flags);
        applied.script("undo.sh", &[]).exits(1);
        assert_eq!(applied.live()["data"], later);
    }
    let adopted = config_map("adopted", json!({"data": {"a": "1"}}));
    let applied = Applied::new(cluster, &adopted);
    cluster.apply(&adopted.to_string(), &[]);
    applied.script("undo.sh", &[]).exits(1);
}

fn a_node_port_that_the_server_would_drop_is_kept(cluster: &Cluster) {
    let service = |kind: &str| {
        object(
            "v1",
            "Service",
            "ports",
            json!({"spec": {"type": kind, "ports": [{"name": "a", "port": 80}]}}),
        )
    };
    cluster.apply(&service("ClusterIP").to_string(), &["--server-side"]);
    let applied = Applied::new(cluster, &service("NodePort"));
    applied.edit(
        json!({"spec": {"ports": [{"name": "b", "port": 81, "nodePort": 31999}]}}),
        &[],
    );
    assert!(
        applied
            .script("undo.sh", &[])
            .exits(1)
            .stderr
            .contains("nodePort")
    );
}

fn new_claims_are_not_scaled_away(cluster: &Cluster) {
    let with_replicas = |replicas: u8| {
        let mut set = stateful_set("scaled-up", replicas, "1Gi");
        set["spec"]["persistentVolumeClaimRetentionPolicy"] = json!({"whenScaled": "Delete"});
        set
    };
    cluster.apply(&with_replicas(1).to_string(), &["--server-side"]);
    let applied = Applied::new(cluster, &with_replicas(3));
    applied.script("undo.sh", &[]).exits(1);
    assert_eq!(applied.live()["spec"]["replicas"], 3);
    applied.script("undo.sh", &["--force"]).exits(0);
    assert_eq!(applied.live()["spec"]["replicas"], 1);
}

fn a_schema_change_goes_back_without_pruning(cluster: &Cluster) {
    let crd = |field: &str| {
        let free = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let spec =
            json!({"type": "object", "properties": {field: {"type": "string"}, "free": free}});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "notes.example.com"},
            "spec": {
                "group": "example.com", "scope": "Namespaced", "names": {"kind": "Note", "plural": "notes"},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        })
    };
    let note =
        |name: &str, spec: Value| object("example.com/v1", "Note", name, json!({"spec": spec}));
    let list = |items: [Value; 2]| json!({"apiVersion": "v1", "kind": "List", "items": items});
    let ours = note("ours", json!({"old": "precious"}));
    cluster.apply(
        &list([crd("old"), ours.clone()]).to_string(),
        &["--server-side"],
    );
    let renamed = note("ours", json!({"new": "fresh", "free": {"nothing": null}}));
    let applied = Applied::new(cluster, &list([crd("new"), renamed]));

    let theirs = note("theirs", json!({"new": "theirs"})).to_string();
    cluster.apply(&theirs, &["--server-side"]);
    assert!(
        applied
            .script("undo.sh", &[])
            .exits(1)
            .stderr
            .contains(r#"spec.new of "theirs""#)
    );
    cluster.kubectl(&["delete", "-f", "-"], &theirs).exits(0);
    applied.script("undo.sh", &[]).exits(0);
    assert_eq!(
        cluster.dump(&ours.to_string(), &[])["items"][0]["spec"],
        ours["spec"]
    );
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

fn apply_as(cluster: &Cluster, manager: &str, object: &Value) {
    cluster.apply(
        &object.to_string(),
        &["--server-side", "--field-manager", manager],
    );
}

fn the_next_apply_keeps_anothers_string_data(cluster: &Cluster) {
    let secret = |texts: Value| object("v1", "Secret", "texts", json!({"stringData": texts}));
    apply_as(cluster, "kubectl", &secret(json!({"a": "1"})));
    apply_as(cluster, "operator", &secret(json!({"token": "1"})));
    let desired = secret(json!({"a": "2"}));
    let applied = Applied::new(cluster, &desired);
    apply_as(cluster, "kubectl", &desired);
    assert_eq!(
        applied.live()["data"],
        json!({"a": "Mg==", "token": "MQ=="})
    );
}

/// The deployer is not recognised, and a recognised one has only a label of its own.
fn fields_go_to_the_manager_of_the_manifest(cluster: &Cluster) {
    let with_data = |value: &str| config_map("shared", json!({"data": {"a": value}}));
    let label = config_map("shared", json!({"metadata": {"labels": {"team": "red"}}}));
    apply_as(cluster, "Terraform", &label);
    apply_as(cluster, "ci", &with_data("1"));
    let applied = Applied::with_flags(cluster, &with_data("2"), &["--ignore", "/metadata/labels"]);
    apply_as(cluster, "Terraform", &label);
    assert_eq!(applied.live()["data"]["a"], "2");
    apply_as(cluster, "ci", &with_data("3"));
}

fn an_applier_keeps_its_fields_in_its_own_api_version(cluster: &Cluster) {
    let scaler = |api_version: &str, most: u8| {
        let spec = json!({"maxReplicas": most, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}});
        object(
            api_version,
            "HorizontalPodAutoscaler",
            "scaler",
            json!({"spec": spec}),
        )
    };
    apply_as(cluster, "kubectl", &scaler("autoscaling/v1", 3));
    let applied = Applied::new(cluster, &scaler("autoscaling/v2", 4));
    apply_as(cluster, "kubectl", &scaler("autoscaling/v1", 5));
    assert_eq!(applied.live()["spec"]["maxReplicas"], 5);
}

fn an_object_with_no_manager_gets_one(cluster: &Cluster) {
    let account = |metadata: Value| {
        object(
            "v1",
            "ServiceAccount",
            "bare",
            json!({"metadata": metadata}),
        )
    };
    apply_as(cluster, "kubectl", &account(json!({})));
    let desired = account(json!({"annotations": {"role": "a"}}));
    let applied = Applied::with_flags(cluster, &desired, &["--field-manager", "kubectl"]);
    apply_as(cluster, "kubectl", &account(json!({})));
    assert_eq!(applied.live()["metadata"].get("annotations"), None);
}

fn a_new_object_gets_a_record_for_client_side_apply(cluster: &Cluster) {
    let sibling = config_map("sibling", json!({"data": {"a": "1"}}));
    cluster.apply(&sibling.to_string(), &[]);
    let newcomer = config_map("newcomer", json!({"data": {"a": "1", "b": "1"}}));
    let applied = Applied::new(
        cluster,
        &json!({"apiVersion": "v1", "kind": "List", "items": [newcomer, sibling]}),
    );
    cluster.apply(
        &config_map("newcomer", json!({"data": {"a": "1"}})).to_string(),
        &[],
    );
    assert_eq!(applied.live()["data"], json!({"a": "1"}));
}
