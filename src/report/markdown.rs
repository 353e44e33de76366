//! Users' text inside Markdown, where it must stay text.

use super::lines::{Mark, lines_of};
use crate::diagnostic::escape;
use crate::merge::Change;

/// A run of backticks that is longer than any in the text.
fn fence_for(text: &str, at_least: usize) -> String {
    let runs = text.split(|character| character != '`');
    let longest = runs.map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// Inline code, in which neither Markdown, HTML nor mentions act.
pub fn code(text: &str) -> String {
    let text = escape::line(text);
    let fence = fence_for(&text, 1);
    let pad = if text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Changes and notes as a `diff` block, followed by a blank line; nothing if there are none.
pub fn block(changes: &[Change], notes: &[String]) -> String {
    let mut body = String::new();
    for line in changes.iter().flat_map(lines_of) {
        let sign = match line.mark {
            Mark::Changed => '!',
            other => other.sign(),
        };
        let indent = if line.nested { "     " } else { " " };
        push_line(&mut body, &format!("{sign}{indent}{}", line.text));
    }
    for note in notes {
        push_line(&mut body, &format!("# {note}"));
    }
    if body.is_empty() {
        return body;
    }
    let fence = fence_for(&body, 3);
    format!("{fence}diff\n{body}{fence}\n\n")
}

fn push_line(body: &mut String, line: &str) {
    body.push_str(&escape::line(line));
    body.push('\n');
}
