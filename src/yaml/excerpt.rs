//! Turns byte spans into locations with a line of source, leaving secrets out.

use std::ops::Range;

use super::redaction::{self, Redaction};
use super::source::Text;
use crate::diagnostic::secrecy::HIDDEN;
use crate::diagnostic::{Excerpt, Location};

/// Bytes shown on each side of the mark; minified JSON is one very long line.
const REACH: usize = 100;

/// The place of `span`, which counts from the start of `document`, as does `redaction`.
pub fn locate(
    input: &Text,
    document: &Range<usize>,
    span: Range<usize>,
    redaction: &Redaction,
) -> Location {
    let content = input.content();
    let start = content.floor_char_boundary(document.start + span.start);
    let end = document.start + span.end;
    let line = input.line_at(start).range;
    // Another document may share the line, and this one's redaction says nothing about it.
    let from = start
        .saturating_sub(REACH)
        .max(line.start)
        .max(document.start);
    let to = (start + REACH).min(line.end).min(document.end);
    let from = content.floor_char_boundary(from);
    let to = content.floor_char_boundary(to).max(from);

    let mut text = String::new();
    let mut marked = 0..0;
    let mut was_hidden = false;
    for (offset, character) in content[from..to].trim_end().char_indices() {
        let offset = from + offset;
        let is_hidden = redaction.hides(offset - document.start);
        if !is_hidden {
            text.push(character);
        } else if !was_hidden {
            text.push_str(HIDDEN);
        }
        was_hidden = is_hidden;
        if offset < start {
            marked = text.len()..text.len();
        } else if offset == start || offset < end {
            marked.end = text.len();
        }
    }
    Location {
        excerpt: (!text.is_empty()).then_some(Excerpt { text, marked }),
        withheld: redaction.withheld.clone(),
        ..input.place(start)
    }
}

/// The place of a fault in a document that does not parse, so that nobody can tell which of its values are secret.
pub fn locate_in_broken(input: &Text, document: &Range<usize>, offset: usize) -> Location {
    let text = &input.content()[document.clone()];
    let offset = offset.min(text.trim_end().len().saturating_sub(1));
    if redaction::is_plainly_ordinary(text) {
        locate(input, document, offset..offset, &Redaction::default())
    } else {
        input.place(document.start + offset)
    }
}
