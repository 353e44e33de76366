//! `dryrig plan`.

mod gates;
#[cfg(unix)]
mod histories;
mod protections;
#[cfg(unix)]
mod reversal;
#[cfg(unix)]
mod server;
mod steps;

use serde_json::Value;

use crate::support::{Run, Scratch, dryrig};

fn plan(desired: &str, live: &str, flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    dryrig(
        &[
            &[
                "plan",
                "-n",
                "shop",
                "--live",
                &scratch.write("live.yaml", live),
            ],
            flags,
        ]
        .concat(),
        desired,
    )
}

fn report(desired: &str, live: &str, flags: &[&str]) -> Value {
    plan(desired, live, &[flags, &["-o", "json"]].concat()).json()
}

/// One object as a document. `metadata` and `rest` are the insides of flow maps.
fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{{metadata}}}, {rest}}}\n")
}
