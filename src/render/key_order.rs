//! Orders the keys of a rendered object for the people who read it.

use serde_json::Value;

use crate::object::ValueExt;

/// k8s-openapi writes keys alphabetically, but people look for these first.
const LEADING_KEYS: [&str; 8] = [
    "apiVersion",
    "kind",
    "name",
    "namespace",
    "labels",
    "metadata",
    "image",
    "command",
];

/// Reorders every map in the value, at any depth.
pub fn put_leading_keys_first(value: &mut Value) {
    lead_with(value, &LEADING_KEYS);
    for item in value.items_mut() {
        put_leading_keys_first(item);
    }
    if let Some(map) = value.as_object_mut() {
        for child in map.values_mut() {
            put_leading_keys_first(child);
        }
    }
}

/// Moves those of these keys that a map has to its start.
pub fn lead_with(value: &mut Value, keys: &[&str]) {
    let Some(map) = value.as_object_mut() else {
        return;
    };
    for key in keys.iter().rev() {
        if let Some((key, value)) = map.shift_remove_entry(*key) {
            map.shift_insert(0, key, value);
        }
    }
}
