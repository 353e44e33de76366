//! `dryrig validate`.

use std::path::PathBuf;

use clap::ValueEnum;

use super::disk::Disk;
use super::flags::Target;
use super::input;
use super::output::{self, Outcome};
use super::render::{self, Desired};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed, Severity};
use crate::kube::KubeVersion;
use crate::report::problems;
use crate::validate::{self, Context};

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
    /// Make a field that a CRD would prune an error, as kubectl does
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    target: Target,
    /// Format of the report
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t)]
    output: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

pub fn run(args: Args, disk: &Disk, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let cluster = args.target.resolve(disk, diagnostics)?;
    let live = disk.objects(&args.live, diagnostics)?;
    let Desired {
        objects,
        namespace,
        kube_version,
        ..
    } = render::desired_given(&args.inputs, &cluster, &live, disk, diagnostics)?;
    // A pipe hides the exit status of the command before it.
    if objects.is_empty()
        && args
            .inputs
            .iter()
            .any(|path| path.as_os_str() == input::STDIN)
    {
        let problem = Diagnostic::error(Code::UNSORTED, "there are no objects to check");
        return Err(
            diagnostics.fail(problem.with_help("check the command that should have printed them"))
        );
    }
    let context = Context {
        kube_version: cluster.kube_version.or(kube_version).unwrap_or_default(),
        namespace: cluster.namespace.as_deref().or(namespace.as_deref()),
        crds: &cluster.crds,
        live: &live,
    };
    if context.kube_version < KubeVersion::CATALOG {
        let (target, known) = (context.kube_version, KubeVersion::CATALOG);
        let message = format!(
            "fields are checked against {known}, so one that {target} does not have yet is not reported"
        );
        diagnostics.push(Diagnostic::new(Code::UNSORTED, Severity::Note, message));
    }
    let found = validate::validate_with(
        &objects,
        context,
        if args.strict {
            Severity::Error
        } else {
            Severity::Warning
        },
    );
    let report = match args.output {
        Format::Text if output::stdout_takes_colour() => {
            problems::text(found.as_slice(), objects.len())
        }
        Format::Text => {
            anstream::adapter::strip_str(&problems::text(found.as_slice(), objects.len()))
                .to_string()
        }
        Format::Json => format!("{:#}\n", problems::json(found.as_slice())),
        Format::Github => problems::github(found.as_slice(), objects.len()),
    };
    Ok(Outcome::of_check(report, found.has_errors()))
}
