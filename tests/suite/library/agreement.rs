//! Compares what a function returned with what its command printed.

use dryrig::{Diagnostic, Error, Manifests, Report, Severity};

use crate::support::Run;

/// All that the command and the library must agree on.
#[derive(Debug, PartialEq)]
pub struct Answer {
    pub exit_code: i32,
    pub output: String,
    pub messages: Vec<MessageKey>,
}

/// A message without its wording, in which a loader has its own say.
#[derive(Debug, PartialEq)]
pub struct MessageKey {
    severity: Severity,
    code: String,
    /// `FILE` or `FILE:LINE`. A note's is not compared.
    location: Option<String>,
}

impl Answer {
    pub fn of_command(run: Run) -> Self {
        Self {
            exit_code: run.code.unwrap(),
            output: run.stdout,
            messages: printed_messages(&run.stderr),
        }
    }

    pub fn of_manifests(result: Result<Manifests, Error>) -> Self {
        match result {
            Ok(manifests) => Self::new(0, manifests.to_yaml(), manifests.messages()),
            Err(error) => Self::of_error(&error),
        }
    }

    pub fn of_report(result: Result<Report, Error>) -> Self {
        match result {
            Ok(report) => Self::new(report.found().into(), report.to_string(), report.messages()),
            Err(error) => Self::of_error(&error),
        }
    }

    /// What the command answers with `-o json`.
    pub fn of_json_report(result: Result<Report, Error>) -> Self {
        match result {
            Ok(report) => {
                let output = format!("{:#}\n", report.json());
                Self::new(report.found().into(), output, report.messages())
            }
            Err(error) => Self::of_error(&error),
        }
    }

    pub fn of_error(error: &Error) -> Self {
        Self::new(2, String::new(), error.messages())
    }

    fn new(exit_code: i32, output: String, messages: &[Diagnostic]) -> Self {
        Self {
            exit_code,
            output,
            messages: messages.iter().map(key_of).collect(),
        }
    }
}

fn key_of(message: &Diagnostic) -> MessageKey {
    let location = match (message.file(), message.line()) {
        _ if message.severity() == Severity::Note => None,
        (Some(file), Some(line)) => Some(format!("{file}:{line}")),
        (file, _) => file.map(str::to_owned),
    };
    MessageKey {
        severity: message.severity(),
        code: message.code().to_owned(),
        location,
    }
}

fn printed_messages(stderr: &str) -> Vec<MessageKey> {
    let mut messages: Vec<MessageKey> = Vec::new();
    for line in stderr.lines() {
        if let Some(message) = headline(line) {
            messages.push(message);
        } else if let Some(location) = line.trim_start().strip_prefix("--> ") {
            let without_column = location.rsplit_once(':').map_or(location, |(rest, _)| rest);
            messages.last_mut().unwrap().location = Some(without_column.to_owned());
        }
    }
    messages
}

/// The message that starts on this line, if one does.
fn headline(line: &str) -> Option<MessageKey> {
    let severity = if line.starts_with("error: ") {
        Severity::Error
    } else if line.starts_with("warning: ") {
        Severity::Warning
    } else if line.starts_with("note: ") || line.contains(": note: ") {
        Severity::Note
    } else {
        return None;
    };
    // A note has its help on the same line, after the code.
    let through_code = match line.strip_suffix(']') {
        Some(start) => start,
        None => line.rsplit_once("] (")?.0,
    };
    let (_, code) = through_code.rsplit_once(" [")?;
    Some(MessageKey {
        severity,
        code: code.to_owned(),
        location: None,
    })
}
