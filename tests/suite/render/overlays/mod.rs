//! `environments` and `defaults`.

mod choosing;
mod defaults;
mod merging;
mod messages;
mod schema;

use serde_json::Value;

use super::{pod, render};
use crate::support::find;

const PROD: [&str; 2] = ["--env", "prod"];

/// A spec with the environment `prod`, whose changes are written as the entries of a flow map.
fn with_prod(spec: &str, changes: &str) -> String {
    format!(
        "{}\nenvironments: {{prod: {{spec: {{{changes}}}}}}}\n",
        spec.trim_end()
    )
}

#[track_caller]
fn in_prod(spec: &str, changes: &str) -> Vec<Value> {
    render(&with_prod(spec, changes), &PROD).exits(0).objects()
}

#[track_caller]
fn first_container<'o>(objects: &'o [Value], deployment: &str) -> &'o Value {
    &pod(find(objects, "Deployment", deployment))["containers"][0]
}
