//! `dryrig render`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::codes;
use super::destination::OutputDestination;
use super::disk::Disk;
use super::flags::{EnvironmentFlag, TargetFlags, WatchFlag};
use super::invocation::Invocation;
use super::output::Outcome;
use super::steps::StepFlags;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::object::Object;
use crate::pipeline::codes::NO_OBJECTS;
use crate::pipeline::{self, FOLDER_CONFIG, Request};

const EXAMPLE: &str = "Example:
  dryrig render dryrig.yaml --namespace staging | kubectl apply -f -
  dryrig render bundle/ --namespace operators --only crds";

/// Turn an App config or an operator bundle into manifests, in install order
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// An App config, a folder of them, a bundle of the Operator Lifecycle Manager (OLM), or - for standard input
    #[arg(default_value = FOLDER_CONFIG, value_name = "CONFIG")]
    pub configs: Vec<PathBuf>,
    /// A dump of the cluster, which supplies its CRDs, and the existing objects that `spec.juju` needs; may be repeated
    #[arg(long, value_name = "DUMP")]
    live: Vec<PathBuf>,
    #[command(flatten)]
    environment: EnvironmentFlag,
    #[command(flatten)]
    watch: WatchFlag,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    steps: StepFlags,
    #[command(flatten)]
    destination: OutputDestination,
    // A folder is kept in step with the whole render, so writing a share of it would delete the other files.
    /// Print only a part of the objects, so that CRDs can be installed first; all are still checked
    #[arg(long, value_enum, value_name = "OBJECTS", conflicts_with = "out_dir")]
    only: Option<Share>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Share {
    /// The CustomResourceDefinitions
    Crds,
    /// Every other object
    Rest,
}

impl Share {
    /// Fails if nothing is left, since deployers read an empty stream as an order to delete everything.
    fn keep_in(self, objects: &mut Vec<Object>) -> Result<(), Diagnostic> {
        let wants_crds = self == Self::Crds;
        objects.retain(|object| object.is_crd() == wants_crds);
        if !objects.is_empty() {
            return Ok(());
        }
        let message = match self {
            Self::Crds => "the result has no CRDs",
            Self::Rest => "the result has nothing but CRDs",
        };
        let help = "leave out `--only`; this result can be applied in one step";
        Err(Diagnostic::error(NO_OBJECTS, message).with_help(help))
    }
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    if args.configs == [Path::new(FOLDER_CONFIG)] {
        require_default_config(disk).or_report(diagnostics)?;
    }
    let request = Request {
        environment: args.environment.read(disk, diagnostics)?,
        watch: args.watch.choice,
        target: args.target.read(&args.live, invocation, diagnostics)?,
        inputs: disk.config_sources(&args.configs, diagnostics)?,
        steps: args.steps.read(disk, diagnostics)?,
        ..invocation.request()
    };
    let mut rendered = pipeline::render(request, disk, diagnostics)?;
    if let Some(share) = args.only {
        share
            .keep_in(&mut rendered.objects)
            .or_report(diagnostics)?;
    }
    args.destination.deliver(
        rendered.objects,
        rendered.namespace.as_deref(),
        disk,
        diagnostics,
    )
}

fn require_default_config(disk: &Disk) -> Result<(), Diagnostic> {
    if !disk.is_absent(Path::new(FOLDER_CONFIG))? {
        return Ok(());
    }
    let message = format!("cannot read {FOLDER_CONFIG}: this folder has no such file");
    let help = "`dryrig init` writes a first config; or name a config or a bundle";
    Err(Diagnostic::error(codes::CANNOT_READ, message).with_help(help))
}
