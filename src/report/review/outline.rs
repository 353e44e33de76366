//! The whole of a review, in the order in which a reviewer needs it.

use super::{objects, urgent};
use crate::pipeline::review::Reviewed;
use crate::report::outline::{Outline, Span, code, words};
use crate::report::{counted, coverage};
use crate::review::{ObjectState, Review};

const STATES: [ObjectState; 4] = [
    ObjectState::Changed,
    ObjectState::Added,
    ObjectState::Removed,
    ObjectState::Moved,
];

pub fn outline(reviewed: &Reviewed) -> Outline {
    let review = &reviewed.review;
    let mut sections = urgent::sections(review);
    sections.extend(objects::sections(review));
    sections.retain(|section| !section.items.is_empty());
    let mut footer = coverage::sentences(&reviewed.coverage);
    if review.mended_problems > 0 {
        footer.push(format!(
            "This change mends {}.",
            counted(review.mended_problems, "problem")
        ));
    }
    Outline {
        title: title(review, &reviewed.base_name),
        sections,
        footer: Vec::from_iter((!footer.is_empty()).then(|| vec![words(footer.join(" "))])),
    }
}

fn title(review: &Review, base_name: &str) -> Vec<Span> {
    let counts = STATES
        .iter()
        .map(|state| (review.count(*state), state.word()))
        .chain([(review.unchanged, "unchanged")]);
    let counts: Vec<String> = counts
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    let mut verdict = counts.join(", ");
    if !review.uncompared.is_empty() {
        let separator = if verdict.is_empty() { "" } else { "; " };
        verdict += &format!(
            "{separator}{} not compared in full",
            counted(review.uncompared.len(), "unit")
        );
    }
    let opening = match (review.differs(), review.may_differ()) {
        (true, _) => "Changes from ",
        (false, true) => "Possible changes from ",
        (false, false) => "No changes from ",
    };
    vec![
        words(opening),
        code(base_name),
        words(format!(": {verdict}")),
    ]
}
