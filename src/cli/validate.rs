//! `dryrig validate`.

use std::path::PathBuf;

use clap::ValueEnum;

use super::flags::{EnvironmentFlag, TargetFlags, WatchFlag};
use super::input;
use super::invocation::Invocation;
use super::output::{self, Outcome};
use super::steps::StepFlags;
use crate::diagnostic::{Diagnostics, Failed};
use crate::pipeline::{self, Request, WhenEmpty};
use crate::report::{github, json_text, problems};
use crate::server::codes::{MISSING_SCHEMA, PRUNED_FIELD};

const EXAMPLE: &str = "Example:
  dryrig validate manifests/ --crds crds/
  helm template shop ./chart | dryrig validate --kube-version 1.31 -n shop

Exit status: 0 if there are no errors, 1 if there are, 2 if an input cannot be read.";

/// Report what an API server would refuse, with file, line and field
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// Files or folders of manifests or configs; `-` is standard input
    #[arg(value_name = "INPUT", default_value = input::STDIN)]
    inputs: Vec<PathBuf>,
    /// Existing objects, which may provide Secrets, ConfigMaps, ServiceAccounts and CRDs; may be repeated
    #[arg(long, value_name = "DUMP")]
    live: Vec<PathBuf>,
    /// Make a field that a CRD would prune an error, as kubectl does; the same as --deny pruned-field
    #[arg(long)]
    strict: bool,
    /// Make it an error if an object's kind has no CRD or schema to check it against
    #[arg(long)]
    require_schemas: bool,
    #[command(flatten)]
    environment: EnvironmentFlag,
    #[command(flatten)]
    watch: WatchFlag,
    #[command(flatten)]
    target: TargetFlags,
    /// Format of the report
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t)]
    output: ValidateFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum ValidateFormat {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    // A pipe hides the exit status of the command before it.
    let is_piped = args
        .inputs
        .iter()
        .any(|path| path.as_os_str() == input::STDIN);
    let environment = args.environment.read(disk, diagnostics)?;
    let target = args.target.read(&args.live, disk, diagnostics)?;
    // Checking a bundle installs nothing, so any namespace will do.
    let bundle_namespace = target.namespace.is_none().then_some("default");
    let mut request = Request {
        environment,
        watch: args.watch.choice,
        target,
        inputs: disk.desired_sources_with(&args.inputs, bundle_namespace, diagnostics)?,
        steps: StepFlags::of_environment(disk, diagnostics)?,
        when_empty: if is_piped {
            WhenEmpty::Refuse
        } else {
            WhenEmpty::Accept
        },
        ..invocation.request()
    };
    if args.strict {
        request.policy.denied.push(PRUNED_FIELD);
    }
    if args.require_schemas {
        request.policy.denied.extend(MISSING_SCHEMA);
    }
    let validation = pipeline::validate(request, disk, diagnostics)?;
    let found = &validation.problems;
    let report = match args.output {
        ValidateFormat::Text => problems::text(
            found,
            validation.object_count,
            output::stdout_takes_colour(),
        ),
        ValidateFormat::Json => json_text(&problems::json(found)),
        ValidateFormat::Github => github::annotations(found, validation.object_count),
    };
    Ok(Outcome::of_check(report, validation.has_errors()))
}
