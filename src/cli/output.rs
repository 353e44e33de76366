//! The one place that writes to stdout and stderr, so that an error never leaves partial output.

use std::borrow::Cow;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};

use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};

/// What a command has to print, and whether its check found something.
#[must_use]
pub struct Outcome {
    stdout: Vec<Cow<'static, str>>,
    found: bool,
}

impl Outcome {
    pub fn success(stdout: String) -> Self {
        Self::of_check(stdout, false)
    }

    pub fn success_in_parts(stdout: Vec<Cow<'static, str>>) -> Self {
        Self {
            stdout,
            found: false,
        }
    }

    /// Exits 1 if `found`.
    pub fn of_check(stdout: String, found: bool) -> Self {
        Self {
            stdout: vec![stdout.into()],
            found,
        }
    }
}

/// Whether reports on stdout should be coloured, going by the terminal and `NO_COLOR`.
pub fn stdout_takes_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// Prints the messages and, unless one is an error, the result.
pub fn finish(outcome: Result<Outcome, Failed>, diagnostics: &Diagnostics) -> ExitCode {
    print_messages(diagnostics.as_slice());
    let Ok(Outcome { stdout, found }) = diagnostics.check().and(outcome) else {
        return ExitCode::from(2);
    };
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match never_freed(stdout)
        .iter()
        .try_for_each(|part| out.write_all(part.as_bytes()))
        .and_then(|()| out.flush())
    {
        Ok(()) => ExitCode::from(u8::from(found)),
        // The reader has what it wanted, so there is nothing to say; but the output was cut short.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => ExitCode::from(2),
        Err(error) => {
            print_messages(&[Diagnostic::error(
                Code::UNSORTED,
                format!("cannot write to standard output: {error}"),
            )]);
            ExitCode::from(2)
        }
    }
}

pub fn print_messages(messages: &[Diagnostic]) {
    let text: String = messages
        .iter()
        .map(|message| message.styled() + "\n")
        .collect();
    let text = match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => anstream::adapter::strip_str(&text).to_string(),
        _ => text,
    };
    // With stderr gone there is nowhere left to complain.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Keeps a large value until the process ends, which is much quicker than freeing it piece by piece.
pub fn never_freed<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}
