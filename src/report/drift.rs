//! A drift result as text, as Markdown and as the JSON report.

use std::collections::BTreeSet;

use anstyle::Style;
use serde_json::{Value, json};

use super::changes::{Mark, Page};
#[cfg(feature = "cli")]
use super::outline::{Item, Outline, Section, words};
use super::{counted, coverage, operators, unchecked};
use crate::drift::{Drift, Entry, Evidence, LeftField, State};
use crate::ecosystem::managers;
use crate::merge::{self, Change, ChangeKind};
use crate::object::{Object, ValueExt};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PatchType {
    /// RFC 7386.
    #[default]
    Merge,
    /// RFC 6902.
    Json,
    /// Custom resources accept none, and get a merge patch instead.
    Strategic,
}

/// The order in which the summary counts them.
const STATES: [State; 6] = [
    State::Changed,
    State::Missing,
    State::Extra,
    State::Unmanaged,
    State::Unknown,
    State::InSync,
];

fn shown<'d, 'o>(drift: &'d Drift<'o>) -> impl Iterator<Item = &'d Entry<'o>> {
    drift
        .entries
        .iter()
        .filter(|entry| entry.state != State::InSync && !entry.is_undumped)
}

fn mark_of(state: State) -> Mark {
    match state {
        State::Changed => Mark::Changed,
        State::Missing => Mark::Added,
        State::Extra | State::Unmanaged => Mark::Removed,
        State::Unknown => Mark::Doubtful,
        State::InSync => Mark::Context,
    }
}

fn verdict(entry: &Entry<'_>) -> &'static str {
    match entry.state {
        State::Changed if entry.needs_replace() => "changed, and needs a replace",
        State::Changed => "changed",
        State::Missing => "missing from the cluster",
        State::Extra => "extra: live, but no longer wanted",
        State::Unmanaged => "unmanaged: live, and not in the input",
        State::Unknown => "unknown",
        State::InSync => "in sync",
    }
}

fn summary(drift: &Drift<'_>) -> String {
    let mut counts = Vec::new();
    for state in STATES {
        let count = drift
            .entries
            .iter()
            .filter(|entry| entry.state == state)
            .count();
        if count > 0 {
            counts.push(format!("{count} {}", state.word().replace('-', " ")));
        }
    }
    let verdict = if shown(drift).any(|entry| entry.state != State::Unknown) {
        "Drift"
    } else if drift.found() {
        "Possible drift"
    } else {
        "No drift"
    };
    let mut summary = format!("{verdict}: {}", counts.join(", "));
    let replaces = drift
        .entries
        .iter()
        .filter(|entry| entry.needs_replace())
        .count();
    if replaces > 0 {
        summary += &format!("; {replaces} to replace");
    }
    summary
}

/// What this comparison did not look at.
fn caveats(drift: &Drift<'_>) -> Vec<String> {
    let mut caveats = Vec::from_iter(unchecked_removals(drift));
    caveats.extend(left_out(drift));
    let is_exempt = |entry: &&Entry<'_>| {
        entry.state == State::InSync && entry.live.is_some() && !entry.was_compared()
    };
    let exempt = drift.entries.iter().filter(is_exempt).count();
    if exempt > 0 {
        caveats.push(format!(
            "Not compared, as a Flux marker or an ignore rule asks: {}.",
            counted(exempt, "object")
        ));
    }
    // Any other state has a section of its own, with a note.
    for entry in &drift.entries {
        if entry.state == State::InSync && entry.is_encrypted() && entry.was_compared() {
            caveats.push(format!(
                "Compared by its keys and clear-text values alone, since SOPS has encrypted it: {}.",
                entry.identity
            ));
        }
    }
    caveats.extend(unchecked::sentences(drift));
    caveats
}

/// What `--follow` could not supply.
pub(super) fn left_out(drift: &Drift<'_>) -> Option<String> {
    let list = coverage::listed(&[
        (drift.unexpanded, "unit", " that could not be expanded"),
        (
            drift.unsure,
            "object",
            " with an unknown variable or a stand-in",
        ),
    ])?;
    Some(format!("Not compared: {list}."))
}

/// Says on how many objects a removed field would have gone unnoticed, and what would help.
pub(super) fn unchecked_removals(drift: &Drift<'_>) -> Option<String> {
    let without_evidence = drift
        .entries
        .iter()
        .filter(|entry| entry.evidence == Some(Evidence::None));
    let blind: Vec<&Object> = without_evidence
        .filter_map(|entry| entry.live)
        .filter(|live| !is_bare(&live.opened()))
        .collect();
    if blind.is_empty() {
        return None;
    }
    let names: BTreeSet<&str> = blind
        .iter()
        .flat_map(|live| managers::writers(live))
        .collect();
    let mut dumped = drift.entries.iter().filter_map(|entry| entry.live);
    let remedy = if !names.is_empty() {
        format!(
            "say with --field-manager which manager deploys them ({})",
            Vec::from_iter(names).join(", ")
        )
    } else if dumped.any(managers::are_recorded) {
        "the server has no record of who wrote them, so give --previous".to_owned()
    } else {
        "dump with --show-managed-fields, or give --previous".to_owned()
    };
    Some(format!(
        "Removed fields were not checked on {}: {remedy}.",
        counted(blind.len(), "object")
    ))
}

/// An object that has nothing but its name has no field to remove, and the server records no manager for it.
fn is_bare(live: &Object) -> bool {
    let has_content = live.body().entries().any(|(key, value)| {
        !matches!(key.as_str(), "apiVersion" | "kind" | "metadata" | "status") && !value.is_zero()
    });
    let metadata = &live.body()["metadata"];
    !has_content
        && ["labels", "annotations", "finalizers", "ownerReferences"]
            .iter()
            .all(|key| metadata[key].is_zero())
}

