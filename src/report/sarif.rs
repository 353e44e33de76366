//! Problems in SARIF 2.1.0, which code scanning shows beside the lines of a pull request.

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Location};
use crate::pipeline::{CodeBook, Validation};

pub fn log(validation: &Validation, book: &CodeBook) -> Value {
    let codes: IndexSet<&str> = validation.problems.iter().map(Diagnostic::code).collect();
    let rule = |name: &str| {
        let explanation = book
            .find(name)
            .map(|code| code.explanation())
            .unwrap_or_default();
        let summary = explanation
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .replace('\n', " ");
        json!({"id": name, "shortDescription": {"text": summary}, "help": {"text": explanation}})
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "dryrig", "rules": codes.into_iter().map(rule).collect::<Value>()}},
            "invocations": [{"executionSuccessful": validation.coverage.failed == 0}],
            "columnKind": "unicodeCodePoints",
            "results": validation.problems.iter().map(result).collect::<Value>(),
        }],
    })
}

fn result(problem: &Diagnostic) -> Value {
    // In a message, brackets would make a link, and braces a placeholder.
    let text = problem
        .full_text()
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    let text = text.replace('{', "{{").replace('}', "}}");
    let locations = problem
        .location()
        .filter(|location| location.file != "<stdin>")
        .map(location);
    json!({
        "ruleId": problem.code(),
        "level": problem.severity().word(),
        "message": {"text": text},
        "locations": Vec::from_iter(locations),
    })
}

fn location(location: &Location) -> Value {
    let region =
        json!({"startLine": location.line.unwrap_or(1), "startColumn": location.column.max(1)});
    json!({"physicalLocation": {"artifactLocation": {"uri": uri_of(&location.file)}, "region": region}})
}

fn uri_of(file: &str) -> String {
    let mut uri = String::from(if file.starts_with('/') { "file://" } else { "" });
    for byte in file.trim_start_matches("./").bytes() {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_' | b'~' | b'/' => {
                uri.push(byte.into())
            }
            _ => uri += &format!("%{byte:02X}"),
        }
    }
    uri
}
