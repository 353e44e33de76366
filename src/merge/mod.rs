//! The ways in which Kubernetes merges one value into another, and the patches that lead from one to another.

mod apply;
mod create;
mod fields;
mod pairing;
mod strategic;

use serde_json::Value;

pub use apply::{Ownership, apply, can_apply};
pub use create::{create_json_patch, create_merge_patch, create_strategic_patch};
pub use fields::{FieldSet, Layout, extract, item_key};
pub use pairing::{item_names, paired};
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
    for (key, change) in changes {
        if change.is_null() {
            map.shift_remove(key);
        } else {
            merge_patch(map.entry(key).or_insert(Value::Null), change);
        }
    }
}
