//! `dryrig render` and `dryrig schema`.

mod config;
mod environment;
mod fixtures;
mod juju;
mod resources;
mod secrets;
mod standard;

use serde_json::Value;

use crate::support::{Run, dryrig};

/// The smallest workload, to put under `spec`.
const WEB: &str =
    "workload: {containers: [{name: web, image: nginx, ports: [{containerPort: 80}]}]}\n";

/// The App `shop` in `demo`. The first line of `spec` is line 5 of the config.
fn app(spec: &str) -> String {
    let indented: String = spec
        .trim_start_matches('\n')
        .lines()
        .map(|line| format!("  {line}\n"))
        .collect();
    format!(
        "apiVersion: dryrig/v1\nkind: App\nmetadata: {{name: shop, namespace: demo}}\nspec:\n{indented}"
    )
}

fn render(spec: &str, flags: &[&str]) -> Run {
    dryrig(&[&["render", "-"], flags].concat(), app(spec))
}

#[track_caller]
fn rendered(spec: &str, flags: &[&str]) -> Vec<Value> {
    render(spec, flags).exits(0).objects()
}

fn titles(objects: &[Value]) -> Vec<String> {
    let title = |it: &Value| {
        format!(
            "{}/{}",
            it["kind"].as_str().unwrap(),
            it["metadata"]["name"].as_str().unwrap()
        )
    };
    objects.iter().map(title).collect()
}

fn pod(controller: &Value) -> &Value {
    &controller["spec"]["template"]["spec"]
}

fn error_count(run: &Run) -> usize {
    run.stderr
        .lines()
        .filter(|line| line.starts_with("error"))
        .count()
}

/// A value of a Secret, decoded.
#[track_caller]
fn secret_text(secret: &Value, key: &str) -> String {
    use base64::Engine;
    let bytes =
        base64::engine::general_purpose::STANDARD.decode(secret["data"][key].as_str().unwrap());
    String::from_utf8(bytes.unwrap()).unwrap()
}
