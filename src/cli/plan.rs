//! `dryrig plan`.

use std::path::PathBuf;

use super::compare::{self, ReportFormat};
use super::disk::Disk;
use super::files::{Access, NewFile};
use super::output::{self, Outcome};
use super::writes::Writes;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::plan::{self, File, Permissions};
use crate::report::plan as report;

/// Turn drift into ordered steps, with their impact, an undo and a digest to approve; exits 1 if blocked or stale
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  dryrig plan manifests.yaml --live live.yaml --out-dir change && change/apply.sh"
)]
pub struct Args {
    #[command(flatten)]
    inputs: compare::Args,
    /// Delete the objects that --previous or --selector shows to be no longer wanted
    #[arg(long)]
    prune: bool,
    /// Allow steps that can destroy data, such as replacing or deleting a claim, volume, CRD or namespace
    #[arg(long)]
    allow_data_loss: bool,
    /// Exit 1, and write nothing, unless the plan still has this digest
    #[arg(long, value_name = "DIGEST", value_parser = plan::parse_digest)]
    approved: Option<String>,
    /// Write the objects and patches, apply.sh and undo.sh to this new or empty folder
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Form of the report
    #[arg(short, long, value_enum, default_value_t)]
    output: ReportFormat,
}

pub fn run(args: Args, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let show_secrets = args.inputs.show_secrets;
    let inputs = output::never_freed(args.inputs.read(disk, diagnostics)?);
    let comparison = inputs.comparison();
    if args.prune && comparison.previous.is_none() && comparison.selector.is_none() {
        let problem = Diagnostic::error(
            Code::UNSORTED,
            "--prune needs to know which live objects belong to the app",
        );
        return Err(diagnostics.fail(problem.with_help("add --previous or --selector")));
    }
    if !args.prune && comparison.desired.is_empty() {
        return Err(diagnostics.fail(
            Diagnostic::error(Code::UNSORTED, "there are no desired objects")
                .with_help("--prune plans a teardown"),
        ));
    }
    let permissions = Permissions {
        prune: args.prune,
        data_loss: args.allow_data_loss,
    };
    let mut plan = plan::plan(
        comparison,
        inputs.cluster.kube_version.unwrap_or_default(),
        permissions,
        diagnostics,
    )?;
    let approved = args.approved.as_deref();
    let must_stop =
        plan.blocked_steps() > 0 || approved.is_some_and(|digest| digest != plan.digest);
    let mut writes = Writes::Nothing;
    match args.out_dir {
        Some(folder) if must_stop => diagnostics.push(Diagnostic::warning(
            Code::UNSORTED,
            format!("{} was not written", folder.display()),
        )),
        Some(folder) => {
            let files = plan::bundle(&plan, comparison.field_manager, diagnostics)?;
            let files = files.into_iter().map(private_file).collect();
            writes = Writes::Plan { folder, files };
        }
        None => {}
    }
    if !show_secrets {
        plan.drift.mask_secrets();
    }
    let text = match args.output {
        ReportFormat::Text => report::text(&plan, approved, output::stdout_takes_colour()),
        ReportFormat::Markdown => report::markdown(&plan, approved),
        ReportFormat::Json => format!("{:#}\n", report::json(&plan, approved)),
    };
    Ok(Outcome::of_check(text, must_stop).writing(writes))
}

/// A plan holds the values of Secrets.
fn private_file(file: File) -> NewFile {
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
