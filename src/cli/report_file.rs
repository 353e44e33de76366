//! `--report`: a file that keeps the messages which Helm hides. It is the one file that a failed run writes.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde_json::Value;

use super::codes;
use super::disk::Disk;
use super::failure::cannot_read;
use super::files::{Access, NewFile};
use super::identity::FileId;
use super::input;
use super::transaction::Transaction;
use crate::diagnostic::{Diagnostic, Severity};
use crate::report::{json_text, problems};

/// Call this only once every input has been read.
pub fn write(path: &Path, messages: &[Diagnostic], disk: &Disk) -> Result<(), Diagnostic> {
    let mut transaction = Transaction::new(disk);
    transaction.tidy_beside([path])?;
    check_replaceable(path, disk)?;
    let text: String = if path.extension().is_some_and(|ending| ending == "json") {
        json_text(&problems::json(messages))
    } else {
        messages
            .iter()
            .map(|message| format!("{message}\n"))
            .collect()
    };
    transaction.write(&[NewFile {
        path: path.to_owned(),
        content: text.into_bytes(),
        access: Access::Usual,
    }])
}

fn check_replaceable(path: &Path, disk: &Disk) -> Result<(), Diagnostic> {
    let metadata = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => metadata,
        // Either there is nothing to lose, or writing will fail and say why.
        _ => return Ok(()),
    };
    let refuse = |reason: &str| {
        let message = format!("the report would replace {}, {reason}", path.display());
        let problem = Diagnostic::error(codes::REPORT_OVERWRITES_FILE, message);
        Err(problem.with_help("give the report a file of its own"))
    };
    let file = FileId::of_file(path, &metadata);
    if disk.has_read(&file) || FileId::of_stream(io::stdin()).as_ref() == Some(&file) {
        return refuse("which is an input");
    }
    if FileId::of_stream(io::stdout()).as_ref() == Some(&file) {
        return refuse("which is where standard output goes");
    }
    // An input may have come through a pipe, or an error may have ended the run before it was reached.
    let content = File::open(path)
        .and_then(|opened| input::read_limited(metadata.len(), opened))
        .map_err(|error| cannot_read(path, &error))?;
    if !is_report(&String::from_utf8_lossy(&content)) {
        return refuse("which is not an earlier report");
    }
    Ok(())
}

/// A clean run leaves an empty text report.
fn is_report(text: &str) -> bool {
    if let Ok(json) = serde_json::from_str::<Value>(text) {
        return json["problems"].is_array();
    }
    text.trim_start().lines().next().is_none_or(is_message)
}

/// A message opens with its severity, or with its place and then its severity.
fn is_message(line: &str) -> bool {
    let severities = [Severity::Error, Severity::Warning, Severity::Note].map(Severity::word);
    let Some((opening, _)) = line.rsplit_once(": ") else {
        return false;
    };
    let mut parts = opening.split(": ").take(2);
    parts.any(|part| severities.contains(&part))
}
