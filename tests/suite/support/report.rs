//! Runs `validate`, and reads its JSON report.

use serde_json::Value;

use super::run::dryrig;

/// The problems in some manifests, after checking that the exit status goes with them.
#[track_caller]
pub fn problems(flags: &[&str], manifests: &str) -> Vec<Value> {
    let run = dryrig(&[&["validate", "-o", "json"], flags].concat(), manifests);
    let found = run.json()["problems"].as_array().unwrap().clone();
    let has_error = found.iter().any(|problem| problem["severity"] == "error");
    run.exits(if has_error { 1 } else { 0 });
    found
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A problem's severity, code and path, which are what tell it from others.
pub fn summary(problem: &Value) -> String {
    let severity = text(&problem["severity"]);
    let code = text(&problem["code"]);
    match text(&problem["path"]) {
        "" => format!("{severity} {code}"),
        path => format!("{severity} {code} at {path}"),
    }
}

pub fn summaries(problems: &[Value]) -> Vec<String> {
    problems.iter().map(summary).collect()
}

/// A problem's message, with its help.
pub fn wording(problem: &Value) -> String {
    let message = text(&problem["message"]);
    match problem["help"].as_str() {
        Some(help) => format!("{message} ({help})"),
        None => message.to_owned(),
    }
}

/// Checks that there is one problem, that it has this summary, and that its wording names each of these things.
#[track_caller]
pub fn assert_only(problems: &[Value], expected: &str, named: &[&str]) {
    assert_eq!(summaries(problems), [expected]);
    let wording = wording(&problems[0]);
    for thing in named {
        assert!(wording.contains(thing), "no {thing} in: {wording}");
    }
}

#[track_caller]
pub fn assert_none(problems: &[Value]) {
    assert!(problems.is_empty(), "{problems:?}");
}
