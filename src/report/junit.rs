//! Problems as a JUnit report, which most CI systems show as tests.

use super::markup::escaped;
use super::problems::summary;
use crate::diagnostic::{Diagnostic, Severity};
use crate::pipeline::Validation;

/// An error is a failed test, and a warning is a skipped one. A last test holds the summary, so that there always is one.
pub fn report(validation: &Validation) -> String {
    let problems = &validation.problems;
    let failures = problems
        .iter()
        .filter(|problem| problem.severity() == Severity::Error)
        .count();
    let counts = format!(
        "tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{}\"",
        problems.len() + 1,
        problems.len() - failures
    );
    let cases: String = problems.iter().map(case).collect();
    let summary = escaped(summary(validation).trim_end().replace('\n', " ").as_str());
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"dryrig validate\" {counts}>\n{cases}    \
         <testcase classname=\"dryrig\" name=\"summary\"><system-out>{summary}</system-out></testcase>\n  </testsuite>\n</testsuites>\n"
    )
}

fn case(problem: &Diagnostic) -> String {
    let file = escaped(problem.file().unwrap_or("dryrig").trim_start_matches("./"));
    let line = problem
        .line()
        .map(|line| format!(" line=\"{line}\""))
        .unwrap_or_default();
    let name = escaped(&problem.headline());
    let element = if problem.severity() == Severity::Error {
        "failure"
    } else {
        "skipped"
    };
    let body: Vec<String> = problem.unstyled().lines().map(escaped).collect();
    format!(
        "    <testcase classname=\"{file}\" name=\"{name}\" file=\"{file}\"{line}>\n      \
         <{element} message=\"{}\">{}</{element}>\n    </testcase>\n",
        escaped(problem.message()),
        body.join("\n")
    )
}
