//! `dryrig diff`.

mod ignoring;
mod output;
mod previous;
mod server;
mod verdicts;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, dryrig, list};

const EXAMPLE: [&str; 4] = [
    "diff",
    "fixtures/diff/desired.yaml",
    "--live",
    "fixtures/diff/live.yaml",
];

/// The example dump: Helm installed it, and then someone scaled it, set a variable and restarted it.
fn example(flags: &[&str]) -> Run {
    dryrig(&[&EXAMPLE, flags].concat(), "")
}

fn diff(desired: &[Value], live: &[Value], flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    let dump = scratch.write("live.json", list(live));
    dryrig(&[&["diff", "--live", &dump], flags].concat(), list(desired))
}

/// The report's entries.
fn entries(desired: &[Value], live: &[Value], flags: &[&str]) -> Value {
    diff(desired, live, &[flags, &["-o", "json"]].concat()).json()["objects"].take()
}

/// The path of every change in a JSON report.
fn paths(run: &Run) -> Vec<String> {
    let report = run.json();
    let changes = report["objects"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|entry| entry["changes"].as_array().unwrap());
    changes
        .map(|change| change["path"].as_str().unwrap().to_owned())
        .collect()
}

/// An object named `a` in the namespace `shop`, with these further fields.
fn object(api_version: &str, kind: &str, fields: Value) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a", "namespace": "shop"}});
    json_patch::merge(&mut object, &fields);
    object
}

fn managed(mut object: Value, managers: &[(&str, &str, Value)]) -> Value {
    let entry = |(name, operation, fields): &(&str, &str, Value)| json!({"manager": name, "operation": operation, "fieldsV1": fields});
    object["metadata"]["managedFields"] = managers.iter().map(entry).collect();
    object
}
