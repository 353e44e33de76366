//! The problems that `validate` found: for people, for programs and for GitHub Actions.

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Severity};

/// Each problem with its excerpt, then a count, in ANSI colours.
pub fn text(problems: &[Diagnostic], objects: usize) -> String {
    problems
        .iter()
        .map(|problem| problem.styled() + "\n\n")
        .chain([summary(problems, objects)])
        .collect()
}

fn summary(problems: &[Diagnostic], objects: usize) -> String {
    let counted = |count, noun| {
        if count == 0 {
            format!("no {noun}s")
        } else {
            super::counted(count, noun)
        }
    };
    let errors = problems
        .iter()
        .filter(|problem| problem.severity() == Severity::Error)
        .count();
    let warnings = problems.len() - errors;
    format!(
        "Checked {}: {}, {}.\n",
        counted(objects, "object"),
        counted(errors, "error"),
        counted(warnings, "warning")
    )
}

pub fn json(problems: &[Diagnostic]) -> Value {
    let entry = |problem: &Diagnostic| {
        let subject = problem.subject();
        json!({
            "severity": problem.severity().word(),
            "code": problem.code(),
            "kind": subject.map_or("", |subject| &subject.kind),
            "namespace": subject.and_then(|subject| subject.namespace.as_deref()),
            "name": subject.map_or("", |subject| &subject.name),
            "path": problem.path().to_string(),
            "message": problem.message(),
            "help": problem.help(),
            "file": problem.file(),
            "line": problem.line(),
        })
    };
    json!({"version": 1, "problems": problems.iter().map(entry).collect::<Value>()})
}

/// One workflow command a line, which GitHub shows beside that line of the file.
pub fn github(problems: &[Diagnostic], objects: usize) -> String {
    problems
        .iter()
        .map(annotation)
        .chain([summary(problems, objects)])
        .collect()
}

fn annotation(problem: &Diagnostic) -> String {
    // Unescaped, a line break in a manifest could start a workflow command of its own.
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut place = String::new();
    if let Some(location) = problem
        .location()
        .filter(|location| location.file != "<stdin>")
    {
        place = format!(
            "file={},",
            property(location.file.strip_prefix("./").unwrap_or(&location.file))
        );
        place.extend(
            location
                .line
                .map(|line| format!("line={line},col={},", location.column)),
        );
    }
    let help = problem
        .help()
        .map(|help| format!("\n{help}"))
        .unwrap_or_default();
    format!(
        "::{} {place}title=dryrig::{}\n",
        problem.severity().word(),
        data(&(problem.headline() + &help))
    )
}
