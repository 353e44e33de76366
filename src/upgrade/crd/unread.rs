//! Old servers dropped unknown fields unread, and today's kubectl fails on them.

use serde_json::Value;

use crate::object::Map;
use crate::path::FieldPath;
use crate::schema::Shape;
use crate::upgrade::codes;
use crate::upgrade::edit::maps_in;
use crate::upgrade::notes::Notes;

pub const SCHEMA: &str = "openAPIV3Schema";

pub fn note_unread(at: FieldPath, notes: &mut Notes) {
    let message = "removed: the server never read this field, and current kubectl fails on it";
    notes.note(codes::UNREAD_FIELD_REMOVED, at, message);
}

/// Removes the fields of a map that are not among `known`.
pub fn drop_all_but(map: &mut Map, known: &[&str], at: &FieldPath, notes: &mut Notes) {
    for key in map.keys().filter(|key| !known.contains(&key.as_str())) {
        note_unread(at.key(key), notes);
    }
    map.retain(|key, _| known.contains(&key.as_str()));
}

/// Removes the fields that `shape` lacks, at any depth. Schemas have rules of their own.
pub fn drop_unread(map: &mut Map, shape: &Shape, at: &FieldPath, notes: &mut Notes) {
    let Some(object) = shape.object() else { return };
    map.retain(|key, value| {
        let Some(shape) = object.child(key) else {
            note_unread(at.key(key), notes);
            return false;
        };
        if key != SCHEMA && key != "managedFields" {
            drop_unread_below(value, shape, &at.key(key), notes);
        }
        true
    });
}

pub fn drop_unread_below(value: &mut Value, shape: &Shape, at: &FieldPath, notes: &mut Notes) {
    match value {
        Value::Object(map) => drop_unread(map, shape, at, notes),
        list => {
            for (index, item) in maps_in(Some(list)) {
                drop_unread(item, shape.item(), &at.index(index), notes);
            }
        }
    }
}
