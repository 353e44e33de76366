//! Users' text inside Markdown, where it must stay text.

use super::changes::{Mark, lines_of, printable};
use crate::drift::Change;

/// A run of backticks that is longer than any in the text.
fn fence_for(text: &str, at_least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or(0)
            .max(at_least),
    )
}

/// Inline code, in which neither Markdown, HTML nor mentions act.
pub fn code(text: &str) -> String {
    let (text, fence) = (printable(text), fence_for(text, 1));
    let pad = if text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Changes and notes as a `diff` block, followed by a blank line; nothing if there are none.
pub fn block(changes: &[Change], notes: &[String]) -> String {
    let change_lines = changes.iter().flat_map(lines_of).map(|line| {
        let sign = if line.mark == Mark::Changed {
            '!'
        } else {
            line.mark.sign()
        };
        format!(
            "{sign}{}{}\n",
            if line.nested { "     " } else { " " },
            printable(&line.text)
        )
    });
    let body: String = change_lines
        .chain(notes.iter().map(|note| format!("# {}\n", printable(note))))
        .collect();
    let fence = fence_for(&body, 3);
    if body.is_empty() {
        body
    } else {
        format!("{fence}diff\n{body}{fence}\n\n")
    }
}
