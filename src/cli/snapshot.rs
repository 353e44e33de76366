//! `dryrig snapshot`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use super::files::{self, Access};
use super::input;
use super::output::{self, Outcome};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::object::{self, Object};
use crate::report::counted;
use crate::report::snapshot as report;
use crate::snapshot::{Mask, Masking, Snapshot};
use crate::yaml::Source;

/// Compare manifests with a stored, masked copy; exits 1 if they differ or there is none
#[derive(clap::Args)]
#[command(after_help = "Example:
  dryrig snapshot shop.snap --update -- helm template shop ./chart
  dryrig snapshot shop.snap -- helm template shop ./chart")]
pub struct Args {
    /// The snapshot
    file: PathBuf,
    /// Write the snapshot; a command is run twice, and whatever differs is masked
    #[arg(long)]
    update: bool,
    /// Also mask the field at this JSON pointer, in which * is every entry or item; may be repeated
    #[arg(long, value_name = "[KIND[/NAME]:]POINTER")]
    mask: Vec<Mask>,
    /// Store Secrets' values, and show how they differ
    #[arg(long)]
    show_secrets: bool,
    /// A command that prints the manifests; without one, they are read from standard input
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args, diagnostics: &mut Diagnostics) -> Result<Outcome, Failed> {
    let stored = read_stored(&args.file, diagnostics)?;
    let masking = Masking {
        masks: args.mask.clone(),
        shows_secrets: args.show_secrets,
    };
    let objects = manifests(&args.command, diagnostics)?;
    let comparison = stored
        .as_ref()
        .map(|stored| stored.compare(objects.clone(), &masking));
    let (file, differs) = (
        args.file.display(),
        comparison
            .as_ref()
            .is_none_or(|it| !it.differences.is_empty()),
    );
    let verdict = match &comparison {
        _ if args.update => update(&args, objects, stored.as_ref(), &masking, diagnostics)?,
        None => format!("{file} does not exist; --update writes it"),
        Some(comparison) if differs => {
            format!(
                "Differs from {file}: {}; --update accepts this",
                report::summary(comparison)
            )
        }
        Some(comparison) => format!(
            "Matches {file}: {}",
            counted(comparison.unchanged, "object")
        ),
    };
    Ok(Outcome::of_check(
        report::text(comparison.as_ref(), &verdict, output::stdout_takes_colour()),
        differs && !args.update,
    ))
}

/// An empty file counts as none, so that one made by `mktemp` or `touch` can be filled.
fn read_stored(path: &Path, diagnostics: &mut Diagnostics) -> Result<Option<Snapshot>, Failed> {
    if path == Path::new(input::STDIN) {
        return Err(diagnostics.fail(Diagnostic::error(
            Code::UNSORTED,
            "the snapshot must be a file; standard input is for the manifests",
        )));
    }
    if matches!(path.try_exists(), Ok(false)) {
        return Ok(None);
    }
    let source = input::read_file(path).map_err(|problem| diagnostics.fail(problem))?;
    (!source.bytes().is_empty())
        .then(|| Snapshot::read(source, diagnostics))
        .transpose()
}

/// Writes the snapshot, and says what it holds.
fn update(
    args: &Args,
    objects: Vec<Object>,
    stored: Option<&Snapshot>,
    masking: &Masking,
    diagnostics: &mut Diagnostics,
) -> Result<String, Failed> {
    let again = (!args.command.is_empty())
        .then(|| second_run(&args.command, diagnostics))
        .transpose()?;
    let snapshot = Snapshot::take(objects, again, stored, masking, diagnostics)?;
    let (path, text) = (args.file.as_path(), snapshot.to_text());
    let is_current = stored.is_some_and(|stored| stored.to_text() == text);
    if !is_current {
        let folder = path.parent().unwrap_or(Path::new(""));
        let access = if masking.shows_secrets {
            Access::Private
        } else {
            Access::Usual
        };
        let made =
            fs::create_dir_all(folder).map_err(|error| input::cannot("create", folder, &error));
        made.and_then(|()| files::write(path, text.as_bytes(), access))
            .map_err(|problem| diagnostics.fail(problem))?;
    }
    let (verb, objects) = (
        if is_current { "Kept" } else { "Wrote" },
        counted(snapshot.object_count(), "object"),
    );
    Ok(format!(
        "{verb} {}: {objects}, {} masked",
        path.display(),
        counted(snapshot.varying_count(), "varying value")
    ))
}

fn second_run(command: &[OsString], diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Failed> {
    // Starting in a later second makes timestamps differ too.
    let into_second = SystemTime::now()
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
        .subsec_nanos();
    std::thread::sleep(Duration::from_secs(1) - Duration::from_nanos(into_second.into()));
    // The first run has given the warnings.
    let mut repeated = Diagnostics::default();
    manifests(command, &mut repeated).inspect_err(|Failed| diagnostics.extend(repeated))
}

fn manifests(command: &[OsString], diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Failed> {
    let objects = match command.split_first() {
        Some((program, arguments)) => {
            let source = output_of(Path::new(program), arguments)
                .map_err(|problem| diagnostics.fail(problem))?;
            object::read(source, diagnostics)?
        }
        None => input::objects(&[input::STDIN.into()], diagnostics)?,
    };
    if objects.is_empty() {
        let problem = Diagnostic::error(Code::UNSORTED, "there are no manifests to compare");
        return Err(
            diagnostics.fail(problem.with_help("check the command that should have printed them"))
        );
    }
    Ok(objects)
}

/// The program is started directly, not by a shell. Its messages go to standard error as they come.
fn output_of(program: &Path, arguments: &[OsString]) -> Result<Source, Diagnostic> {
    let cannot_run = |error: io::Error| input::cannot("run", program, &error);
    let mut command = Command::new(program);
    let mut child = command
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(cannot_run)?;
    let printed = child
        .stdout
        .take()
        .map_or(Ok(Vec::new()), |stdout| input::read_limited(0, stdout));
    if printed.is_err() {
        // It may have ended already; either way the read's error is the one to report.
        let _ = child.kill();
    }
    let status = child.wait().map_err(cannot_run)?;
    let printed = printed.map_err(|error| input::cannot("read the output of", program, &error))?;
    if !status.success() {
        return Err(Diagnostic::error(
            Code::UNSORTED,
            format!(
                "{} failed with {status}; the snapshot is untouched",
                program.display()
            ),
        ));
    }
    Ok(Source::new(
        format!("<output of {}>", program.display()),
        printed,
    ))
}
