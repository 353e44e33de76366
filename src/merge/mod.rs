//! The ways in which Kubernetes merges one value into another, and the patches that lead from one to another.

mod apply;
mod changes;
mod create;
mod fields;
#[cfg(feature = "cli")]
mod handover;
mod pairing;
mod spelling;
mod strategic;

use serde_json::Value;

pub use apply::{Ownership, apply};
pub use changes::{Change, ChangeKind, compare_values};
pub use create::{create_json_patch, create_merge_patch, create_strategic_patch};
pub use fields::{FieldSet, Layout, item_key};
#[cfg(feature = "cli")]
pub use handover::{can_apply, extract};
pub use pairing::paired;
pub use spelling::{Respelling, keep_spelling};
pub use strategic::strategic_merge;

/// Applies an RFC 7386 merge patch. Unlike `json_patch::merge`, it keeps the order of the remaining keys.
pub fn merge_patch(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else {
        target.clone_from(patch);
        return;
    };
    if !target.is_object() {
        *target = Value::Object(serde_json::Map::new());
    }
    let Value::Object(map) = target else { return };
    let mut nulled = foldhash::HashSet::default();
    for (key, change) in changes {
        if change.is_null() {
            nulled.insert(key.as_str());
        } else {
            merge_patch(map.entry(key).or_insert(Value::Null), change);
        }
    }
    crate::object::remove_keys(map, &nulled);
}
