//! `dryrig render` and `dryrig schema`.

mod bundles;
mod config;
mod dangling;
mod environment;
mod fixtures;
mod init;
mod juju;
mod overlays;
mod parts;
mod pod_security;
mod production;
mod resources;
mod secrets;
mod slips;
mod standard;
mod webhooks;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::support::{Run, dryrig};

/// The smallest workload, to put under `spec`.
const WEB: &str =
    "workload: {containers: [{name: web, image: nginx, ports: [{containerPort: 80}]}]}\n";

/// The smallest workload with more keys, written as the entries of a flow map.
fn web_with(keys: &str) -> String {
    WEB.replace("]}]}", &format!("]}}], {keys}}}"))
}

/// The App `shop` in `demo`. The first line of `spec` is line 5 of the config.
fn app(spec: &str) -> String {
    let mut config = String::from("apiVersion: dryrig/v1\nkind: App\n");
    config.push_str("metadata: {name: shop, namespace: demo}\nspec:\n");
    for line in spec.trim_start_matches('\n').lines() {
        config.push_str(&format!("  {line}\n"));
    }
    config
}

fn render(spec: &str, flags: &[&str]) -> Run {
    dryrig(&[&["render", "-"], flags].concat(), app(spec))
}

#[track_caller]
fn rendered(spec: &str, flags: &[&str]) -> Vec<Value> {
    render(spec, flags).exits(0).objects()
}

/// The `KIND/NAME` of each object.
fn titles(objects: &[Value]) -> Vec<String> {
    objects.iter().map(title).collect()
}

fn title(object: &Value) -> String {
    let kind = object["kind"].as_str().unwrap();
    let name = object["metadata"]["name"].as_str().unwrap();
    format!("{kind}/{name}")
}

/// The `name` of each item of a list.
fn names_in(list: &Value) -> Vec<&Value> {
    let items = list.as_array().unwrap();
    items.iter().map(|item| &item["name"]).collect()
}

fn pod(controller: &Value) -> &Value {
    &controller["spec"]["template"]["spec"]
}

/// How many messages start with this word, such as `error`.
fn message_count(run: &Run, severity: &str) -> usize {
    let lines = run.stderr.lines();
    lines.filter(|line| line.starts_with(severity)).count()
}

fn error_count(run: &Run) -> usize {
    message_count(run, "error")
}

#[track_caller]
fn assert_quiet(run: Run) {
    assert_eq!(run.exits(0).stderr, "");
}

/// A value of a Secret, decoded.
#[track_caller]
fn secret_text(secret: &Value, key: &str) -> String {
    let encoded = secret["data"][key].as_str().unwrap();
    String::from_utf8(STANDARD.decode(encoded).unwrap()).unwrap()
}

/// Asserts that a run printed a message with this code about this key.
#[track_caller]
fn assert_reports(run: &Run, code: &str, key: &str) {
    let ending = format!("[{code}]");
    let mut lines = run.stderr.lines();
    let is_reported = lines.any(|line| line.ends_with(&ending) && line.contains(key));
    assert!(is_reported, "no {ending} about `{key}` in:\n{}", run.stderr);
}

/// Asserts that a run failed with a message with this code about this key.
#[track_caller]
fn assert_refuses(run: Run, code: &str, key: &str) -> Run {
    let run = run.refuses(&[]);
    assert_reports(&run, code, key);
    run
}

/// Asserts that a run failed with one error, which has this code and is about this key.
#[track_caller]
fn assert_only_error(run: Run, code: &str, key: &str) -> Run {
    let run = assert_refuses(run, code, key);
    assert_eq!(error_count(&run), 1, "{}", run.stderr);
    run
}
