//! `dryrig diff`.

use clap::ValueEnum;

use super::compare::{self, ReportFormat};
use super::disk::Disk;
use super::output::{self, Outcome};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::drift;
use crate::report::drift::{self as report, PatchType};

/// Compare manifests with a dump of live objects; exits 1 on drift
#[derive(clap::Args)]
#[command(after_help = "Example:
  kubectl get -f manifests.yaml -o yaml --show-managed-fields --ignore-not-found > live.yaml
  dryrig diff manifests.yaml --live live.yaml")]
pub struct Args {
    #[command(flatten)]
    inputs: compare::Args,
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

pub fn run(args: Args, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let show_secrets = args.inputs.show_secrets;
    let inputs = output::never_freed(args.inputs.read(disk, diagnostics)?);
    if inputs.desired.is_empty() {
        let problem = Diagnostic::error(Code::UNSORTED, "there are no desired objects to compare");
        return Err(diagnostics.fail(problem.with_help(
            "check the command that made them; `dryrig plan --prune` plans a teardown",
        )));
    }
    let mut drift = drift::diff(inputs.comparison(), diagnostics)?;
    if !show_secrets {
        drift.mask_secrets();
    }
    let patch_type = match args.patch_type {
        PatchFlag::Merge => PatchType::Merge,
        PatchFlag::Json => PatchType::Json,
        PatchFlag::Strategic => PatchType::Strategic,
    };
    let text = match args.output {
        ReportFormat::Text => report::text(&drift, output::stdout_takes_colour()),
        ReportFormat::Markdown => report::markdown(&drift),
        ReportFormat::Json => format!("{:#}\n", report::json(&drift, patch_type)),
    };
    Ok(Outcome::of_check(text, drift.found()))
}
