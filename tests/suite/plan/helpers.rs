//! Ways to run `plan`, and objects to give it.

use serde_json::Value;

use crate::support::{Run, Scratch, dryrig};

pub fn plan(desired: &str, live: &str, flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    let dump = scratch.write("live.yaml", live);
    let mut args = vec!["plan", "-n", "shop", "--live", &dump];
    args.extend(flags);
    dryrig(&args, desired)
}

pub fn report(desired: &str, live: &str, flags: &[&str]) -> Value {
    plan(desired, live, &[flags, &["-o", "json"]].concat()).json()
}

/// One object as a document. `metadata` and `rest` are the insides of flow maps.
pub fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{{metadata}}}, {rest}}}\n")
}

pub fn config_map(metadata: &str) -> String {
    object("v1", "ConfigMap", metadata, "")
}
