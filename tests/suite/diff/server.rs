//! `diff` against the real server's own answers.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::{Scratch, apps, dryrig, find, fixture, list, parse_yaml};

/// The report's entries, in the order of `desired`.
fn entries(desired: &[Value], live: &Value, flags: &[&str]) -> Vec<Value> {
    let scratch = Scratch::new();
    let dump = scratch.write("live.json", live.to_string());
    let args = [
        &[
            "diff",
            "--live",
            &dump,
            "-n",
            "demo",
            "-o",
            "json",
            "--show-secrets",
        ],
        flags,
    ]
    .concat();
    dryrig(&args, list(desired)).json()["objects"]
        .as_array()
        .unwrap()
        .clone()
}

fn content(mut object: Value) -> Value {
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|key, _| {
        !["managedFields", "generation", "resourceVersion"].contains(&key.as_str())
    });
    object
}

/// `kubectl create` owns the defaults too, so dryrig has to take each one away and then fill it in again.
#[test]
#[ignore = "needs a real API server"]
fn every_kinds_defaults_are_the_servers() {
    let (cluster, mut objects) = (Cluster::start(), parse_yaml(&fixture("diff/kinds.yaml")));
    cluster.create_namespace("demo");
    let (crds, others): (Vec<Value>, Vec<Value>) = objects
        .iter()
        .cloned()
        .partition(|it| it["kind"] == "CustomResourceDefinition");
    cluster.apply(&list(&crds), &["--server-side"]);
    let in_demo = |object: &Value| {
        if object["metadata"]["namespace"].is_null() {
            "demo"
        } else {
            "kinds"
        }
    };
    for namespace in ["demo", "kinds"] {
        let part: Vec<Value> = others
            .iter()
            .filter(|object| in_demo(object) == namespace)
            .cloned()
            .collect();
        cluster
            .kubectl(
                &["create", "--validate=false", "-n", namespace, "-f", "-"],
                list(&part),
            )
            .exits(0);
    }
    objects
        .iter_mut()
        .for_each(|object| object["metadata"]["namespace"] = in_demo(object).into());
    let live = cluster.dump(&list(&objects), &[]);
    objects
        .iter_mut()
        .for_each(|object| object["metadata"]["annotations"]["probe"] = "1".into());

    let mut wrong = Vec::new();
    for mut entry in entries(&objects, &live, &[]) {
        let patch = entry["patch"].as_object_mut().unwrap();
        patch["metadata"]
            .as_object_mut()
            .unwrap()
            .shift_remove("resourceVersion");
        if entry["patch"] != json!({"metadata": {"annotations": {"probe": "1"}}})
            || entry["changes"].as_array().unwrap().len() != 1
        {
            wrong.push(format!(
                "{} {}: {}",
                entry["kind"], entry["name"], entry["patch"]
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs a real API server"]
fn edits_land_or_need_a_replace_as_the_server_says() {
    let (cluster, mut objects, scratch) = (
        Cluster::start(),
        parse_yaml(&fixture("diff/kinds.yaml")),
        Scratch::new(),
    );
    cluster.create_namespace("demo");
    for object in objects
        .iter_mut()
        .filter(|object| object["metadata"]["namespace"].is_null())
    {
        object["metadata"]["namespace"] = "demo".into();
    }
    let deployer = [
        "--server-side",
        "--field-manager=deployer",
        "--validate=false",
    ];
    cluster.apply(&list(&objects), &deployer);
    let live = cluster.dump(&list(&objects), &[]);
    let mut wrong = Vec::new();
    let edits = parse_yaml(&fixture("diff/edits.yaml")).remove(0);
    let edits = edits
        .as_object()
        .unwrap()
        .iter()
        .flat_map(|(target, edits)| {
            edits
                .as_array()
                .unwrap()
                .iter()
                .map(move |edit| (target, edit))
        });
    for (number, (target, edit)) in edits.enumerate() {
        let (kind, name) = target.split_once('/').unwrap();
        let mut desired = find(&objects, kind, name).clone();
        json_patch::merge(&mut desired, edit);
        let file = scratch.write("desired.json", desired.to_string());
        let dry_run = ["--dry-run=server", "-o", "json", "-f", &file];
        let applied = cluster.kubectl(
            &[&["apply", "--force-conflicts"], &deployer[..], &dry_run].concat(),
            "",
        );
        let patch_type = ["merge", "json", "strategic"][number % 3];
        let flags = [
            "--mode",
            "apply",
            "--field-manager",
            "deployer",
            "--patch-type",
            patch_type,
        ];
        let entry = entries(&[desired], &live, &flags).remove(0);
        let agrees = if applied.code != Some(0) {
            entry["replace"] == true
        } else if entry["state"] == "in-sync" {
            content(applied.json())
                == content(find(live["items"].as_array().unwrap(), kind, name).clone())
        } else {
            let patch = [
                "patch",
                "--type",
                entry["patchType"].as_str().unwrap(),
                "-p",
                &entry["patch"].to_string(),
            ];
            let patched = cluster.kubectl(&[&patch[..], &dry_run].concat(), "");
            entry["replace"] == false
                && patched.code == Some(0)
                && content(patched.json()) == content(applied.json())
        };
        if !agrees {
            wrong.push(format!(
                "{target} {edit}\n  dryrig: {entry}\n  server: {}",
                applied.stderr.chars().take(400).collect::<String>()
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs a real API server"]
fn installed_apps_show_no_drift_however_they_were_applied() {
    for apply in [&["--server-side"][..], &[]] {
        let (cluster, scratch) = (Cluster::start(), Scratch::new());
        cluster.create_namespace("demo");
        for app in apps() {
            let manifests = dryrig(&["render", &app], "").exits(0).stdout;
            cluster.apply(&manifests, apply);
            for form in [
                &["-o", "yaml"][..],
                &["-o", "json", "--show-managed-fields"],
            ] {
                let dump = cluster
                    .kubectl(&[&["get", "-f", "-"], form].concat(), &manifests)
                    .exits(0)
                    .stdout;
                let dump = scratch.write("live", dump);
                for mode in ["drift", "apply"] {
                    assert!(
                        dryrig(&["diff", &app, "--live", &dump, "--mode", mode], "")
                            .exits(0)
                            .stdout
                            .contains("No drift")
                    );
                }
            }
        }
    }
}
