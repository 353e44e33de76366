//! `diff` against the real server's own answers.

use serde_json::{Value, json};

use super::helpers::entries;
use crate::support::cluster::Cluster;
use crate::support::{
    Run, Scratch, apps, dryrig, find, fixture, is_crd, items_of, list, parse_yaml, words,
};

const AS_DEPLOYER: [&str; 3] = [
    "--server-side",
    "--field-manager=deployer",
    "--validate=false",
];

fn cluster_with_demo() -> Cluster {
    let cluster = Cluster::start();
    cluster.create_namespace("demo");
    cluster
}

/// An object of every kind. Those that name no namespace are put in `demo`.
fn every_kind() -> Vec<Value> {
    let mut objects = parse_yaml(&fixture("diff/kinds.yaml"));
    for object in &mut objects {
        if object["metadata"]["namespace"].is_null() {
            object["metadata"]["namespace"] = "demo".into();
        }
    }
    objects
}

fn dump_of(cluster: &Cluster, objects: &[Value]) -> Vec<Value> {
    items_of(&cluster.dump(&list(objects), &[])["items"]).to_vec()
}

/// An object without what every write changes.
fn content(mut object: Value) -> Value {
    let metadata = object["metadata"].as_object_mut().unwrap();
    for key in ["managedFields", "generation", "resourceVersion"] {
        metadata.shift_remove(key);
    }
    object
}

/// `kubectl create` owns the defaults too, so dryrig has to take each one away and then fill it in again.
#[test]
#[ignore = "needs a real API server"]
fn every_kinds_defaults_are_the_servers() {
    let cluster = cluster_with_demo();
    let mut objects = every_kind();
    let (crds, others): (Vec<Value>, Vec<Value>) = objects.iter().cloned().partition(is_crd);
    cluster.apply(&list(&crds), &["--server-side"]);
    cluster
        .kubectl(&words("create --validate=false -f -"), list(&others))
        .exits(0);
    let live = dump_of(&cluster, &objects);
    for object in &mut objects {
        object["metadata"]["annotations"]["probe"] = "1".into();
    }

    let probe_alone = json!({"metadata": {"annotations": {"probe": "1"}}});
    let mut wrong = Vec::new();
    for entry in entries(&objects, &live, &words("-n demo --show-secrets")) {
        let mut patch = entry["patch"].clone();
        let metadata = patch["metadata"].as_object_mut().unwrap();
        metadata.shift_remove("resourceVersion");
        if patch != probe_alone || items_of(&entry["changes"]).len() != 1 {
            wrong.push(format!("{} {}: {patch}", entry["kind"], entry["name"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// A merge patch for one object of `kinds.yaml`.
struct Edit {
    kind: String,
    name: String,
    patch: Value,
}

fn edits() -> Vec<Edit> {
    let by_target = parse_yaml(&fixture("diff/edits.yaml")).remove(0);
    let mut edits = Vec::new();
    for (target, patches) in by_target.as_object().unwrap() {
        let (kind, name) = target.split_once('/').unwrap();
        for patch in items_of(patches) {
            edits.push(Edit {
                kind: kind.to_owned(),
                name: name.to_owned(),
                patch: patch.clone(),
            });
        }
    }
    edits
}

/// What the server would store after a kubectl command on this object.
fn dry_run(cluster: &Cluster, command: &[&str], object: &Value) -> Run {
    let scratch = Scratch::new();
    let file = scratch.write("object.json", object.to_string());
    let flags = ["--dry-run=server", "-o", "json", "-f", &file];
    cluster.kubectl(&[command, &flags].concat(), "")
}

/// Whether an entry of the report leads to what the server made of an apply.
fn agrees(cluster: &Cluster, entry: &Value, live: &Value, applied: &Run) -> bool {
    if !applied.succeeded() {
        return entry["replace"] == true;
    }
    let expected = content(applied.json());
    if entry["state"] == "in-sync" {
        return content(live.clone()) == expected;
    }
    let patch_type = entry["patchType"].as_str().unwrap();
    let patch = entry["patch"].to_string();
    let patched = dry_run(
        cluster,
        &["patch", "--type", patch_type, "-p", &patch],
        live,
    );
    entry["replace"] == false && patched.succeeded() && content(patched.json()) == expected
}

#[test]
#[ignore = "needs a real API server"]
fn edits_land_or_need_a_replace_as_the_server_says() {
    let cluster = cluster_with_demo();
    let objects = every_kind();
    cluster.apply(&list(&objects), &AS_DEPLOYER);
    let live = dump_of(&cluster, &objects);
    let apply = [&["apply", "--force-conflicts"], AS_DEPLOYER.as_slice()].concat();

    let mut wrong = Vec::new();
    for (number, Edit { kind, name, patch }) in edits().iter().enumerate() {
        let mut desired = find(&objects, kind, name).clone();
        json_patch::merge(&mut desired, patch);
        let applied = dry_run(&cluster, &apply, &desired);

        let mut flags = words("-n demo --show-secrets --mode apply --field-manager deployer");
        flags.extend(["--patch-type", ["merge", "json", "strategic"][number % 3]]);
        let entry = entries(&[desired], &live, &flags).remove(0);
        if !agrees(&cluster, &entry, find(&live, kind, name), &applied) {
            let refusal = &applied.stderr;
            wrong.push(format!(
                "{kind}/{name} {patch}\n  dryrig: {entry}\n  server: {refusal:.400}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn assert_no_drift_once_installed(cluster: &Cluster, app: &str, apply_flags: &[&str]) {
    let manifests = dryrig(&["render", app], "").exits(0).stdout;
    cluster.apply(&manifests, apply_flags);
    let scratch = Scratch::new();
    for get in ["get -f - -o yaml", "get -f - -o json --show-managed-fields"] {
        let printed = cluster.kubectl(&words(get), &manifests).exits(0).stdout;
        let dump = scratch.write("live", printed);
        for mode in ["drift", "apply"] {
            dryrig(&["diff", app, "--live", &dump, "--mode", mode], "")
                .exits(0)
                .stdout_has(&["No drift"]);
        }
    }
}

#[test]
#[ignore = "needs a real API server"]
fn installed_apps_show_no_drift_however_they_were_applied() {
    for apply_flags in ["--server-side", ""] {
        let cluster = cluster_with_demo();
        cluster.install_stand_in_crds();
        for app in apps() {
            assert_no_drift_once_installed(&cluster, &app, &words(apply_flags));
        }
    }
}
