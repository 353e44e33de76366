//! How a stream differs from its snapshot, in the same lines as drift.

use anstyle::Style;

use super::changes::{Mark, Page};
use crate::snapshot::{Difference, SnapshotComparison};

/// The differences, if there was a snapshot to compare with, then the verdict.
pub fn text(comparison: Option<&SnapshotComparison>, verdict: &str, colour: bool) -> String {
    let mut page = Page::new(colour);
    if let Some(comparison) = comparison {
        for difference in &comparison.differences {
            add_section(&mut page, difference);
        }
    }
    page.line(Style::new().bold(), verdict);
    page.into_text()
}

fn add_section(page: &mut Page, difference: &Difference) {
    match difference {
        Difference::Added(identity) => {
            page.heading(Mark::Added, &format!("{identity}: not in the snapshot"));
        }
        Difference::Removed(identity) => {
            page.heading(Mark::Removed, &format!("{identity}: only in the snapshot"));
        }
        Difference::Changed(identity, changes) => {
            page.heading(Mark::Changed, &format!("{identity}: changed"));
            page.changes(changes);
        }
    }
    page.line(Style::new(), "");
}

/// `1 changed, 2 added, 5 the same`.
pub fn summary(comparison: &SnapshotComparison) -> String {
    let mut changed = 0;
    let mut added = 0;
    let mut removed = 0;
    for difference in &comparison.differences {
        match difference {
            Difference::Changed(..) => changed += 1,
            Difference::Added(_) => added += 1,
            Difference::Removed(_) => removed += 1,
        }
    }
    let phrase = |count: usize, state: &str| (count > 0).then(|| format!("{count} {state}"));
    let phrases = [
        phrase(changed, "changed"),
        phrase(added, "added"),
        phrase(removed, "removed"),
        phrase(comparison.unchanged, "the same"),
    ];
    phrases.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
