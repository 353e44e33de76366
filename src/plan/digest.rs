//! A digest of a plan's effects alone. Approvals are stored, so what goes into it never changes under one tag.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Action;
use crate::drift::{Entry, wanted_content};
use crate::hex;
use crate::object::ValueExt;
use crate::schema::Resource;

const TAG: &str = "dryrig/plan-effects/v1";
const PREFIX: &str = "sha256:";

/// Leaves out the order of steps and of keys, `resourceVersion`, status, managers, gates and unchanged fields.
pub fn of<'e>(steps: impl Iterator<Item = (Action, &'e Entry<'e>)>) -> String {
    let mut effects: Vec<String> = steps
        .map(|(action, entry)| canonical(effect(action, entry)))
        .collect();
    effects.sort();
    let hash = Sha256::digest(format!("{TAG}\n{}", effects.join("\n")));
    format!("{PREFIX}{}", hex::encode(&hash))
}

fn effect(action: Action, entry: &Entry<'_>) -> Value {
    let identity = &entry.identity;
    // A recreated object, or its namesake in another cluster, is another target.
    let uid = entry.live.map(|live| live.body().at("metadata.uid"));
    let change = |change: &crate::drift::Change| {
        let side = |value: &Option<Value>| Value::from_iter(value.clone());
        canonical(json!([
            change.path.to_string(),
            side(&change.live),
            side(&change.desired)
        ]))
    };
    let mut changes: Vec<String> = entry.changes.iter().map(change).collect();
    changes.sort();
    let created = entry
        .desired
        .filter(|_| matches!(action, Action::Create | Action::Replace));
    let content = created.map(|object| wanted_content(object, Resource::schemaless()));
    json!([
        action.word(),
        identity.group,
        identity.kind,
        identity.namespace,
        identity.name,
        uid,
        changes,
        content
    ])
}

fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

/// A digest as `plan` prints it; a mistyped one must not pass for a stale approval.
pub fn parse_digest(text: &str) -> Result<String, String> {
    let is_whole = text
        .strip_prefix(PREFIX)
        .is_some_and(|hex| hex.len() == 64 && hex.bytes().all(|b| b.is_ascii_hexdigit()));
    if is_whole {
        Ok(text.to_lowercase())
    } else {
        Err("expected `sha256:` and 64 hex digits, as `dryrig plan` prints them".into())
    }
}
