//! `dryrig post-render`.

use std::path::PathBuf;

use super::destination::OutputDestination;
use super::disk::Disk;
use super::flags::{EnvironmentFlag, ManifestFormat, TargetFlags};
use super::folder_flags::FolderFlags;
use super::input;
use super::invocation::Invocation;
use super::output::{self, Outcome};
use super::steps::StepFlags;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object;
use crate::pipeline::codes::{MISUSED_RESOURCE_LIST, NO_OBJECTS};
use crate::pipeline::{self, Request, WhenEmpty};
use crate::transform::krm;
use crate::transform::stream::TransformedStream;
use crate::yaml;

/// Helm 4 refuses empty output, even for a chart that renders nothing.
const NOTHING: &str = "# The input has no objects.\n";

const EXAMPLES: &str = "\
Example:
  helm template ./chart | dryrig post-render --label team=red --registry docker.io=m.example.com
  helm install shop ./chart --post-renderer dryrig --post-renderer-args=--config=transforms.yaml
  dryrig post-render manifests.yaml --kube-version 1.34 --out-dir clusters/prod

With no options it changes nothing, and it upgrades APIs only if it is given a Kubernetes version.
When kustomize runs it as a function, it reads and prints a ResourceList.";

/// Label, patch or mirror manifests, in a pipe or as a plugin of Helm or kustomize
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Files or folders of manifests, or - for standard input
    #[arg(default_value = input::STDIN, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// A config file that lists the steps under `transforms` [env: DRYRIG_CONFIG]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Also write warnings and errors here, as JSON if the name ends in .json [env: DRYRIG_REPORT]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    environment: EnvironmentFlag,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    folders: FolderFlags,
    #[command(flatten)]
    steps: StepFlags,
    #[command(flatten)]
    destination: OutputDestination,
}

impl Args {
    /// The file that keeps this run's messages, whether it succeeds or not.
    pub fn report(&self, disk: &Disk) -> Option<PathBuf> {
        or_setting(self.report.clone(), "REPORT", disk)
    }
}

fn or_setting(flag: Option<PathBuf>, name: &str, disk: &Disk) -> Option<PathBuf> {
    flag.or_else(|| disk.setting(name).map(|setting| setting.value.into()))
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    // Helm alone sends nothing on purpose. Under Argo CD it means that the command before this one failed.
    let when_empty = if disk.is_under_argo_cd() {
        WhenEmpty::Refuse
    } else {
        WhenEmpty::Accept
    };
    let target = args.target.read(&[], invocation, diagnostics)?;
    let inputs = args
        .folders
        .reader(&target, invocation)
        .sources(&args.inputs, diagnostics)?;
    let mut request = Request {
        environment: args.environment.read(disk, diagnostics)?,
        target,
        inputs,
        steps: args.steps.read(disk, diagnostics)?,
        when_empty,
        ..invocation.request()
    };
    if let Some(path) = or_setting(args.config, "CONFIG", disk) {
        match disk.read_file(&path) {
            Ok(config) => request.steps.config = Some(config),
            Err(problem) => return Err(diagnostics.fail(problem)),
        }
    }
    let result = pipeline::post_render(request, disk, diagnostics)?;

    let format = args.destination.format();
    if result.is_krm_call {
        return answer_krm_call(result.stream, format, diagnostics);
    }
    match (result.stream, format) {
        (TransformedStream::Skipped, Some(ManifestFormat::Yaml)) => {
            Ok(Outcome::success(NOTHING.into()))
        }
        (TransformedStream::Skipped, Some(ManifestFormat::Json)) => {
            Ok(Outcome::success(object::to_json_list(&[])))
        }
        (TransformedStream::Skipped, None) => {
            let message = "the input has no objects, and Flux would take an empty folder as \"delete everything\"";
            Err(diagnostics.fail(Diagnostic::error(NO_OBJECTS, message)))
        }
        (stream, Some(ManifestFormat::Yaml)) => Ok(Outcome::success_in_parts(
            output::never_freed(stream).yaml_parts(),
        )),
        (stream, _) => {
            let objects = stream.into_objects(diagnostics)?;
            args.destination
                .deliver(objects, result.namespace.as_deref(), disk, diagnostics)
        }
    }
}

fn answer_krm_call(
    stream: TransformedStream,
    format: Option<ManifestFormat>,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let reply = krm::reply(stream.into_objects(diagnostics)?);
    match format {
        Some(ManifestFormat::Yaml) => Ok(Outcome::success(yaml::to_yaml(&reply))),
        Some(ManifestFormat::Json) => Ok(Outcome::success(format!("{reply:#}\n"))),
        None => {
            let message = "a KRM function answers on stdout, not in --out-dir";
            Err(diagnostics.fail(Diagnostic::error(MISUSED_RESOURCE_LIST, message)))
        }
    }
}
