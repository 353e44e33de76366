//! The sentences of a drift report about what a dump or a controller has kept from the comparison.

use std::collections::BTreeMap;

use serde_json::Value;

use super::counted;
use crate::drift::{Drift, State};
use crate::object::Object;

/// With more than this, a list ends in a count.
const MOST_NAMED: usize = 8;
/// Fewer missing objects than this are more likely new than left out of a dump.
const MANY_MISSING: usize = 10;

pub fn sentences(drift: &Drift<'_>) -> Vec<String> {
    let sentences = [
        undumped(drift),
        absent_kinds(drift),
        unmanaged_reach(drift),
        left_to_controllers(drift),
    ];
    sentences
        .into_iter()
        .flatten()
        .chain(left_fields(drift))
        .chain(guesses(drift))
        .collect()
}

/// Such as `Secret 12, Ingress 3`, with the most frequent first.
fn tally<'t>(names: impl Iterator<Item = &'t str>) -> Option<(usize, String)> {
    let mut counts: Vec<(&str, usize)> = counts(names).into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let mut named: Vec<String> = counts
        .iter()
        .take(MOST_NAMED)
        .map(|(name, count)| format!("{name} {count}"))
        .collect();
    if counts.len() > MOST_NAMED {
        named.push(format!("and {} more", counts.len() - MOST_NAMED));
    }
    let total = counts.iter().map(|(_, count)| count).sum();
    (total > 0).then(|| (total, named.join(", ")))
}

fn counts<'t>(names: impl Iterator<Item = &'t str>) -> BTreeMap<&'t str, usize> {
    let mut counts = BTreeMap::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    counts
}

fn undumped(drift: &Drift<'_>) -> Option<String> {
    let entries = drift.entries.iter().filter(|entry| entry.is_undumped);
    let (total, kinds) = tally(entries.map(|entry| entry.identity.kind.as_str()))?;
    Some(format!(
        "Unknown, since the dump does not list their kinds: {} ({kinds}). Take it again for these inputs, as someone who may list them, and for Secrets without --no-secrets.",
        counted(total, "object")
    ))
}

/// A dump that was taken by hand does not say what it has asked for.
fn absent_kinds(drift: &Drift<'_>) -> Option<String> {
    let live = drift.cluster.live();
    if live.is_empty() || drift.cluster.listing().is_some() {
        return None;
    }
    let missing = drift
        .entries
        .iter()
        .filter(|entry| entry.state == State::Missing);
    let mut kinds: Vec<&str> = missing.map(|entry| entry.identity.kind.as_str()).collect();
    if kinds.len() < MANY_MISSING {
        return None;
    }
    let dumped = counts(live.iter().map(Object::kind));
    kinds.retain(|kind| !dumped.contains_key(kind));
    let (total, kinds) = tally(kinds.into_iter()).filter(|(total, _)| *total >= MANY_MISSING)?;
    Some(format!(
        "Of the missing objects, {total} are of kinds that the dump has none of ({kinds}). If it has left those out, take one with `dryrig script dump`."
    ))
}

fn unmanaged_reach(drift: &Drift<'_>) -> Option<String> {
    let listing = drift
        .cluster
        .listing()
        .filter(|_| drift.unmanaged_checked)?;
    if !listing.is_of_all_kinds {
        return Some("Unmanaged objects were looked for only in what these inputs need; `dryrig script dump --all` saves the whole cluster.".into());
    }
    let kinds = listing.refused_kinds();
    (!kinds.is_empty()).then(|| format!("Unmanaged objects may be missed among the kinds that the dump does not list in full: {}.", kinds.join(", ")))
}

fn managers_left_to<'d>(drift: &'d Drift<'_>) -> impl Iterator<Item = &'d str> {
    drift
        .entries
        .iter()
        .flat_map(|entry| &entry.left)
        .map(|field| field.manager.as_str())
}

fn left_to_controllers(drift: &Drift<'_>) -> Option<String> {
    let (total, managers) = tally(managers_left_to(drift))?;
    let ending = if drift.lists_left_fields {
        ":"
    } else {
        "; --show-controller-fields lists them."
    };
    Some(format!(
        "Left to controllers: {} ({managers}){ending}",
        counted(total, "field")
    ))
}

fn left_fields<'d>(drift: &'d Drift<'_>) -> impl Iterator<Item = String> + 'd {
    let entries = drift.entries.iter().filter(|_| drift.lists_left_fields);
    entries.flat_map(|entry| {
        entry
            .left
            .iter()
            .map(|field| format!("  {}: {} ({})", entry.identity, field.path, field.manager))
    })
}

fn guesses(drift: &Drift<'_>) -> Option<String> {
    let places = drift.entries.iter().flat_map(|entry| {
        entry
            .guesses
            .iter()
            .map(|path| format!("{path} of {}", entry.identity))
    });
    let mut places: Vec<String> = places.collect();
    let beyond = places.len().saturating_sub(MOST_NAMED);
    places.truncate(MOST_NAMED);
    places.extend((beyond > 0).then(|| format!("and {beyond} more")));
    (!places.is_empty()).then(|| format!(
        "Taken for a controller's rewriting, although an edit or a change of the manifest could look the same: {}.",
        places.join(", ")
    ))
}

/// The number of fields that were left to each controller.
pub fn left_json(drift: &Drift<'_>) -> Value {
    counts(managers_left_to(drift)).into_iter().collect()
}
