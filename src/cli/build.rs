//! `dryrig build`.

use std::path::PathBuf;

use super::destination::OutputDestination;
use super::flags::{EnvironmentFlag, TargetFlags, WatchFlag};
use super::folder_flags::FolderFlags;
use super::folders::search_note;
use super::follow::FollowFlags;
use super::invocation::Invocation;
use super::output::Outcome;
use super::steps::StepFlags;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::pipeline::codes::NO_OBJECTS;
use crate::pipeline::gather::Templates;
use crate::pipeline::{self, Request};

const EXAMPLE: &str = "Example:
  dryrig build overlays/prod
  dryrig build chart/ --release shop --values prod.yaml -n shop";

/// Print the objects of kustomizations, charts or a repository, without checking them
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// Folders or files, or - for standard input
    #[arg(default_value = ".", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    environment: EnvironmentFlag,
    #[command(flatten)]
    watch: WatchFlag,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    folders: FolderFlags,
    #[command(flatten)]
    following: FollowFlags,
    #[command(flatten)]
    destination: OutputDestination,
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    let target = args.target.read(&[], invocation, diagnostics)?;
    let inputs = args
        .folders
        .reader(&target, invocation)
        .following(&args.following)
        .inputs(&args.paths, Templates::Refuse, diagnostics)?;
    diagnostics.extend(search_note(&inputs.folders.coverage));
    let request = Request {
        environment: args.environment.read(disk, diagnostics)?,
        watch: args.watch.choice,
        target,
        inputs: inputs.named,
        folders: inputs.folders,
        steps: StepFlags::of_environment(disk, diagnostics)?,
        ..invocation.request()
    };
    let built = pipeline::build(request, disk, diagnostics)?;
    if built.objects.is_empty() {
        let message =
            "the result has no objects, which a deployer would take as \"delete everything\"";
        if args.destination.format().is_none() {
            return Err(diagnostics.fail(Diagnostic::error(NO_OBJECTS, message)));
        }
        diagnostics.push(Diagnostic::warning(NO_OBJECTS, message));
    }
    args.destination
        .deliver(built.objects, built.namespace.as_deref(), disk, diagnostics)
}
