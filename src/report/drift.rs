//! A drift result as text, as Markdown and as the JSON report.

use std::collections::BTreeSet;

use anstyle::Style;
use serde_json::{Value, json};

use super::changes::{Mark, Page};
use super::markdown;
use crate::drift::{Change, ChangeKind, Drift, Entry, Evidence, State};
use crate::merge;
use crate::object::ValueExt;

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

fn shown<'d, 'o>(drift: &'d Drift<'o>) -> impl Iterator<Item = &'d Entry<'o>> {
    drift
        .entries
        .iter()
        .filter(|entry| entry.state != State::InSync)
}

fn verdict(entry: &Entry<'_>) -> (Mark, &'static str) {
    match entry.state {
        State::Changed if entry.needs_replace() => (Mark::Changed, "changed, and needs a replace"),
        State::Changed => (Mark::Changed, "changed"),
        State::Missing => (Mark::Added, "missing from the cluster"),
        State::Extra => (Mark::Removed, "extra: live, but no longer wanted"),
        State::Unknown => (Mark::Doubtful, "unknown"),
        State::InSync => (Mark::Context, "in sync"),
    }
}

fn summary(drift: &Drift<'_>) -> String {
    let counted = [
        State::Changed,
        State::Missing,
        State::Extra,
        State::Unknown,
        State::InSync,
    ]
    .into_iter()
    .filter_map(|state| {
        let count = drift
            .entries
            .iter()
            .filter(|entry| entry.state == state)
            .count();
        (count > 0).then(|| format!("{count} {}", state.word().replace('-', " ")))
    });
    let counts = counted.collect::<Vec<_>>().join(", ");
    let is_certain = shown(drift).any(|entry| entry.state != State::Unknown);
    let verdict = if is_certain {
        "Drift"
    } else if drift.found() {
        "Possible drift"
    } else {
        "No drift"
    };
    match drift
        .entries
        .iter()
        .filter(|entry| entry.needs_replace())
        .count()
    {
        0 => format!("{verdict}: {counts}"),
        count => format!("{verdict}: {counts}; {count} to replace"),
    }
}

/// What this comparison could not see.
pub(super) fn caveat(drift: &Drift<'_>) -> Option<String> {
    let blind: Vec<&Entry<'_>> = drift
        .entries
        .iter()
        .filter(|entry| entry.evidence == Some(Evidence::None))
        .collect();
    let managers = blind
        .iter()
        .flat_map(|entry| entry.live)
        .flat_map(|live| live.body().at("metadata.managedFields").items());
    let managers: BTreeSet<&str> = managers
        .filter(|it| it["subresource"].is_null())
        .map(|it| it["manager"].text())
        .collect();
    let remedy = if managers.is_empty() {
        "dump with --show-managed-fields, or give --previous".to_owned()
    } else {
        format!(
            "say with --field-manager which manager deploys them ({})",
            Vec::from_iter(managers).join(", ")
        )
    };
    (!blind.is_empty()).then(|| {
        format!(
            "Removed fields were not checked on {}: {remedy}.",
            super::counted(blind.len(), "object")
        )
    })
}

pub fn text(drift: &Drift<'_>, colour: bool) -> String {
    let mut page = Page::new(colour);
    for entry in shown(drift) {
        let (mark, words) = verdict(entry);
        page.heading(mark, &format!("{}: {words}", entry.identity));
        page.changes(&entry.changes);
        entry.notes.iter().for_each(|note| page.note(note));
        page.line(Style::new(), "");
    }
    caveat(drift)
        .iter()
        .for_each(|caveat| page.line(Mark::Context.style(), caveat));
    page.line(Style::new().bold(), &summary(drift));
    page.into_text()
}

pub fn markdown(drift: &Drift<'_>) -> String {
    let section = |entry: &Entry<'_>| {
        let heading = format!(
            "#### {}: {}\n\n",
            markdown::code(&entry.identity.to_string()),
            verdict(entry).1
        );
        heading + &markdown::block(&entry.changes, &entry.notes)
    };
    let sections: String = shown(drift).map(section).collect();
    let page = format!(
        "### {}\n\n{sections}{}",
        summary(drift),
        markdown::block(&[], caveat(drift).as_slice())
    );
    page.trim_end().to_owned() + "\n"
}

pub fn json(drift: &Drift<'_>, patch_type: PatchType) -> Value {
    let object = |entry: &Entry<'_>| {
        let mut object = identity_json(entry);
        object["state"] = entry.state.word().into();
        if let Some(evidence) = entry.evidence {
            object["evidence"] = evidence.word().into();
        }
        object["replace"] = entry.needs_replace().into();
        object["changes"] = entry.changes.iter().map(change_json).collect();
        if let Some((name, patch)) = patch_of(drift, entry, patch_type) {
            object["patchType"] = name.into();
            object["patch"] = patch;
        }
        if !entry.notes.is_empty() {
            object["notes"] = entry.notes.clone().into();
        }
        object
    };
    let mut report =
        json!({"version": 1, "drift": drift.found(), "extrasChecked": drift.extras_checked});
    report["objects"] = drift.entries.iter().map(object).collect();
    report
}

pub(super) fn identity_json(entry: &Entry<'_>) -> Value {
    let identity = &entry.identity;
    let fields = [
        ("apiVersion", Some(&entry.api_version)),
        ("kind", Some(&identity.kind)),
        ("namespace", identity.namespace.as_ref()),
        ("name", Some(&identity.name)),
    ];
    fields
        .into_iter()
        .filter_map(|(key, text)| Some((key, text?.as_str())))
        .collect()
}

pub(super) fn change_json(change: &Change) -> Value {
    let fields = [
        ("path", Some(change.path.to_string().into())),
        ("live", change.live.clone()),
        ("desired", change.desired.clone()),
        ("manager", change.manager.clone().map(Value::from)),
        (
            "reordered",
            (change.kind == ChangeKind::Order).then_some(true.into()),
        ),
        ("immutable", change.immutable.then_some(true.into())),
    ];
    fields
        .into_iter()
        .filter_map(|(key, value): (_, Option<Value>)| Some((key, value?)))
        .collect()
}

/// The patch's name for `kubectl patch --type`, and the patch, which holds only while the object is as dumped.
fn patch_of(
    drift: &Drift<'_>,
    entry: &Entry<'_>,
    wanted: PatchType,
) -> Option<(&'static str, Value)> {
    let prediction = entry
        .prediction
        .as_ref()
        .filter(|_| entry.state == State::Changed)?;
    let (from, to, resource) = (
        &prediction.live,
        &prediction.predicted,
        drift.resource_of(entry),
    );
    let (name, mut patch) = match wanted {
        PatchType::Json => {
            let guard = entry
                .resource_version()
                .map(|version| json!({"op": "test", "path": "/metadata/resourceVersion", "value": version}));
            return Some((
                "json",
                guard
                    .into_iter()
                    .chain(merge::create_json_patch(from, to))
                    .collect(),
            ));
        }
        PatchType::Strategic if resource.is_builtin() => (
            "strategic",
            merge::create_strategic_patch(from, to, resource.shape),
        ),
        PatchType::Merge | PatchType::Strategic => ("merge", merge::create_merge_patch(from, to)),
    };
    if let Some(version) = entry.resource_version() {
        patch
            .map_at("metadata")?
            .insert("resourceVersion".into(), version.clone());
    }
    Some((name, patch))
}
