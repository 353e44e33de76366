//! `dryrig diff`.

use clap::ValueEnum;

use super::compare::{CompareFlags, ReportFormat};
use super::invocation::Invocation;
use super::output::{self, Outcome};
use crate::diagnostic::{Diagnostics, Failed};
use crate::pipeline;
use crate::report::drift::{self as report, PatchType};
use crate::report::json_text;

/// Compare manifests with a dump of live objects; exits 1 on drift
#[derive(clap::Args)]
#[command(after_help = "Example:
  kubectl get -f manifests.yaml -o yaml --show-managed-fields --ignore-not-found > live.yaml
  dryrig diff manifests.yaml --live live.yaml")]
pub struct Args {
    #[command(flatten)]
    pub inputs: CompareFlags,
    /// Form of the report
    #[arg(short, long, value_enum, default_value_t)]
    output: ReportFormat,
    /// Form of the patches in the JSON report
    #[arg(long, value_enum, default_value_t)]
    patch_type: PatchFlag,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum PatchFlag {
    /// RFC 7386
    #[default]
    Merge,
    /// RFC 6902
    Json,
    /// A strategic merge patch; custom resources get a merge patch
    Strategic,
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let inputs = args.inputs.load(invocation, diagnostics)?;
    let drift = pipeline::diff(inputs, diagnostics)?;
    let patch_type = match args.patch_type {
        PatchFlag::Merge => PatchType::Merge,
        PatchFlag::Json => PatchType::Json,
        PatchFlag::Strategic => PatchType::Strategic,
    };
    let text = match args.output {
        ReportFormat::Text => report::text(&drift, output::stdout_takes_colour()),
        ReportFormat::Markdown => report::markdown(&drift),
        ReportFormat::Json => json_text(&report::json(&drift, patch_type)),
    };
    Ok(Outcome::of_check(text, drift.found()))
}
