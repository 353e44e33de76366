//! The problems that `validate` found: for people, for programs and for GitHub Actions.

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Location, Severity, escape};

use super::wording::counted;

/// Each problem with its excerpt, then a count, in ANSI colours.
pub fn text(problems: &[Diagnostic], objects: usize) -> String {
    page(problems, objects, true)
}

/// Each problem with its excerpt, then a count.
pub fn page(problems: &[Diagnostic], objects: usize, colour: bool) -> String {
    let mut page = String::new();
    for problem in problems {
        let block = if colour {
            problem.styled()
        } else {
            problem.unstyled()
        };
        page.push_str(&block);
        page.push_str("\n\n");
    }
    page + &summary(problems, objects)
}

fn summary(problems: &[Diagnostic], objects: usize) -> String {
    let errors = problems
        .iter()
        .filter(|problem| problem.severity() == Severity::Error)
        .count();
    let warnings = problems.len() - errors;
    format!(
        "Checked {}: {}, {}.\n",
        counted_or_none(objects, "object"),
        counted_or_none(errors, "error"),
        counted_or_none(warnings, "warning")
    )
}

fn counted_or_none(count: usize, noun: &str) -> String {
    if count == 0 {
        format!("no {noun}s")
    } else {
        counted(count, noun)
    }
}

pub fn json(problems: &[Diagnostic]) -> Value {
    let entries: Value = problems.iter().map(json_entry).collect();
    json!({"version": 1, "problems": entries})
}

fn json_entry(problem: &Diagnostic) -> Value {
    let subject = problem.subject();
    json!({
        "severity": problem.severity().word(),
        "code": problem.code(),
        "kind": subject.map_or("", |subject| &subject.kind),
        "namespace": subject.and_then(|subject| subject.namespace.as_deref()),
        "name": subject.map_or("", |subject| &subject.name),
        "path": problem.field_path(),
        "message": problem.message(),
        "help": problem.help(),
        "file": problem.file(),
        "line": problem.line(),
    })
}

/// One workflow command a line, which GitHub shows beside that line of the file.
pub fn github(problems: &[Diagnostic], objects: usize) -> String {
    let annotations: String = problems.iter().map(annotation).collect();
    annotations + &summary(problems, objects)
}

fn annotation(problem: &Diagnostic) -> String {
    let command = problem.severity().word();
    let place = problem.location().map(place_properties).unwrap_or_default();
    let mut message = problem.headline();
    if let Some(help) = problem.help() {
        message = format!("{message}\n{help}");
    }
    let message = escape::github_message(&message);
    format!("::{command} {place}title=dryrig::{message}\n")
}

/// Each property ends in a comma. Standard input has none, since it is no file of the repository.
fn place_properties(location: &Location) -> String {
    if location.file == "<stdin>" {
        return String::new();
    }
    let file = location.file.strip_prefix("./").unwrap_or(&location.file);
    let file = escape::github_property(file);
    match location.line {
        Some(line) => format!("file={file},line={line},col={},", location.column),
        None => format!("file={file},"),
    }
}
