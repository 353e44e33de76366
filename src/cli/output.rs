//! The one place that prints and that changes files, so that an error leaves neither partial output nor a changed file.

use std::borrow::Cow;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};

use super::codes;
use super::disk::Disk;
use super::report_file;
use super::transaction::Transaction;
use super::writes::Writes;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};

const EXIT_FOUND: u8 = 1;
pub const EXIT_ERROR: u8 = 2;
const STDOUT_BUFFER_BYTES: usize = 1 << 16;

/// What a command has to print and to write, and whether its check found something.
#[must_use]
pub struct Outcome {
    stdout: Vec<Cow<'static, str>>,
    writes: Writes,
    status: u8,
}

impl Outcome {
    pub fn success(stdout: String) -> Self {
        Self::success_in_parts(vec![stdout.into()])
    }

    pub fn success_in_parts(stdout: Vec<Cow<'static, str>>) -> Self {
        Self {
            stdout,
            writes: Writes::Nothing,
            status: 0,
        }
    }

    /// Exits 1 if `found`.
    pub fn of_check(stdout: String, found: bool) -> Self {
        Self {
            status: if found { EXIT_FOUND } else { 0 },
            ..Self::success(stdout)
        }
    }

    /// For the report of a check that could not read all of its inputs. It is printed, and the run still fails.
    pub fn incomplete(self) -> Self {
        Self {
            status: EXIT_ERROR,
            ..self
        }
    }

    pub fn writing(self, writes: Writes) -> Self {
        Self { writes, ..self }
    }
}

/// Whether reports on stdout should be coloured, going by the terminal and `NO_COLOR`.
pub fn stdout_takes_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// Changes the files, writes the report, and prints the messages and the result.
///
/// Printing cannot be undone, so it comes last. If anything fails, the files are put back.
pub fn finish(
    outcome: Result<Outcome, Failed>,
    report: Option<&Path>,
    disk: &Disk,
    mut diagnostics: Diagnostics,
) -> ExitCode {
    let mut transaction = Transaction::new(disk);
    let mut outcome = diagnostics.check().and(outcome);
    if let Ok(pending) = &mut outcome {
        let writes = std::mem::replace(&mut pending.writes, Writes::Nothing);
        if writes
            .carry_out(&mut transaction, &mut diagnostics)
            .is_err()
        {
            diagnostics.extend(transaction.roll_back());
            outcome = Err(Failed);
        }
    }
    if write_report(report, disk, &mut diagnostics).is_err() {
        diagnostics.extend(transaction.roll_back());
        outcome = Err(Failed);
    }
    print_messages(diagnostics.as_slice());
    let Ok(Outcome { stdout, status, .. }) = outcome else {
        return ExitCode::from(EXIT_ERROR);
    };
    let status = ExitCode::from(status);
    let error = match print_result(never_freed(stdout)) {
        Ok(()) => return status,
        Err(error) => error,
    };
    if error.kind() == ErrorKind::BrokenPipe {
        // The reader has what it wanted, so there is nothing to say. Output that was cut short is still a failure,
        // unless the files are the result and the output only tells of them.
        return if transaction.has_changes() {
            status
        } else {
            ExitCode::from(EXIT_ERROR)
        };
    }
    let already_printed = diagnostics.as_slice().len();
    let message = format!("cannot write to standard output: {error}");
    diagnostics.push(Diagnostic::error(codes::CANNOT_WRITE, message));
    diagnostics.extend(transaction.roll_back());
    // The run has failed already, and a failure here only adds its message.
    write_report(report, disk, &mut diagnostics).ok();
    print_messages(&diagnostics.as_slice()[already_printed..]);
    ExitCode::from(EXIT_ERROR)
}

fn write_report(
    report: Option<&Path>,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<(), Failed> {
    let Some(path) = report else {
        return Ok(());
    };
    report_file::write(path, diagnostics.as_slice(), disk).or_report(diagnostics)
}

fn print_result(parts: &[Cow<'static, str>]) -> io::Result<()> {
    let mut stdout = BufWriter::with_capacity(STDOUT_BUFFER_BYTES, io::stdout().lock());
    for part in parts {
        stdout.write_all(part.as_bytes())?;
    }
    stdout.flush()
}

pub fn print_messages(messages: &[Diagnostic]) {
    let styled: String = messages
        .iter()
        .map(|message| message.styled() + "\n")
        .collect();
    let text = match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => anstream::adapter::strip_str(&styled).to_string(),
        _ => styled,
    };
    // With stderr gone there is nowhere left to complain.
    io::stderr().write_all(text.as_bytes()).ok();
}

/// Keeps a large value until the process ends, which is much quicker than freeing it piece by piece.
pub fn never_freed<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}
