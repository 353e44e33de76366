//! What a run has built, passed over and left unchecked.

use serde_json::{Value, json};

use super::wording::counted;
use crate::pipeline::Coverage;
use crate::validate::Shortfalls;

/// Up to four sentences. There are none for inputs that were all plain manifests.
pub fn sentences(coverage: &Coverage) -> Vec<String> {
    let built = listed(&[
        (coverage.kustomizations, "kustomization", ""),
        (coverage.charts, "chart", ""),
        (coverage.apps, "App", ""),
        (coverage.followed, "Flux or Argo CD unit", ""),
    ]);
    let passed_over = listed(&[
        (coverage.other_files, "file", " with no manifest"),
        (coverage.ignored, "ignored path", ""),
    ]);
    let unread = [
        (coverage.failed, "input", " that failed"),
        (
            coverage.unexpanded,
            "unit",
            " that could not be expanded in full",
        ),
        (coverage.unlisted, "manifest", " that nothing lists"),
        (
            coverage.perhaps_unlisted,
            "manifest",
            " beside a kustomization that was not read in full",
        ),
        (
            coverage.beyond_build,
            "path",
            " below that the build does not use",
        ),
        (coverage.templates, "template", ""),
        (
            coverage.unused_components,
            "Component",
            " that nothing uses",
        ),
    ];
    if built.is_none() && passed_over.is_none() && listed(&unread).is_none() {
        return Vec::new();
    }
    let read = listed(&[(coverage.loose_files, "loose manifest file", "")]);
    let parts = [
        ("Built", built),
        ("Read", read),
        ("Passed over", passed_over),
        ("Left out", listed(&unread)),
    ];
    let sentence = |(verb, list): (&str, Option<String>)| Some(format!("{verb} {}.", list?));
    parts.into_iter().filter_map(sentence).collect()
}

/// What was left out for the objects that were not checked in full, if there are any.
pub fn partly_checked(shortfalls: &Shortfalls) -> Option<String> {
    let reasons = listed(&[
        (shortfalls.without_schema, "object", " with no schema"),
        (shortfalls.encrypted, "encrypted object", ""),
        (
            shortfalls.undecided,
            "object",
            " with an undecided rule or policy",
        ),
        (
            shortfalls.seen_by_webhooks,
            "object",
            " that a webhook or a mutating policy would see",
        ),
        (
            shortfalls.lacking_facts,
            "object",
            " that the dump says too little about",
        ),
    ])?;
    Some(format!("Only partly checked {reasons}."))
}

/// Each row is a count, a noun and what follows the noun. Rows with nothing to count are left out.
pub(super) fn listed(rows: &[(usize, &str, &str)]) -> Option<String> {
    let counted_rows = rows.iter().filter(|(count, ..)| *count > 0);
    let mut phrases: Vec<String> = counted_rows
        .map(|(count, noun, rest)| counted(*count, noun) + rest)
        .collect();
    let last = phrases.pop()?;
    if phrases.is_empty() {
        return Some(last);
    }
    Some(format!("{} and {last}", phrases.join(", ")))
}

pub fn json(coverage: &Coverage, objects: usize) -> Value {
    json!({
        "objects": objects,
        "built": {"kustomizations": coverage.kustomizations, "charts": coverage.charts, "apps": coverage.apps},
        "followed": coverage.followed,
        "looseFiles": coverage.loose_files,
        "passedOver": {"otherFiles": coverage.other_files, "ignored": coverage.ignored},
        "unchecked": {
            "failed": coverage.failed,
            "unexpanded": coverage.unexpanded,
            "unlisted": coverage.unlisted + coverage.perhaps_unlisted + coverage.beyond_build,
            "templates": coverage.templates,
            "unusedComponents": coverage.unused_components,
            "objectsWithoutSchema": coverage.shortfalls.without_schema,
            "encryptedObjects": coverage.shortfalls.encrypted,
            "objectsWithUndecidedExpressions": coverage.shortfalls.undecided,
            "objectsSeenByWebhooks": coverage.shortfalls.seen_by_webhooks,
            "objectsLackingFacts": coverage.shortfalls.lacking_facts,
        },
    })
}
