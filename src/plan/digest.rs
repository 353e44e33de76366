//! A digest of a plan's effects alone. Approvals are stored, so what goes into it never changes under one tag.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::steps::{Action, Step};
use crate::drift::{Drift, Entry, wanted_content};
use crate::hex;
use crate::merge::Change;

use crate::schema::Release;

const TAG: &str = "dryrig/plan-effects/v1";
const PREFIX: &str = "sha256:";

/// Leaves out the order of steps and of keys, `resourceVersion`, status, managers, gates and unchanged fields.
pub fn of(steps: &[Step], drift: &Drift<'_>) -> String {
    let mut effects = Vec::new();
    for step in steps {
        effects.push(effect_text(
            step.action,
            &drift.entries[step.entry],
            drift.cluster.release(),
        ));
    }
    effects.sort();
    let hash = Sha256::digest(format!("{TAG}\n{}", effects.join("\n")));
    format!("{PREFIX}{}", hex::encode(&hash))
}

fn effect_text(action: Action, entry: &Entry<'_>, release: &Release) -> String {
    let identity = &entry.identity;
    // A recreated object, or its namesake in another cluster, is another target.
    let uid = entry
        .live
        .map(|live| live.view().at("metadata.uid").value());
    let mut changes: Vec<String> = entry.changes.iter().map(change_text).collect();
    changes.sort();
    let created = match (action, entry.desired) {
        (Action::Create | Action::Replace, Some(desired)) => {
            Some(wanted_content(desired, release.schemaless()))
        }
        _ => None,
    };
    canonical(json!([
        action.word(),
        identity.group,
        identity.kind,
        identity.namespace,
        identity.name,
        uid,
        changes,
        created
    ]))
}

/// Each side is a list of no value or one, so that an absent field differs from a null.
fn change_text(change: &Change) -> String {
    canonical(json!([
        change.path.to_string(),
        change.live.as_slice(),
        change.desired.as_slice()
    ]))
}

fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

/// A digest as `plan` prints it; a mistyped one must not pass for a stale approval.
#[cfg(feature = "cli")]
pub fn parse_digest(text: &str) -> Result<String, String> {
    let digits = text.strip_prefix(PREFIX).unwrap_or_default();
    if digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(text.to_lowercase())
    } else {
        Err("expected `sha256:` and 64 hex digits, as `dryrig plan` prints them".into())
    }
}
