//! How every JSON report is printed.

use serde::Serialize;

use crate::diagnostic::escape;

/// A report as indented JSON. It is the same data, but holds no character that a terminal or a CI system acts on.
pub fn json_text(report: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(report).expect("a report always serialises");
    format!("{}\n", escape::json(&text))
}