pub fn text(drift: &Drift<'_>, colour: bool) -> String {
    let mut page = Page::new(colour);
    for entry in shown(drift) {
        page.heading(
            mark_of(entry.state),
            &format!("{}: {}", entry.identity, verdict(entry)),
        );
        page.changes(&entry.changes);
        for note in &entry.notes {
            page.note(note);
        }
        page.line(Style::new(), "");
    }
    operators::add_to(&mut page, drift);
    for caveat in caveats(drift) {
        page.line(Mark::Context.style(), &caveat);
    }
    page.line(Style::new().bold(), &summary(drift));
    page.into_text()
}

#[cfg(feature = "cli")]
pub fn outline(drift: &Drift<'_>) -> Outline {
    let item = |entry: &Entry<'_>| {
        let item = Item::about(
            mark_of(entry.state),
            &entry.identity,
            [words(format!(": {}", verdict(entry)))],
        );
        item.showing(&entry.changes, &entry.notes)
    };
    let remarks = [operators::sentences(drift), caveats(drift)];
    Outline {
        title: vec![words(summary(drift))],
        sections: vec![Section::untitled(
            shown(drift).map(item).collect(),
            &remarks,
        )],
        footer: Vec::new(),
    }
}

pub fn json(drift: &Drift<'_>, patch_type: PatchType) -> Value {
    let objects: Vec<Value> = drift
        .entries
        .iter()
        .map(|entry| entry_json(drift, entry, patch_type))
        .collect();
    let mut report =
        json!({"version": 1, "drift": drift.found(), "extrasChecked": drift.extras_checked});
    report["objects"] = objects.into();
    if left_out(drift).is_some() {
        report["notCompared"] = json!({"units": drift.unexpanded, "objects": drift.unsure});
    }
    if drift.unmanaged_checked {
        report["unmanagedChecked"] = true.into();
    }
    if drift.entries.iter().any(|entry| !entry.left.is_empty()) {
        report["leftToControllers"] = unchecked::left_json(drift);
    }
    report["operatorProblems"] = operators::json(drift);
    report
}

fn entry_json(drift: &Drift<'_>, entry: &Entry<'_>, patch_type: PatchType) -> Value {
    let mut object = identity_json(entry);
    object["state"] = entry.state.word().into();
    if let Some(evidence) = entry.evidence {
        object["evidence"] = evidence.word().into();
    }
    object["replace"] = entry.needs_replace().into();
    object["changes"] = entry.changes.iter().map(change_json).collect();
    if let Some(patch) = patch_of(drift, entry, patch_type) {
        object["patchType"] = patch.kubectl_type.into();
        object["patch"] = patch.body;
    }
    if drift.lists_left_fields {
        let field_json =
            |field: &LeftField| json!({"path": field.path.to_string(), "manager": field.manager});
        object["controllerFields"] = entry.left.iter().map(field_json).collect();
    }
    if !entry.guesses.is_empty() {
        object["takenForRewrites"] = entry.guesses.iter().map(ToString::to_string).collect();
    }
    if !entry.notes.is_empty() {
        object["notes"] = entry.notes.clone().into();
    }
    object
}

pub(super) fn identity_json(entry: &Entry<'_>) -> Value {
    let identity = &entry.identity;
    let mut object = json!({"apiVersion": entry.api_version, "kind": identity.kind});
    if let Some(namespace) = &identity.namespace {
        object["namespace"] = namespace.as_str().into();
    }
    object["name"] = identity.name.as_str().into();
    if entry.is_encrypted() {
        object["encrypted"] = true.into();
    }
    object
}

pub(super) fn change_json(change: &Change) -> Value {
    let mut object = json!({"path": change.path.to_string()});
    if let Some(live) = &change.live {
        object["live"] = live.clone();
    }
    if let Some(desired) = &change.desired {
        object["desired"] = desired.clone();
    }
    if let Some(manager) = &change.manager {
        object["manager"] = manager.as_str().into();
    }
    if change.kind == ChangeKind::Order {
        object["reordered"] = true.into();
    }
    if change.immutable {
        object["immutable"] = true.into();
    }
    object
}

/// A patch that holds only while the object is as dumped.
struct GuardedPatch {
    /// Its name for `kubectl patch --type`.
    kubectl_type: &'static str,
    body: Value,
}

fn patch_of(drift: &Drift<'_>, entry: &Entry<'_>, wanted: PatchType) -> Option<GuardedPatch> {
    // A patch for an encrypted object would store placeholders, or repeat the plaintext of a list.
    if entry.state != State::Changed || entry.has_encrypted_side() {
        return None;
    }
    let prediction = entry.prediction.as_ref()?;
    let from = &prediction.live().value();
    let to = &prediction.predicted().value();
    if wanted == PatchType::Json {
        let mut operations = merge::create_json_patch(from, to);
        if let Some(version) = entry.resource_version() {
            operations.insert(
                0,
                json!({"op": "test", "path": "/metadata/resourceVersion", "value": version}),
            );
        }
        return Some(GuardedPatch {
            kubectl_type: "json",
            body: operations.into(),
        });
    }
    let resource = drift.resource_of(entry);
    let mut patch = if wanted == PatchType::Strategic && resource.is_builtin() {
        GuardedPatch {
            kubectl_type: "strategic",
            body: merge::create_strategic_patch(from, to, resource.shape),
        }
    } else {
        GuardedPatch {
            kubectl_type: "merge",
            body: merge::create_merge_patch(from, to),
        }
    };
    if let Some(version) = entry.resource_version() {
        patch
            .body
            .map_at("metadata")?
            .insert("resourceVersion".into(), version.into());
    }
    Some(patch)
}
