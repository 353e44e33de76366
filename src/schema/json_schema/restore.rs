//! Takes a JSON schema back to the `openAPIV3Schema` that it was made of.
//!
//! It undoes `scripts/openapi2jsonschema.py` of kubeconform, and respells what other converters and authors write.

use serde_json::{Value, json};

use crate::object::{Map, ValueExt};
use crate::schema::openapi::{INT_OR_STRING, KEEP};

/// Keywords that no CRD can have, and that may declare further fields.
const DECLARING_KEYWORDS: [&str; 5] = [
    "$ref",
    "dependencies",
    "dependentSchemas",
    "if",
    "patternProperties",
];
/// Keywords that no CRD can have, and that only refuse values.
const REFUSING_KEYWORDS: [&str; 4] = [
    "contains",
    "dependentRequired",
    "prefixItems",
    "propertyNames",
];

/// Rewrites `schema` in place, and returns the first keyword that it had to pass over.
pub fn restore(schema: &mut Value) -> Option<&'static str> {
    let node = schema.as_object_mut()?;
    // The converter adds this beside all `properties`, where a CRD cannot have it. The server prunes instead.
    if node.contains_key("properties") && node.get("additionalProperties") == Some(&json!(false)) {
        node.shift_remove("additionalProperties");
    }
    restore_type(node);
    restore_value_checks(node);
    let own = pass_over_foreign_keywords(node);
    let in_children = restore_children(node);
    let in_junctors = restore_junctors(node);
    own.or(in_children).or(in_junctors)
}

fn restore_type(node: &mut Map) {
    let either = [json!({"type": "string"}), json!({"type": "integer"})];
    let choices = node.get("oneOf").map_or(&[][..], Value::items);
    if choices.len() == either.len() && either.iter().all(|choice| choices.contains(choice)) {
        node.shift_remove("oneOf");
        node.insert(INT_OR_STRING.into(), true.into());
    }
    let Some(Value::Array(listed)) = node.get("type").cloned() else {
        return;
    };
    node.shift_remove("type");
    let mut types: Vec<&str> = listed.iter().map(Value::text).collect();
    if types.contains(&"null") {
        node.insert("nullable".into(), true.into());
    }
    types.retain(|name| *name != "null");
    types.sort_unstable();
    match types[..] {
        [only] => node.insert("type".into(), only.into()),
        ["integer", "string"] => node.insert(INT_OR_STRING.into(), true.into()),
        _ => node.insert(KEEP.into(), true.into()),
    };
}

/// Later drafts of JSON Schema have other spellings for a single value and for an excluded bound.
fn restore_value_checks(node: &mut Map) {
    if let Some(only) = node.shift_remove("const") {
        node.insert("enum".into(), json!([only]));
    }
    for (flag, bound) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if let Some(figure @ Value::Number(_)) = node.get(flag).cloned() {
            node.insert(bound.into(), figure);
            node.insert(flag.into(), true.into());
        }
    }
}

fn pass_over_foreign_keywords(node: &mut Map) -> Option<&'static str> {
    let is_used = |keyword: &&str| node.contains_key(*keyword);
    let Some(keyword) = DECLARING_KEYWORDS.into_iter().find(is_used) else {
        return REFUSING_KEYWORDS.into_iter().find(is_used);
    };
    node.shift_remove("additionalProperties");
    node.insert(KEEP.into(), true.into());
    Some(keyword)
}

fn restore_children(node: &mut Map) -> Option<&'static str> {
    let mut passed_over = None;
    if let Some(Value::Object(fields)) = node.get_mut("properties") {
        // Where a field is called `properties`, older converters put their `additionalProperties: false` among the fields.
        fields.retain(|_, field| *field != false);
        for field in fields.values_mut() {
            passed_over = passed_over.or(restore(field));
        }
    }
    for keyword in ["items", "additionalProperties"] {
        passed_over = passed_over.or(node.get_mut(keyword).and_then(restore));
    }
    passed_over
}

/// A branch that is not understood in full fits too many values, which `oneOf` and `not` would then refuse.
fn restore_junctors(node: &mut Map) -> Option<&'static str> {
    let mut passed_over = None;
    for junctor in ["allOf", "anyOf", "oneOf", "not"] {
        let branches = match node.get_mut(junctor) {
            Some(Value::Array(branches)) => branches.as_mut_slice(),
            Some(branch) => std::slice::from_mut(branch),
            None => continue,
        };
        if let Some(keyword) = branches.iter_mut().find_map(restore) {
            node.shift_remove(junctor);
            node.insert(KEEP.into(), true.into());
            passed_over = passed_over.or(Some(keyword));
        }
    }
    passed_over
}
