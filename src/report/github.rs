//! Problems as annotations for GitHub Actions.

use super::problems::summary;
use crate::diagnostic::{Diagnostic, Location, escape};
use crate::pipeline::Validation;

/// One workflow command a line, which GitHub shows beside that line of the file.
pub fn annotations(validation: &Validation) -> String {
    let annotations: String = validation.problems.iter().map(annotation).collect();
    annotations + &summary(validation)
}

fn annotation(problem: &Diagnostic) -> String {
    let command = problem.severity().word();
    let place = problem.location().map(place_properties).unwrap_or_default();
    let message = escape::github_message(&problem.full_text());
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
