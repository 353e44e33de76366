//! `dryrig post-render`, and the hosts that run it.

mod hosts;
mod images;
mod metadata;
mod out_dir;
mod patches;
mod real_tools;
mod stream;

use serde_json::Value;

use crate::support::{Run, Scratch, dryrig, fixture};

const APP: &str = "\
apiVersion: dryrig/v1
kind: App
metadata: {name: cache}
spec:
  workload: {type: stateless, containers: [{name: cache, image: 'redis:8'}]}
";

fn post_render(flags: &[&str], input: &str) -> Run {
    dryrig(&[&["post-render"], flags].concat(), input)
}

/// A run that succeeds, and whose output a second run leaves as it is.
#[track_caller]
fn settled(flags: &[&str], input: &str) -> Run {
    let run = post_render(flags, input).exits(0);
    assert_eq!(
        post_render(flags, &run.stdout).exits(0).stdout,
        run.stdout,
        "a second run changed the output"
    );
    run
}

/// Calls `run` with the path of a scratch file that holds `content`.
fn with_file<T>(content: &str, run: impl FnOnce(&str) -> T) -> T {
    run(&Scratch::new().write("file.yaml", content))
}

fn pod_of(workload: &Value) -> &Value {
    match workload["kind"].as_str().unwrap() {
        "Pod" => workload,
        "PodTemplate" => &workload["template"],
        "CronJob" => &workload["spec"]["jobTemplate"]["spec"]["template"],
        _ => &workload["spec"]["template"],
    }
}

/// One field of each item of a list.
fn each<'v>(list: &'v Value, field: &str) -> Vec<&'v str> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| item[field].as_str().unwrap())
        .collect()
}

fn kinds(objects: &[Value]) -> Vec<&str> {
    objects
        .iter()
        .map(|object| object["kind"].as_str().unwrap())
        .collect()
}
