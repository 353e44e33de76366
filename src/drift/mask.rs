//! Hides a Secret's values, keeping only which of them differ.

use std::borrow::Cow;

use foldhash::HashSet;
use rayon::prelude::*;
use serde_json::Value;

use super::encrypted_mask;
use super::verdict::{Drift, Entry};
use crate::data::Data;
use crate::diagnostic::secrecy::{self, FieldView, HIDDEN, Markers, Zone};
use crate::ecosystem::secret_texts::SecretTexts;
use crate::merge::{self, Change};
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};

/// Below this many, starting threads costs more than it saves.
const PARALLEL_ENTRIES: usize = 64;
/// No mask is valid base64, so the server refuses a masked patch instead of storing the mask.
const LIVE: &str = "*** (live)";
const DESIRED: &str = "*** (desired)";
/// Anywhere but in a Secret's `data` a mask could be stored, so such a patch also sets this label to an invalid value.
const MASKED_LABEL: &str = "dryrig/masked";

/// One side of a comparison.
struct SideMarkers {
    /// Stands for a value that the other side does not share.
    differing: &'static str,
}

impl Markers for SideMarkers {
    fn for_value(&self, value: &Value, counterpart: &Value) -> Value {
        if value == counterpart {
            HIDDEN.into()
        } else {
            self.differing.into()
        }
    }

    fn for_key(&self, _key: &str, number: usize, counterpart: &Value) -> Option<String> {
        // A key that both sides have is no slip, and a patch needs it.
        counterpart.is_null().then(|| format!("{HIDDEN}{number}"))
    }
}

/// Hides the values of Secrets, and those that SOPS has encrypted, from every view of this result.
pub fn mask_secrets(drift: &mut Drift<'_>) {
    let mask = |entry: &mut Entry<'_>| {
        if let Some(manifest) = entry.desired
            && entry.is_encrypted()
        {
            encrypted_mask::mask_changes(&mut entry.changes, manifest);
        }
        mask_secret(entry);
    };
    if drift.entries.len() < PARALLEL_ENTRIES {
        drift.entries.iter_mut().for_each(mask);
    } else {
        drift.entries.par_iter_mut().for_each(mask);
    }
}

/// Hides the fields that hold a value from a Secret. The live side may hold its last value, so it is hidden whole.
pub fn mask_texts(drift: &mut Drift<'_>, texts: &SecretTexts) {
    if texts.is_empty() {
        return;
    }
    for entry in &mut drift.entries {
        if ![entry.desired, entry.live]
            .into_iter()
            .flatten()
            .any(|object| texts.are_in(&object.view().value()))
        {
            continue;
        }
        texts.hide_in_name(&mut entry.identity.name);
        // A patch would repeat the values.
        entry.prediction = None;
        for change in &mut entry.changes {
            hide_in_path(&mut change.path, texts);
            if change
                .live
                .iter()
                .chain(&change.desired)
                .any(|side| texts.are_in(side))
            {
                change.live = change.live.take().map(|_| LIVE.into());
                change.desired = change.desired.take().map(|_| DESIRED.into());
            }
        }
    }
}

pub fn hide_in_path(path: &mut FieldPath, texts: &SecretTexts) {
    let mut segments = path.segments().to_vec();
    for segment in &mut segments {
        if let Segment::Key(name) | Segment::Item { label: name, .. } = segment {
            texts.hide_in_name(name);
        }
    }
    *path = segments.into_iter().collect();
}

/// The same for the changes between two manifests, with a mask for each of them.
#[cfg(feature = "cli")]
pub fn mask_between(changes: &mut [Change], old: &Object, new: &Object, masks: [&str; 2]) {
    if !holds_secrets(old) && !holds_secrets(new) {
        return;
    }
    let (old, new) = (&*old.opened(), &*new.opened());
    let slipped_keys = &slipped_keys(Some(old)) | &slipped_keys(Some(new));
    for change in changes {
        mask_change(change, [old, new].into_iter(), &slipped_keys, masks);
        change.path = without_keys(&change.path, &slipped_keys);
    }
}

fn without_keys(path: &FieldPath, keys: &HashSet<&str>) -> FieldPath {
    let shown = |segment: &Segment| match segment.as_key() {
        Some(key) if keys.contains(key) => Segment::Key(HIDDEN.to_owned()),
        _ => segment.clone(),
    };
    path.segments().iter().map(shown).collect()
}

