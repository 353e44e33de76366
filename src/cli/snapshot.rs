//! `dryrig snapshot`.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use super::codes;
use super::disk::Disk;
use super::failure::code_of_read;
use super::files::{Access, NewFile};
use super::flags::EnvironmentFlag;
use super::folder_flags::FolderFlags;
use super::input;
use super::invocation::Invocation;
use super::output::{self, Outcome};
use super::writes::Writes;
use crate::config::overlay::{EnvironmentChoice, WithoutApps};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::pipeline::codes::NO_OBJECTS;
use crate::pipeline::{self, SnapshotRequest, TargetRequest};
use crate::report::counted;
use crate::report::snapshot as report;
use crate::snapshot::{Mask, Masking, Snapshot};
use crate::yaml::Source;

/// Test that manifests still match a stored copy, in which Secrets are masked
#[derive(clap::Args)]
#[command(after_help = "Example:
  dryrig snapshot shop.snap --update -- helm template shop ./chart
  dryrig snapshot shop.snap -- helm template shop ./chart
  dryrig snapshot prod.snap --env prod -- dryrig render

Exit status: 0 if they match, 1 if they differ or the snapshot is missing, 2 for any error.")]
pub struct Args {
    /// The file that holds the snapshot
    file: PathBuf,
    /// Manifests, kustomizations or charts, in place of a command or standard input
    #[arg(value_name = "INPUT", conflicts_with = "command")]
    pub inputs: Vec<PathBuf>,
    /// Write the snapshot; a command is run twice, and values that differ between the runs are masked
    #[arg(long)]
    update: bool,
    /// Also mask the field at this JSON pointer, in which * stands for any key or index; may be repeated
    #[arg(long, value_name = "[KIND[/NAME]:]POINTER")]
    mask: Vec<Mask>,
    /// Store Secrets' values, and show how they differ
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    environment: EnvironmentFlag,
    #[command(flatten)]
    folders: FolderFlags,
    /// A command that prints the manifests; without one, they are read from standard input
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub fn run(
    args: Args,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Outcome, Failed> {
    let disk = &invocation.disk;
    let stored = read_stored(&args.file, disk, diagnostics)?;
    let stored_text = stored.as_ref().map(Snapshot::to_text);
    let mut environment = args.environment.read(disk, diagnostics)?;
    if let Some(choice) = &mut environment
        && !args.command.is_empty()
    {
        choice.without_apps = WithoutApps::Accept;
    }
    let first_run = manifests(&args, environment.as_ref(), invocation, diagnostics)?;
    let mut request = SnapshotRequest {
        stored,
        masking: Masking {
            masks: args.mask.clone(),
            shows_secrets: args.show_secrets,
        },
        ..SnapshotRequest::of(first_run, environment, diagnostics)?
    };
    // A pipe hides the exit status of the command before it.
    if request.objects.is_empty() {
        let problem = Diagnostic::error(NO_OBJECTS, "there are no manifests to compare");
        return Err(
            diagnostics.fail(problem.with_help("check the command that should have printed them"))
        );
    }
    let comparison = pipeline::compare_snapshot(&request);
    let report_with =
        |verdict: &str| report::text(comparison.as_ref(), verdict, output::stdout_takes_colour());

    if args.update {
        if !args.command.is_empty() || args.inputs.iter().any(|path| disk.is_folder(path)) {
            wait_for_next_second();
            let environment = request.environment.as_ref();
            request.second_run = Some(manifests(&args, environment, invocation, diagnostics)?);
        }
        let snapshot = pipeline::take_snapshot(request, diagnostics)?;
        let update = SnapshotUpdate::new(&args, &snapshot, stored_text.as_deref());
        return Ok(Outcome::success(report_with(&update.verdict)).writing(update.writes));
    }
    let file = args.file.display();
    let differs = comparison
        .as_ref()
        .is_none_or(|comparison| !comparison.differences.is_empty());
    let verdict = match &comparison {
        None => format!("{file} does not exist; --update writes it"),
        Some(comparison) if differs => {
            let summary = report::summary(comparison);
            format!("Differs from {file}: {summary}; --update accepts this")
        }
        Some(comparison) => {
            let objects = counted(comparison.unchanged, "object");
            format!("Matches {file}: {objects}")
        }
    };
    Ok(Outcome::of_check(report_with(&verdict), differs))
}

/// An empty file counts as none, so that one made by `mktemp` or `touch` can be filled.
fn read_stored(
    path: &Path,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<Option<Snapshot>, Failed> {
    if path == Path::new(input::STDIN) {
        let message = "the snapshot must be a file; standard input is for the manifests";
        return Err(diagnostics.fail(Diagnostic::error(codes::STDIN_UNAVAILABLE, message)));
    }
    match disk.read_file_if_present(path) {
        Ok(Some(source)) if !source.bytes().is_empty() => {
            Snapshot::read(source, diagnostics).map(Some)
        }
        Ok(_) => Ok(None),
        Err(problem) => Err(diagnostics.fail(problem)),
    }
}

/// What `--update` writes, and the line that says so.
struct SnapshotUpdate {
    writes: Writes,
    verdict: String,
}

impl SnapshotUpdate {
    fn new(args: &Args, snapshot: &Snapshot, stored_text: Option<&str>) -> Self {
        let text = snapshot.to_text();
        let is_current = stored_text == Some(text.as_str());
        let verb = if is_current { "Kept" } else { "Wrote" };
        let objects = counted(snapshot.object_count(), "object");
        let masked = counted(snapshot.varying_count(), "varying value");
        let verdict = format!("{verb} {}: {objects}, {masked} masked", args.file.display());

        let path = args.file.clone();
        let access = if args.show_secrets {
            Access::Private
        } else {
            Access::Usual
        };
        let writes = if is_current {
            Writes::Files {
                changed: Vec::new(),
                current: vec![path],
            }
        } else {
            let content = text.into_bytes();
            Writes::Files {
                changed: vec![NewFile {
                    path,
                    content,
                    access,
                }],
                current: Vec::new(),
            }
        };
        Self { writes, verdict }
    }
}

/// Starting in a later second makes timestamps differ too.
fn wait_for_next_second() {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let into_second = Duration::from_nanos(now.subsec_nanos().into());
    std::thread::sleep(Duration::from_secs(1) - into_second);
}

/// What the paths hold or the command prints, or else standard input.
fn manifests(
    args: &Args,
    environment: Option<&EnvironmentChoice>,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Source>, Failed> {
    if !args.inputs.is_empty() {
        let target = TargetRequest {
            usual_version: invocation.repository.settings.kube_version,
            ..TargetRequest::default()
        };
        return args
            .folders
            .reader(&target, invocation)
            .sources(&args.inputs, diagnostics);
    }
    let read = match args.command.split_first() {
        Some((program, arguments)) => output_of(Path::new(program), arguments, environment),
        None => invocation.disk.read_stdin(),
    };
    match read {
        Ok(source) => Ok(vec![source]),
        Err(problem) => Err(diagnostics.fail(problem)),
    }
}

/// The program is started directly, not by a shell. Its messages go to standard error as they come.
fn output_of(
    program: &Path,
    arguments: &[OsString],
    environment: Option<&EnvironmentChoice>,
) -> Result<Source, Diagnostic> {
    let name = program.display();
    let failed = |message: String| Diagnostic::error(codes::COMMAND_FAILED, message);
    let cannot_run = |error: io::Error| failed(format!("cannot run {name}: {error}"));
    let mut child = Command::new(program)
        .args(arguments)
        .envs(environment.map(|choice| ("DRYRIG_ENV", &choice.name)))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(cannot_run)?;
    let printed = match child.stdout.take() {
        Some(stdout) => input::read_limited(0, stdout),
        None => Ok(Vec::new()),
    };
    if printed.is_err() {
        // It may have ended already; either way the read's error is the one to report.
        child.kill().ok();
    }
    let status = child.wait().map_err(cannot_run)?;
    let printed = printed.map_err(|error| {
        let code = code_of_read(&error, codes::COMMAND_FAILED);
        Diagnostic::error(code, format!("cannot read the output of {name}: {error}"))
    })?;
    if !status.success() {
        return Err(failed(format!(
            "{name} failed with {status}; the snapshot is untouched"
        )));
    }
    Ok(Source::new(format!("<output of {name}>"), printed))
}
