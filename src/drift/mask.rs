//! Hides a Secret's values, keeping only which of them differ.

use serde_json::Value;

use super::Entry;
use crate::path::{FieldPath, Segment};

/// Not valid base64, so the server refuses a masked patch instead of storing the mask.
const SAME: &str = "***";
const LIVE: &str = "*** (live)";
const DESIRED: &str = "*** (desired)";

/// Deployers keep copies of what they sent in annotations with such words in their keys.
const COPY_WORDS: [&str; 3] = ["applied", "original", "snapshot"];

fn is_copy(annotation: &str) -> bool {
    COPY_WORDS.iter().any(|word| annotation.contains(word))
}

/// Whether this field of a Secret may be shown.
pub fn is_public(path: &[Segment]) -> bool {
    match path.iter().map(Segment::as_key).collect::<Vec<_>>()[..] {
        [Some("metadata"), Some("annotations"), Some(key), ..] => !is_copy(key),
        [
            Some("metadata" | "apiVersion" | "kind" | "type" | "immutable"),
            ..,
        ] => true,
        _ => false,
    }
}

pub fn mask_secret(entry: &mut Entry<'_>) {
    if entry.identity.kind != "Secret" || !entry.identity.group.is_empty() {
        return;
    }
    // A change to all of the annotations at once would show a copy that is among them.
    let holds_copies =
        |path: &FieldPath| FieldPath::of("metadata.annotations").below(path).is_some();
    for change in entry
        .changes
        .iter_mut()
        .filter(|it| holds_copies(&it.path) || !is_public(it.path.segments()))
    {
        change
            .live
            .iter_mut()
            .for_each(|value| *value = LIVE.into());
        change
            .desired
            .iter_mut()
            .for_each(|value| *value = DESIRED.into());
    }
    if let Some(prediction) = &mut entry.prediction {
        let (live, predicted) = (prediction.live.clone(), prediction.predicted.clone());
        hide(&mut prediction.live, &predicted, LIVE, &mut Vec::new());
        hide(&mut prediction.predicted, &live, DESIRED, &mut Vec::new());
        prediction.wanted = Value::Null;
    }
}

fn hide(value: &mut Value, other: &Value, mask: &str, path: &mut Vec<Segment>) {
    if let Value::Object(map) = value {
        for (key, child) in map {
            path.push(Segment::Key(key.clone()));
            hide(child, &other[key], mask, path);
            path.pop();
        }
    } else if !is_public(path) {
        *value = if value == other { SAME } else { mask }.into();
    }
}
