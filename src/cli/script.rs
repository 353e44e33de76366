//! `dryrig script`: the commands that fetch what dryrig, which uses no network, needs.

mod dump;

use std::path::PathBuf;

use self::dump::DumpArgs;
use super::base::BaseRevision;
use super::flags::TargetFlags;
use super::folder_flags::FolderFlags;
use super::follow::FollowFlags;
use super::invocation::Invocation;
use super::output::Outcome;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::gitops::codes::NOT_EXPANDED;
use crate::pipeline::gather::Templates;
use crate::report::chart_script;
use crate::sources::Reuse;

/// The folder that the charts go to, if nothing names one.
const USUAL_FOLDER: &str = ".charts";

/// Print a script that fetches what dryrig needs from a cluster or a chart repository
#[derive(clap::Args)]
#[command(after_help = "Example:\n  dryrig script dump overlays/prod | sh")]
pub struct Args {
    #[command(subcommand)]
    script: Script,
}

#[derive(clap::Subcommand)]
enum Script {
    Charts(ChartArgs),
    Dump(DumpArgs),
}

/// Print the `helm pull` commands that download a Flux or Argo CD repository's charts
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  dryrig script charts . --base main --charts .charts | sh\n  dryrig diff . --base main --follow --charts .charts",
    mut_arg("follow", |flag| flag.hide(true)),
    mut_args(|flag| flag.requires(clap::builder::Resettable::<clap::Id>::Reset)),
)]
struct ChartArgs {
    /// Folders or files with Flux or Argo CD objects
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also pull the charts of this git revision, or of this older copy of PATH
    #[arg(long, value_name = "REV_OR_PATH")]
    base: Option<String>,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    folders: FolderFlags,
    #[command(flatten)]
    following: FollowFlags,
}

impl Args {
    pub fn paths(&self) -> &Vec<PathBuf> {
        match &self.script {
            Script::Charts(args) => &args.paths,
            Script::Dump(args) => &args.paths,
        }
    }
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    match args.script {
        Script::Charts(args) => charts(args, invocation, diagnostics),
        Script::Dump(args) => dump::run(args, invocation, diagnostics),
    }
}

fn charts(
    mut args: ChartArgs,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    args.following.follow = true;
    if args.following.chart_folders(invocation).is_empty() {
        args.following.charts.push(USUAL_FOLDER.into());
    }
    let target = args.target.read(&[], invocation, diagnostics)?;
    let base = args
        .base
        .as_ref()
        .map(|name| BaseRevision::open(name, &args.paths, invocation, diagnostics))
        .transpose()?;
    let reuse = Reuse::default();
    let paths = base.as_ref().map_or(args.paths.clone(), |base| {
        base.newer_paths(&args.paths, &invocation.disk)
    });
    let reader = args
        .folders
        .reader(&target, invocation)
        .following(&args.following)
        .of_revision(&reuse, None);
    let mut inputs = reader.inputs(&paths, Templates::Warn, diagnostics)?.folders;
    let mut charts = std::mem::take(&mut inputs.missing_charts);
    // What fails now may hide further charts, and is still no reason to pull none.
    let failures = inputs
        .take_messages()
        .into_iter()
        .filter(|message| message.severity() == Severity::Error && !message.is(NOT_EXPANDED));
    diagnostics.extend(failures.map(|failure| failure.with_severity(Severity::Warning)));
    if let Some(base) = &base {
        let reader = args
            .folders
            .reader(&target, &base.invocation)
            .following(&args.following)
            .of_revision(&reuse, Some(&base.relocation));
        charts.extend(
            reader
                .inputs(&base.paths, Templates::Warn, diagnostics)?
                .folders
                .missing_charts,
        );
    }
    charts.sort();
    charts.dedup();
    for chart in charts
        .iter()
        .filter(|chart| chart_script::command(chart).is_none())
    {
        let warning = Diagnostic::warning(NOT_EXPANDED, chart_script::without_source(chart));
        diagnostics.push(
            warning
                .with_help("add the file of its HelmRepository to the paths, or pull it yourself"),
        );
    }
    let folder = args.following.chart_folders(invocation).remove(0);
    Ok(Outcome::success(chart_script::script(
        &charts,
        &folder.display().to_string(),
    )))
}
