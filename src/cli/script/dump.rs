//! `dryrig script dump`.

use std::path::PathBuf;

use crate::cli::flags::{EnvironmentFlag, TargetFlags, WatchFlag};
use crate::cli::folder_flags::FolderFlags;
use crate::cli::follow::FollowFlags;
use crate::cli::invocation::Invocation;
use crate::cli::output::Outcome;
use crate::cli::steps::StepFlags;
use crate::diagnostic::{Diagnostics, Failed};
use crate::pipeline::gather::Templates;
use crate::pipeline::{self, Request};
use crate::report::dump_script::{self, DumpOptions};

const EXAMPLE: &str = "Example:
  dryrig script dump overlays/prod | sh
  dryrig diff overlays/prod --live .live";

/// Print a read-only kubectl script that saves a dump of the cluster, for --live
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct DumpArgs {
    /// Manifests, Apps, kustomizations or charts: files, folders, or - for standard input
    #[arg(default_value = ".", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Folder for the dump; an argument to the script overrides it
    #[arg(long, value_name = "DIR", default_value = ".live", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    to: String,
    /// Leave out Secrets, and with them Helm's releases
    #[arg(long)]
    no_secrets: bool,
    /// Save every kind in every namespace, for `diff --unmanaged` and `upgrade --check`
    #[arg(long)]
    all: bool,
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
}

pub fn run(
    args: DumpArgs,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    let target = args.target.read(&[], invocation, diagnostics)?;
    let reader = args
        .folders
        .reader(&target, invocation)
        .following(&args.following);
    let inputs = reader.inputs(&args.paths, Templates::Warn, diagnostics)?;
    let request = Request {
        environment: args.environment.read(disk, diagnostics)?,
        watch: args.watch.choice,
        target,
        inputs: inputs.named,
        folders: inputs.folders,
        steps: StepFlags::of_environment(disk, diagnostics)?,
        ..invocation.request()
    };
    let needs = pipeline::dump_needs(request, disk, diagnostics)?;
    let options = DumpOptions {
        folder: args.to,
        takes_secrets: !args.no_secrets,
        takes_all: args.all,
    };
    Ok(Outcome::success(dump_script::script(&needs, &options)))
}
