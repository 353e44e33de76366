//! The fields of a default that its own schema would prune, which the server refuses in a CRD.

use serde_json::Value;

use super::keywords::{EMBEDDED, ENVELOPE, KEEP, field_schema};
use crate::diagnostic::Diagnostic;
use crate::object::ValueExt;
use crate::path::Trail;
use crate::schema::codes::UNKNOWN_FIELD;

/// An error for each field that the server would prune. `is_resource` spares `apiVersion`, `kind` and `metadata`.
pub fn undeclared_fields(value: &Value, schema: &Value, is_resource: bool) -> Vec<Diagnostic> {
    let spared = if is_resource {
        Spared::Envelope
    } else {
        Spared::Nothing
    };
    let mut found = Vec::new();
    find_undeclared(value, schema, spared, &Trail::Root, &mut found);
    found
}

/// Which undeclared fields a value may have because of where it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spared {
    Nothing,
    Envelope,
    /// It is an item of a list that keeps unknown fields.
    Everything,
}

fn find_undeclared(
    value: &Value,
    schema: &Value,
    spared: Spared,
    trail: &Trail<'_>,
    found: &mut Vec<Diagnostic>,
) {
    let keeps_unknown = spared == Spared::Everything || schema[KEEP] == true;
    let in_items = if keeps_unknown {
        Spared::Everything
    } else {
        Spared::Nothing
    };
    for (index, item) in value.items().iter().enumerate() {
        find_undeclared(item, &schema["items"], in_items, &trail.index(index), found);
    }

    let has_envelope = spared == Spared::Envelope || schema[EMBEDDED] == true;
    for (key, child) in value.entries() {
        if has_envelope && ENVELOPE.contains(&key.as_str()) {
            continue;
        }
        let trail = trail.key(key);
        let child_schema = field_schema(schema, key);
        if !child_schema.is_null() || schema["additionalProperties"].is_boolean() {
            find_undeclared(child, child_schema, Spared::Nothing, &trail, found);
        } else if !keeps_unknown {
            found.push(undeclared(key, schema).on_field(trail.path()));
        }
    }
}

fn undeclared(key: &str, schema: &Value) -> Diagnostic {
    let declared = schema["properties"].entries();
    Diagnostic::error(UNKNOWN_FIELD, "the schema does not declare this field")
        .suggesting(key, declared.map(|(name, _)| name.as_str()))
}
