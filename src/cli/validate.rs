//! `dryrig validate`.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::NonEmptyStringValueParser;

use super::base::BaseRevision;

use super::flags::{EnvironmentFlag, TargetFlags, WatchFlag};
use super::folder_flags::FolderFlags;
use super::folders::Inputs;
use super::follow::FollowFlags;
use super::invocation::Invocation;
use super::output::{self, Outcome};
use super::steps::StepFlags;
use super::{explain, input};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::pipeline::gather::Templates;
use crate::pipeline::gather::codes::FOLDER_SEARCHED;
use crate::pipeline::review;
use crate::pipeline::{self, Request, Teardown, Validation, WhenEmpty};
use crate::report::{github, json_text, junit, problems, sarif};
use crate::server::codes::{MISSING_SCHEMA, PRUNED_FIELD};
use crate::sources::Reuse;

const EXAMPLE: &str = "Example:
  dryrig validate .
  dryrig validate overlays/prod --crds crds/ --live cluster.yaml
  helm template shop ./chart | dryrig validate --kube-version 1.31 -n shop

Exit status: 0 if there are no errors, 1 if there are, 2 if an input cannot be read or built.";

/// Report what an API server would refuse, with file, line and field
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// Manifests, Apps, kustomizations, charts or folders to search for them; - is standard input
    #[arg(value_name = "INPUT", default_value = input::STDIN)]
    pub inputs: Vec<PathBuf>,
    /// A dump of the cluster, to check against its existing objects, CRDs, policies and quotas; may be repeated
    #[arg(long, value_name = "DUMP")]
    live: Vec<PathBuf>,
    /// A git revision, or an older copy of the input; objects that it also has are checked as updates
    #[arg(long, value_name = "REV_OR_PATH", value_parser = NonEmptyStringValueParser::new())]
    base: Option<String>,
    /// Fail on a field that is not in its CRD, as kubectl does; the same as --deny pruned-field
    #[arg(long)]
    strict: bool,
    /// Fail if an object's kind has no CRD or schema to check it against
    #[arg(long)]
    require_schemas: bool,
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
    /// For code scanning
    Sarif,
    /// For the test reports of CI systems
    Junit,
}

fn check(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Validation, Failed> {
    let disk = &invocation.disk;
    let environment = args.environment.read(disk, diagnostics)?;
    let target = args.target.read(&args.live, invocation, diagnostics)?;
    let base = args
        .base
        .as_deref()
        .map(|name| BaseRevision::open(name, &args.inputs, invocation, diagnostics))
        .transpose()?;
    let reuse = Reuse::default();
    let read = |invocation, paths: &[PathBuf], relocation, diagnostics: &mut Diagnostics| {
        let mut reader = args
            .folders
            .reader(&target, invocation)
            .following(&args.following);
        if base.is_some() {
            reader = reader.of_revision(&reuse, relocation);
        }
        // Checking a bundle installs nothing, so any namespace will do.
        reader.bundle_namespace = target.namespace.is_none().then_some("default");
        reader.is_for_check = true;
        reader.inputs(paths, Templates::Warn, diagnostics)
    };
    let newer = read(invocation, &args.inputs, None, diagnostics)?;
    // The base's notes would only repeat those of the newer revision.
    let mut base_messages = Diagnostics::default();
    let older = base.as_ref().map(|base| {
        read(
            &base.invocation,
            &base.paths,
            Some(&base.relocation),
            &mut base_messages,
        )
    });
    let older = older
        .transpose()
        .inspect_err(|Failed| diagnostics.extend(base_messages))?;

    let mut request_for = |inputs: Inputs| {
        Ok(Request {
            environment: environment.clone(),
            watch: args.watch.choice.clone(),
            inputs: inputs.named,
            folders: inputs.folders,
            steps: StepFlags::of_environment(disk, diagnostics)?,
            ..invocation.request()
        })
    };
    let mut request = Request {
        target,
        ..request_for(newer)?
    };
    let base_request = older.map(request_for).transpose()?;
    // A pipe hides the exit status of the command before it.
    if args
        .inputs
        .iter()
        .all(|path| path.as_os_str() != input::STDIN)
    {
        request.when_empty = WhenEmpty::Accept;
    }
    if args.strict {
        request.policy.denied.push(PRUNED_FIELD);
    }
    if args.require_schemas || invocation.repository.settings.require_schemas {
        request.policy.denied.extend(MISSING_SCHEMA);
    }
    match (&base, &args.base, base_request) {
        (Some(base), Some(name), Some(base_request)) => review::validate_change(
            request,
            base_request,
            &base.as_base(name),
            disk,
            diagnostics,
        ),
        _ => pipeline::validate(request, disk, Teardown::LeftToExit, diagnostics),
    }
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let format = args.output;
    let validation = check(args, invocation, diagnostics)?;
    let has_failed = validation.coverage.failed > 0;
    if has_failed && !is_printed_despite_failure(format, &validation) {
        return Err(fail_with(validation, diagnostics));
    }
    let report = match format {
        ValidateFormat::Text => problems::text(&validation, output::stdout_takes_colour()),
        ValidateFormat::Json => json_text(&problems::json_with_summary(&validation)),
        ValidateFormat::Github => github::annotations(&validation),
        ValidateFormat::Sarif => json_text(&sarif::log(&validation, &explain::code_book())),
        ValidateFormat::Junit => junit::report(&validation),
    };
    let outcome = Outcome::of_check(report, validation.has_errors());
    Ok(if has_failed {
        outcome.incomplete()
    } else {
        outcome
    })
}

/// An error leaves stdout empty, but for the reports that a program needs in order to show the other units' problems.
fn is_printed_despite_failure(format: ValidateFormat, validation: &Validation) -> bool {
    match format {
        ValidateFormat::Text => false,
        ValidateFormat::Json => validation.coverage.has_built(),
        ValidateFormat::Github | ValidateFormat::Sarif | ValidateFormat::Junit => true,
    }
}

/// Turns the report into messages.
fn fail_with(validation: Validation, diagnostics: &mut Diagnostics) -> Failed {
    let summary = problems::summary(&validation).trim_end().replace('\n', " ");
    diagnostics.extend(validation.problems);
    if validation.object_count > 0 {
        diagnostics.push(Diagnostic::new(FOLDER_SEARCHED, Severity::Note, summary));
    }
    Failed
}
