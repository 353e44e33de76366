//! `dryrig validate`.

mod cases;
mod command;
mod references;
mod server;

use serde_json::Value;

use crate::support::dryrig;

/// The problems in some manifests, after checking that the exit status goes with them.
#[track_caller]
fn problems(flags: &[&str], manifests: &str) -> Vec<Value> {
    let run = dryrig(&[&["validate", "-o", "json"], flags].concat(), manifests);
    let found = run.json()["problems"].as_array().unwrap().clone();
    run.exits(
        found
            .iter()
            .any(|problem| problem["severity"] == "error")
            .into(),
    );
    found
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn describe(problem: &Value) -> String {
    let help = problem["help"]
        .as_str()
        .map(|help| format!(" ({help})"))
        .unwrap_or_default();
    format!(
        "{} at {}: {}{help}",
        text(&problem["severity"]),
        text(&problem["path"]),
        text(&problem["message"])
    )
}

#[track_caller]
fn described(flags: &[&str], manifests: &str) -> Vec<String> {
    problems(flags, manifests).iter().map(describe).collect()
}
