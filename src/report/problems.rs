//! The problems that `validate` found: for people and for programs.

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Severity};

use super::wording::counted;

/// Each problem with its excerpt, then a count.
pub fn text(problems: &[Diagnostic], objects: usize, colour: bool) -> String {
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

pub(super) fn summary(problems: &[Diagnostic], objects: usize) -> String {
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

pub(super) fn json_entry(problem: &Diagnostic) -> Value {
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