fn mask_secret(entry: &mut Entry<'_>) {
    let sides = [entry.live, entry.desired];
    if !sides.into_iter().flatten().any(holds_secrets) {
        return;
    }
    mask_names(entry);
    if entry.changes.is_empty() && entry.prediction.is_none() {
        return;
    }
    let [live, desired] = sides.map(|side| side.map(Object::opened));
    let objects = || [&live, &desired].into_iter().flatten().map(Cow::as_ref);
    let slipped_keys = slipped_keys(desired.as_deref());
    for change in &mut entry.changes {
        let written = change.path.to_string();
        mask_change(change, objects(), &slipped_keys, [LIVE, DESIRED]);
        let shown = change.path.to_string();
        if shown != written {
            for note in &mut entry.notes {
                *note = note.replace(&format!("`{written}`"), &format!("`{shown}`"));
            }
        }
    }
    if let Some(prediction) = &mut entry.prediction {
        let form = prediction.live.form();
        let live = prediction.live().value().into_owned();
        let mut predicted = prediction.predicted().value().into_owned();
        blank_keys(&mut predicted, &live, &slipped_keys);
        // The prediction may lack the kind, so the object itself says what it is.
        let zone = match objects().next() {
            Some(object) if !objects().any(Object::is_disguised_secret) => object.zone(),
            _ => Zone::Secret,
        };
        let live_markers = SideMarkers { differing: LIVE };
        let desired_markers = SideMarkers { differing: DESIRED };
        let mut shown_live = live.clone();
        let mut shown_predicted = predicted.clone();
        secrecy::conceal(&mut shown_live, &predicted, zone, &live_markers);
        secrecy::conceal(&mut shown_predicted, &live, zone, &desired_markers);
        if let Some(object) = entry.live
            && could_store_mask(&shown_live, &shown_predicted, object)
            && let Some(metadata) = shown_predicted.get_mut("metadata")
            && let Some(labels) = metadata.map_at("labels")
        {
            labels.insert(MASKED_LABEL.into(), HIDDEN.into());
        }
        prediction.live = Data::new(shown_live, form);
        prediction.predicted = Data::new(shown_predicted, form);
        prediction.wanted = Data::new(Value::Null, form);
    }
}

/// Whether the patch between two masked sides sets a mask, and none where the server is sure to refuse it.
fn could_store_mask(from: &Value, to: &Value, live: &Object) -> bool {
    let patch = merge::create_merge_patch(from, to);
    let is_refused = live.is("", "Secret") && holds_mask(&patch["data"]);
    holds_mask(&patch) && !is_refused
}

fn holds_mask(value: &Value) -> bool {
    match value {
        Value::String(text) => text == HIDDEN || text == DESIRED,
        Value::Array(items) => items.iter().any(holds_mask),
        Value::Object(map) => map.values().any(holds_mask),
        _ => false,
    }
}

/// A Secret deep inside an ordinary object does not count, since the server would store a mask in a patch for that.
fn holds_secrets(object: &Object) -> bool {
    let zone = object.zone();
    zone.is_guarded()
        || object.view().entries().any(|(key, value)| {
            Zone::may_name_data(key) && zone.of_field(key, value.value().as_ref()) == Zone::Data
        })
}

/// The keys that may not be shown as they were written. A prediction may have moved them, and given them a value.
fn slipped_keys(desired: Option<&Object>) -> HashSet<&str> {
    let mut keys = Vec::new();
    if let Some(object) = desired {
        secrecy::find_hidden_keys(object.body(), object.zone(), &mut keys);
    }
    keys.into_iter().collect()
}

/// Takes the values of the slipped keys away again, after which the rule hides those keys as it did in the manifest.
fn blank_keys(predicted: &mut Value, live: &Value, slipped_keys: &HashSet<&str>) {
    let Value::Object(map) = predicted else {
        return;
    };
    for (key, child) in map {
        if slipped_keys.contains(key.as_str()) && live[key].is_null() {
            *child = Value::Null;
        }
        blank_keys(child, &live[key], slipped_keys);
    }
}

/// Hides each part of what the object is called that a slip has joined other text to.
fn mask_names(entry: &mut Entry<'_>) {
    let identity = &mut entry.identity;
    let names = [
        &mut entry.api_version,
        &mut identity.kind,
        &mut identity.name,
    ];
    for name in names.into_iter().chain(&mut identity.namespace) {
        if Zone::Word.shows(&Value::from(name.as_str())) {
            continue;
        }
        for note in &mut entry.notes {
            *note = note.replace(name.as_str(), HIDDEN);
        }
        *name = HIDDEN.to_owned();
    }
}

/// A change is shown only as far as both the live and the desired object allow.
fn mask_change<'o>(
    change: &mut Change,
    objects: impl Iterator<Item = &'o Object>,
    slipped_keys: &HashSet<&str>,
    [older_mask, newer_mask]: [&str; 2],
) {
    let views: Vec<FieldView> = objects
        .map(|object| FieldView::of(object.body(), object.zone(), &change.path))
        .collect();
    let is_shown = |value: &Value| {
        views
            .iter()
            .all(|view| secrecy::shows_all(value, view.zone))
    };
    if !change.live.iter().chain(&change.desired).all(is_shown) {
        if let Some(live) = &mut change.live {
            *live = older_mask.into();
        }
        if let Some(desired) = &mut change.desired {
            *desired = newer_mask.into();
        }
    }
    // A key that the server has stored is no slip.
    if change.live.is_none() {
        change.path = without_keys(&change.path, slipped_keys);
    }
}
