//! The rules for `x-kubernetes-*` keywords. None is ever added but the one that keeps unknown fields.

use foldhash::HashSet;
use serde_json::Value;

use super::keywords::{NEVER_VALID, OTHERS};
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;
use crate::schema::openapi::{EMBEDDED, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE};
use crate::upgrade::codes;
use crate::upgrade::edit::MapExt;
use crate::upgrade::notes::Notes;

/// An extension in this node that v1beta1 accepted in a structural schema only.
pub fn needing_structure(node: &Map) -> Option<&'static str> {
    [KEEP, INT_OR_STRING, EMBEDDED, LIST_TYPE, LIST_KEYS]
        .into_iter()
        .find(|keyword| !node.field(keyword).is_zero())
}

/// For a set or a map list, the keys of its items.
pub fn item_keys(node: &Map) -> Option<Vec<Value>> {
    matches!(node.field(LIST_TYPE).text(), "set" | "map")
        .then(|| node.field(LIST_KEYS).items().to_vec())
}

/// Reports what both versions refuse.
pub fn check(node: &Map, at: &FieldPath, notes: &mut Notes) {
    let mut refuse = |keyword: &str, what: &str| {
        notes.refuse(
            codes::UNCONVERTIBLE_CRD,
            at.key(keyword),
            format!("{NEVER_VALID} {what}"),
        );
    };
    check_list_type(node, &mut refuse);
    check_list_keys(node, &mut refuse);
    check_map_type(node, &mut refuse);
    check_embedded_resource(node, &mut refuse);
    let holds_objects = node.field(KEEP) == true || node.field(EMBEDDED) == true;
    if node.field(INT_OR_STRING) == true && holds_objects {
        refuse(INT_OR_STRING, "this on a field that holds objects");
    }
}

fn check_list_type(node: &Map, refuse: &mut impl FnMut(&str, &str)) {
    if !node.has(LIST_TYPE) {
        return;
    }
    let list_type = node.field(LIST_TYPE).text();
    if !matches!(list_type, "atomic" | "set" | "map") {
        refuse(LIST_TYPE, "a list type but atomic, set or map");
    }
    if node.field("type") != "array" {
        refuse(LIST_TYPE, "a list type without `type: array`");
    }
    if list_type == "map" && node.field(LIST_KEYS).items().is_empty() {
        refuse(LIST_TYPE, "a map list without keys");
    }
    if list_type == "map" && node.field("items")["type"] != "object" {
        refuse(LIST_TYPE, "a map list whose items are not objects");
    }
}

fn check_list_keys(node: &Map, refuse: &mut impl FnMut(&str, &str)) {
    let keys = node.field(LIST_KEYS).items();
    if keys.is_empty() {
        return;
    }
    if node.field(LIST_TYPE) != "map" {
        refuse(LIST_KEYS, "keys without the list type `map`");
    }
    let fields = &node.field("items")["properties"];
    if keys.iter().any(|key| fields.get(key.text()).is_none()) {
        refuse(LIST_KEYS, "a key that the items do not declare");
    }
    let is_collection =
        |key: &Value| matches!(fields[key.text()]["type"].text(), "object" | "array");
    if keys.iter().any(is_collection) {
        refuse(LIST_KEYS, "a key that is not a scalar");
    }
    let distinct: HashSet<&str> = keys.iter().map(Value::text).collect();
    if distinct.len() < keys.len() {
        refuse(LIST_KEYS, "a repeated key");
    }
}

fn check_map_type(node: &Map, refuse: &mut impl FnMut(&str, &str)) {
    if !node.has(MAP_TYPE) {
        return;
    }
    if !matches!(node.field(MAP_TYPE).text(), "atomic" | "granular") {
        refuse(MAP_TYPE, "a map type but atomic or granular");
    }
    if node.field("type") != "object" {
        refuse(MAP_TYPE, "a map type without `type: object`");
    }
}

fn check_embedded_resource(node: &Map, refuse: &mut impl FnMut(&str, &str)) {
    if node.field(EMBEDDED) != true {
        return;
    }
    if node.field("type") != "object" {
        refuse(EMBEDDED, "an embedded resource without `type: object`");
    }
    if node.has(OTHERS) {
        refuse(EMBEDDED, "an embedded resource with `additionalProperties`");
    }
    if node.field(KEEP) != true && node.field("properties").is_zero() {
        refuse(EMBEDDED, "an embedded resource that can hold no field");
    }
}

/// Older releases stored list types that break today's rules, so such CRDs exist and are repaired, not refused.
pub fn drop_unusable_list_type(node: &mut Map, at: &FieldPath, notes: &mut Notes) {
    let Some(cause) = list_type_fault(node) else {
        return;
    };
    node.take(LIST_TYPE);
    node.take(LIST_KEYS);
    let message = format!(
        "removed: v1 refuses {cause}; items may now repeat, and the list merges as a whole"
    );
    notes.note(codes::SCHEMA_LIST_TYPE_REMOVED, at.key(LIST_TYPE), message);
}

/// What v1 refuses in a set or a map list, and v1beta1 once allowed.
fn list_type_fault(node: &Map) -> Option<&'static str> {
    let keys = item_keys(node)?;
    let items = node.field("items");
    if items["nullable"] == true {
        Some("nullable items")
    } else if keys.iter().any(|key| may_lack_key(items, key)) {
        Some("an optional or nullable key")
    } else if node.field(LIST_TYPE) == "set" && !is_atomic(items) {
        Some("set items that are not atomic")
    } else {
        None
    }
}

fn may_lack_key(items: &Value, key: &Value) -> bool {
    let schema = &items["properties"][key.text()];
    let is_optional = schema["default"].is_null() && !items["required"].items().contains(key);
    is_optional || schema["nullable"] == true
}

fn is_atomic(schema: &Value) -> bool {
    match schema["type"].text() {
        "object" => schema[MAP_TYPE] == "atomic",
        "array" => schema[LIST_TYPE].is_null() || schema[LIST_TYPE] == "atomic",
        _ => true,
    }
}
