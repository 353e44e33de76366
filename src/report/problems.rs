//! The problems that `validate` found: for people and for programs.

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Severity};

use super::coverage;
use super::wording::counted;
use crate::pipeline::Validation;

/// Each problem with its excerpt, then a count.
pub fn text(validation: &Validation, colour: bool) -> String {
    let mut page = String::new();
    for problem in &validation.problems {
        let block = if colour {
            problem.styled()
        } else {
            problem.unstyled()
        };
        page.push_str(&block);
        page.push_str("\n\n");
    }
    page + &summary(validation)
}

pub fn summary(validation: &Validation) -> String {
    let problems = &validation.problems;
    let errors = problems
        .iter()
        .filter(|problem| problem.severity() == Severity::Error)
        .count();
    let warnings = problems.len() - errors;
    let mut lines = coverage::sentences(&validation.coverage);
    lines.extend(coverage::partly_checked(&validation.coverage.shortfalls));
    let mut verdict = counted_or_none(errors, "error");
    if warnings > 0 {
        verdict += &format!(", {}", counted(warnings, "warning"));
    }
    let count = validation.object_count;
    let in_full = match validation.checked_in_full() {
        _ if count == 0 => String::new(),
        0 => " None was checked in full.".into(),
        1 if count == 1 => " It was checked in full.".into(),
        1 => " 1 was checked in full.".into(),
        all if all == count => " All were checked in full.".into(),
        some => format!(" {some} were checked in full."),
    };
    lines.push(format!(
        "Checked {}: {verdict}.{in_full}\n",
        counted_or_none(count, "object")
    ));
    lines.join("\n")
}

fn counted_or_none(count: usize, noun: &str) -> String {
    if count == 0 {
        format!("no {noun}s")
    } else {
        counted(count, noun)
    }
}

/// The problems, and the counts of what was and was not checked.
pub fn json_with_summary(validation: &Validation) -> Value {
    let mut report = json(&validation.problems);
    report["summary"] = coverage::json(&validation.coverage, validation.object_count);
    report["summary"]["checkedInFull"] = validation.checked_in_full().into();
    report
}

pub fn json(problems: &[Diagnostic]) -> Value {
    let entries: Value = problems.iter().map(json_entry).collect();
    json!({"version": 1, "problems": entries})
}

pub(super) fn json_entry(problem: &Diagnostic) -> Value {
    let subject = problem.subject();
    let mut entry = json!({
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
    });
    if !problem.units().is_empty() {
        entry["units"] = problem.units().into();
    }
    entry
}
