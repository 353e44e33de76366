//! `dryrig plan`.

use std::path::PathBuf;

use super::codes;
use super::compare::{CompareFlags, Reach, SizeFlag};
use super::files::{Access, NewFile};
use super::invocation::Invocation;
use super::output::{self, Outcome};
use super::writes::Writes;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::pipeline::{self, PlanRequest};
use crate::plan::{self, BundleFile, Permissions};
use crate::report::{json_text, markdown, plan as report};

const EXAMPLE: &str = "Example:
  dryrig plan manifests.yaml --live live.yaml --out-dir change && change/apply.sh

Exit status: 0 if the plan can run, 1 if it is blocked or differs from --approved, 2 for any error.";

/// List the steps that bring a cluster up to date, with scripts to apply and undo them
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    #[command(flatten)]
    pub inputs: CompareFlags,
    /// Delete the objects that --previous or --selector shows to be no longer wanted
    #[arg(long)]
    prune: bool,
    /// Allow steps that can destroy data, such as replacing or deleting a claim, volume, CRD or namespace
    #[arg(long)]
    allow_data_loss: bool,
    /// The digest of a plan that was reviewed; if the plan has changed since, exit 1 and write nothing
    #[arg(long, value_name = "DIGEST", value_parser = plan::parse_digest)]
    approved: Option<String>,
    /// Write the objects and patches, apply.sh and undo.sh to this new or empty folder
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Format of the report
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t)]
    output: ReportFormat,
    #[command(flatten)]
    size: SizeFlag,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum ReportFormat {
    #[default]
    Text,
    /// For a comment on a pull request
    Markdown,
    Json,
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let inputs = args
        .inputs
        .load(Reach::default(), invocation, diagnostics)?;
    let request = PlanRequest {
        permissions: Permissions {
            prune: args.prune,
            data_loss: args.allow_data_loss,
        },
        approved: args.approved,
        wants_bundle: args.out_dir.is_some(),
    };
    let planned = pipeline::plan(inputs, &request, diagnostics)?;
    let approved = request.approved.as_deref();
    let text = match args.output {
        ReportFormat::Text => report::text(&planned.plan, approved, output::stdout_takes_colour()),
        ReportFormat::Markdown => markdown::fitted(
            &report::outline(&planned.plan, approved),
            args.size.max_size,
            "`-o text` gives all of it.",
        ),
        ReportFormat::Json => json_text(&report::json(&planned.plan, approved)),
    };
    let outcome = Outcome::of_check(text, planned.must_stop);
    let Some(folder) = args.out_dir else {
        return Ok(outcome);
    };
    let Some(bundle) = planned.bundle else {
        let message = format!("{} was not written", folder.display());
        diagnostics.push(Diagnostic::warning(codes::PLAN_NOT_WRITTEN, message));
        return Ok(outcome);
    };
    let files = bundle.into_iter().map(private_file).collect();
    Ok(outcome.writing(Writes::Plan { folder, files }))
}

/// A plan holds the values of Secrets.
fn private_file(file: BundleFile) -> NewFile {
    let access = if file.is_script {
        Access::PrivateProgram
    } else {
        Access::Private
    };
    NewFile {
        path: file.path.into(),
        content: file.content.into_bytes(),
        access,
    }
}
