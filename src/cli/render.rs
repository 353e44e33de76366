//! `dryrig render`.

use std::path::PathBuf;

use super::destination::OutputDestination;
use super::flags::{EnvironmentFlag, TargetFlags};
use super::invocation::Invocation;
use super::output::Outcome;
use super::steps::StepFlags;
use crate::diagnostic::{Diagnostics, Failed};
use crate::pipeline::{self, FOLDER_CONFIG, Request};

/// Render App configs to manifests, in install order
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  dryrig render dryrig.yaml --namespace staging | kubectl apply -f -"
)]
pub struct Args {
    /// Config file, folder with a dryrig.yaml or of configs, or - for standard input
    #[arg(default_value = FOLDER_CONFIG, value_name = "CONFIG")]
    configs: Vec<PathBuf>,
    /// Dump of existing objects, which supplies CRDs and answers what Juju would ask the cluster; may be repeated
    #[arg(long, value_name = "DUMP")]
    live: Vec<PathBuf>,
    #[command(flatten)]
    environment: EnvironmentFlag,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    steps: StepFlags,
    #[command(flatten)]
    destination: OutputDestination,
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    let request = Request {
        environment: args.environment.read(disk, diagnostics)?,
        target: args.target.read(&args.live, disk, diagnostics)?,
        inputs: disk.config_sources(&args.configs, diagnostics)?,
        steps: args.steps.read(disk, diagnostics)?,
        ..invocation.request()
    };
    let rendered = pipeline::render(request, disk, diagnostics)?;
    args.destination.deliver(
        rendered.objects,
        rendered.namespace.as_deref(),
        disk,
        diagnostics,
    )
}
