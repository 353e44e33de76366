//! Turns byte spans into locations with a line of source, leaving Secret values out.

use std::ops::Range;

use super::{Fault, Text};
use crate::diagnostic::{Code, Diagnostic, Excerpt, Location, Severity};

/// Bytes shown on each side of the mark; minified JSON is one very long line.
const REACH: usize = 100;
const HIDDEN: &str = "***";
/// Words that make a document which does not parse count as holding secrets.
const SECRET_WORDS: &[&str] = &[
    "Secret",
    "secrets",
    "password",
    "agentConf",
    "operatorInfo",
    "stringData",
    "/data/",
];

impl Text {
    /// The line and column of an offset, with no excerpt.
    pub(super) fn place(&self, offset: usize) -> Location {
        let (number, line) = self.line_at(offset);
        let before = &self.content()[line.start..self.content().floor_char_boundary(offset)];
        let column = if before.len() > 100 * REACH {
            before.len()
        } else {
            before.chars().count()
        } + 1;
        Location {
            file: self.name().to_owned(),
            line: Some(number),
            column,
            excerpt: None,
        }
    }

    /// `span` and `secrets` count from `base`, the start of their document.
    pub(super) fn excerpt(
        &self,
        base: usize,
        span: Range<usize>,
        secrets: &[Range<usize>],
    ) -> Location {
        let content = self.content();
        let start = content.floor_char_boundary(base + span.start);
        let line = self.line_at(start).1;
        let from = content.floor_char_boundary(start.saturating_sub(REACH).max(line.start));
        let to = content.floor_char_boundary((start + REACH).min(line.end));
        let (mut text, mut marked, mut was_hidden) = (String::new(), 0..0, false);
        for (offset, character) in content[from..to].trim_end().char_indices() {
            let at = (from + offset).checked_sub(base);
            let hidden = at.is_some_and(|at| {
                secrets
                    .get(secrets.partition_point(|range| range.end <= at))
                    .is_some_and(|range| range.contains(&at))
            });
            match (hidden, was_hidden) {
                (true, true) => {}
                (true, false) => text.push_str(HIDDEN),
                (false, _) => text.push(character),
            }
            was_hidden = hidden;
            if from + offset < start {
                marked = text.len()..text.len();
            } else if from + offset == start || from + offset < base + span.end {
                marked.end = text.len();
            }
        }
        Location {
            excerpt: (!text.is_empty()).then_some(Excerpt { text, marked }),
            ..self.place(start)
        }
    }

    /// A message for a fault in the document at `range`.
    pub(super) fn describe(
        &self,
        range: &Range<usize>,
        fault: Fault,
        severity: Severity,
    ) -> Diagnostic {
        let document = &self.content()[range.clone()];
        let offset = fault
            .offset
            .min(document.trim_end().len().saturating_sub(1));
        // Searching a huge document for every one of its faults would take quadratic time.
        let may_hold_secrets =
            document.len() > 1 << 20 || SECRET_WORDS.iter().any(|word| document.contains(word));
        let location = if may_hold_secrets {
            self.place(range.start + offset)
        } else {
            self.excerpt(range.start, offset..offset, &[])
        };
        let diagnostic = Diagnostic::new(Code::UNSORTED, severity, fault.message).at(location);
        fault
            .help
            .into_iter()
            .fold(diagnostic, Diagnostic::with_help)
    }
}
