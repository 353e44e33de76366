//! What a reviewer must not miss.

use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Severity};
use crate::report::lines::Mark;
use crate::report::outline::{Item, Section, Span, code, words};
use crate::review::{ConcernKind, Review, VersionMove};

/// A line names this many objects, and counts the rest.
const MOST_NAMED: usize = 3;
/// A digest is told from another by this much of it.
const DIGEST_LENGTH: usize = "sha256:".len() + 12;

pub fn sections(review: &Review) -> Vec<Section> {
    let section = |title: &str, items: Vec<Item>| Section {
        title: vec![words(title)],
        is_urgent: true,
        items,
    };
    let mut problems: Vec<&Diagnostic> = review.new_problems.iter().collect();
    problems.sort_by_key(|problem| problem.severity() != Severity::Error);
    let unknown = review
        .uncompared
        .iter()
        .filter(|unit| unit.may_differ)
        .map(|unit| {
            let mut title = vec![code(&unit.unit)];
            title.extend(
                unit.cluster
                    .iter()
                    .flat_map(|cluster| [words(" in "), code(cluster)]),
            );
            title.extend([words(": "), code(unit.cause.replace('`', ""))]);
            Item::new(Mark::Doubtful, title)
        });
    vec![
        section(
            "May lose data",
            concerns(review, ConcernKind::DataLoss, Mark::Removed),
        ),
        section(
            "Needs a replace",
            concerns(review, ConcernKind::Replace, Mark::Removed),
        ),
        section("New problems", problems.into_iter().map(problem).collect()),
        section("May differ, and could not be compared", unknown.collect()),
        section(
            "Restarts",
            concerns(review, ConcernKind::Restart, Mark::Changed),
        ),
        section(
            "Pods that do not restart",
            concerns(review, ConcernKind::NoRestart, Mark::Changed),
        ),
        section("Images", review.images.iter().map(version_move).collect()),
        section(
            "Charts and OCI artifacts",
            review.charts.iter().map(version_move).collect(),
        ),
    ]
}

/// One object that many clusters or overlays share has one line.
fn concerns(review: &Review, kind: ConcernKind, mark: Mark) -> Vec<Item> {
    let mut places: IndexMap<(String, &str), Vec<String>> = IndexMap::new();
    let has_several_units = review
        .objects
        .iter()
        .any(|object| object.unit != review.objects[0].unit || object.cluster.is_some());
    for concern in review
        .concerns
        .iter()
        .filter(|concern| concern.kind == kind)
    {
        let object = &review.objects[concern.object];
        let place = object
            .cluster
            .clone()
            .unwrap_or_else(|| object.unit.clone());
        places
            .entry((object.identity.to_string(), &concern.cause))
            .or_default()
            .push(place);
    }
    let item = |((name, cause), places): ((String, &str), Vec<String>)| {
        let mut title = vec![code(name)];
        if has_several_units {
            title.push(words(" in "));
            title.extend(some_of(&places));
        }
        match kind {
            ConcernKind::Restart => {}
            _ if cause
                .chars()
                .all(|sign| sign.is_ascii_alphabetic() || " ,;".contains(sign)) =>
            {
                title.push(words(format!(": {cause}")))
            }
            _ => title.extend([words(": "), code(cause)]),
        }
        Item::new(mark, title)
    };
    places.into_iter().map(item).collect()
}

fn some_of(names: &[String]) -> Vec<Span> {
    let mut spans = Vec::new();
    for name in names.iter().take(MOST_NAMED) {
        spans.extend((!spans.is_empty()).then(|| words(", ")));
        spans.push(code(name));
    }
    spans.extend(
        (names.len() > MOST_NAMED)
            .then(|| words(format!(" and {} more", names.len() - MOST_NAMED))),
    );
    spans
}

fn problem(problem: &Diagnostic) -> Item {
    let mark = if problem.severity() == Severity::Error {
        Mark::Removed
    } else {
        Mark::Changed
    };
    let mut title = vec![words(problem.severity().word())];
    title.extend(problem.location().into_iter().flat_map(|place| {
        [
            words(" at "),
            code(place.to_string().trim_start_matches("./")),
        ]
    }));
    let help = problem
        .help()
        .map(|help| format!(" ({help})"))
        .unwrap_or_default();
    title.extend([words(": "), code(problem.headline() + &help)]);
    if let Some(units) = problem.where_built() {
        title.extend([words(", "), code(units)]);
    }
    Item::new(mark, title)
}

fn version_move(moved: &VersionMove) -> Item {
    let short = |version: &str| match version.find("sha256:") {
        Some(start) => version
            .get(..start + DIGEST_LENGTH)
            .unwrap_or(version)
            .to_owned(),
        None => version.to_owned(),
    };
    let mut title = match moved.before.starts_with(&moved.name) {
        true => Vec::new(),
        false => vec![code(&moved.name), words(": ")],
    };
    title.extend([
        code(short(&moved.before)),
        words(" -> "),
        code(short(&moved.after)),
        words(", in "),
    ]);
    title.extend(some_of(&moved.users));
    Item::new(Mark::Context, title)
}
