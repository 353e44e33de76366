//! Holds a build to what the real kustomize gives.

use std::process::Command;

use crate::support::cluster::program;
use crate::support::{Run, Scratch};

#[derive(Debug, PartialEq)]
pub enum Agreement {
    SameObjects,
    BothRefuse,
    /// dryrig has said that it cannot reproduce this.
    NeedsKustomize,
}

/// An error says how the two differ.
pub fn compare(scratch: &Scratch, folder: &str) -> Result<Agreement, String> {
    let mut kustomize = Command::new(program("kustomize"));
    kustomize.arg("build").arg(scratch.path(folder));
    let theirs = Run::of(kustomize, "");
    let ours = scratch.dryrig(&format!("build {folder} -o json"), "");
    let is_refusal =
        ours.code == Some(2) && ours.stdout.is_empty() && !ours.stderr.contains("internal error");
    match (theirs.succeeded(), ours.succeeded()) {
        (false, false) if is_refusal => Ok(Agreement::BothRefuse),
        (true, false) if is_refusal && ours.stderr.contains("[needs-kustomize]") => {
            Ok(Agreement::NeedsKustomize)
        }
        (true, true) => {
            // What counts is what kubectl would read in kustomize's text, which is how dryrig reads a stream.
            let expected = scratch
                .dryrig("post-render -o json", &theirs.stdout)
                .exits(0)
                .stdout;
            if serde_json::from_str::<serde_json::Value>(&expected).ok() == Some(ours.json()) {
                return Ok(Agreement::SameObjects);
            }
            Err(similar::TextDiff::from_lines(&expected, &ours.stdout)
                .unified_diff()
                .header("kustomize", "dryrig")
                .to_string())
        }
        _ => Err(format!(
            "kustomize: {:?} {}\ndryrig: {:?} {}",
            theirs.code, theirs.stderr, ours.code, ours.stderr
        )),
    }
}
