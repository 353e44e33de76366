//! How a stream differs from its snapshot, in the same lines as drift.

use anstyle::Style;

use super::{Mark, Page};
use crate::snapshot::{Comparison, Difference};

/// The differences, if there was a snapshot to compare with, then the verdict.
pub fn text(comparison: Option<&Comparison>, verdict: &str, colour: bool) -> String {
    let mut page = Page::new(colour);
    for difference in comparison
        .iter()
        .flat_map(|comparison| &comparison.differences)
    {
        match difference {
            Difference::Added(identity) => {
                page.heading(Mark::Added, &format!("{identity}: not in the snapshot"))
            }
            Difference::Removed(identity) => {
                page.heading(Mark::Removed, &format!("{identity}: only in the snapshot"))
            }
            Difference::Changed(identity, changes) => {
                page.heading(Mark::Changed, &format!("{identity}: changed"));
                page.changes(changes);
            }
        }
        page.line(Style::new(), "");
    }
    page.line(Style::new().bold(), verdict);
    page.into_text()
}

/// `1 changed, 2 added, 5 the same`.
pub fn summary(comparison: &Comparison) -> String {
    let count = |is: fn(&Difference) -> bool| {
        comparison
            .differences
            .iter()
            .filter(|difference| is(difference))
            .count()
    };
    let counts = [
        (count(|it| matches!(it, Difference::Changed(..))), "changed"),
        (count(|it| matches!(it, Difference::Added(_))), "added"),
        (count(|it| matches!(it, Difference::Removed(_))), "removed"),
        (comparison.unchanged, "the same"),
    ];
    let words: Vec<String> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    words.join(", ")
}
