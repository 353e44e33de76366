//! Ways to run `diff`, and objects to give it.

use serde_json::{Value, json};

use crate::support::{Run, Scratch, dryrig, items_of, list};

pub const EXAMPLE: [&str; 4] = [
    "diff",
    "fixtures/diff/desired.yaml",
    "--live",
    "fixtures/diff/live.yaml",
];

/// The example dump: Helm installed it, and then someone scaled it, set a variable and restarted it.
pub fn example(flags: &[&str]) -> Run {
    dryrig(&[&EXAMPLE, flags].concat(), "")
}

pub fn example_report(flags: &[&str]) -> Value {
    example(&[flags, &["-o", "json"]].concat()).json()
}

/// The path of every change that is found in the example.
pub fn example_paths(flags: &[&str]) -> Vec<String> {
    let report = example_report(flags);
    let mut paths = Vec::new();
    for entry in items_of(&report["objects"]) {
        for change in items_of(&entry["changes"]) {
            paths.push(change["path"].as_str().unwrap().to_owned());
        }
    }
    paths
}

pub fn diff(desired: &[Value], live: &[Value], flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    let dump = scratch.write("live.json", list(live));
    dryrig(&[&["diff", "--live", &dump], flags].concat(), list(desired))
}

/// The report's entries, of which the first are in the order of `desired`.
pub fn entries(desired: &[Value], live: &[Value], flags: &[&str]) -> Vec<Value> {
    let report = diff(desired, live, &[flags, &["-o", "json"]].concat()).json();
    items_of(&report["objects"]).to_vec()
}

/// An object named `a` in the namespace `shop`, with these further fields.
pub fn object(api_version: &str, kind: &str, fields: Value) -> Value {
    let metadata = json!({"name": "a", "namespace": "shop"});
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
    json_patch::merge(&mut object, &fields);
    object
}

pub fn config_map(fields: Value) -> Value {
    object("v1", "ConfigMap", fields)
}

pub fn secret(fields: Value) -> Value {
    object("v1", "Secret", fields)
}

/// An entry of `managedFields` for a server-side apply.
pub fn applied_by(manager: &str, fields: Value) -> Value {
    json!({"manager": manager, "operation": "Apply", "fieldsV1": fields})
}

/// An entry of `managedFields` for any other write.
pub fn updated_by(manager: &str, fields: Value) -> Value {
    json!({"manager": manager, "operation": "Update", "fieldsV1": fields})
}

pub fn managed(mut object: Value, managed_fields: Vec<Value>) -> Value {
    object["metadata"]["managedFields"] = managed_fields.into();
    object
}
