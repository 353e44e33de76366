//! The rules for `x-kubernetes-*` keywords. None is ever added but the one that keeps unknown fields.

use foldhash::HashSet;
use serde_json::Value;

use super::keywords::{NEVER_VALID, OTHERS};
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;
use crate::schema::openapi::{EMBEDDED, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE};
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
    let (node_type, list_type) = (node.field("type").text(), node.field(LIST_TYPE).text());
    let (is_list, is_map) = (node.has(LIST_TYPE), node.has(MAP_TYPE));
    let (is_embedded, keeps) = (node.field(EMBEDDED) == true, node.field(KEEP) == true);
    let (keys, items) = (node.field(LIST_KEYS).items(), node.field("items"));
    let key_schemas = || keys.iter().map(|key| items["properties"].get(key.text()));
    let is_collection = |schema: &Value| schema["type"] == "object" || schema["type"] == "array";
    let rules = [
        (
            LIST_TYPE,
            is_list && !matches!(list_type, "atomic" | "set" | "map"),
            "a list type but atomic, set or map",
        ),
        (
            LIST_TYPE,
            is_list && node_type != "array",
            "a list type without `type: array`",
        ),
        (
            LIST_TYPE,
            list_type == "map" && keys.is_empty(),
            "a map list without keys",
        ),
        (
            LIST_TYPE,
            list_type == "map" && items["type"] != "object",
            "a map list whose items are not objects",
        ),
        (
            LIST_KEYS,
            list_type != "map" && !keys.is_empty(),
            "keys without the list type `map`",
        ),
        (
            LIST_KEYS,
            key_schemas().any(|key| key.is_none()),
            "a key that the items do not declare",
        ),
        (
            LIST_KEYS,
            key_schemas().flatten().any(is_collection),
            "a key that is not a scalar",
        ),
        (
            LIST_KEYS,
            keys.iter().map(Value::text).collect::<HashSet<_>>().len() < keys.len(),
            "a repeated key",
        ),
        (
            MAP_TYPE,
            is_map && !matches!(node.field(MAP_TYPE).text(), "atomic" | "granular"),
            "a map type but atomic or granular",
        ),
        (
            MAP_TYPE,
            is_map && node_type != "object",
            "a map type without `type: object`",
        ),
        (
            EMBEDDED,
            is_embedded && node_type != "object",
            "an embedded resource without `type: object`",
        ),
        (
            EMBEDDED,
            is_embedded && node.has(OTHERS),
            "an embedded resource with `additionalProperties`",
        ),
        (
            EMBEDDED,
            is_embedded && !keeps && node.field("properties").is_zero(),
            "an embedded resource that can hold no field",
        ),
        (
            INT_OR_STRING,
            node.field(INT_OR_STRING) == true && (keeps || is_embedded),
            "this on a field that holds objects",
        ),
    ];
    for (keyword, _, what) in rules.into_iter().filter(|(_, is_broken, _)| *is_broken) {
        notes.refuse(at.key(keyword), format!("{NEVER_VALID} {what}"));
    }
}

/// Older releases stored list types that break today's rules, so such CRDs exist and are repaired, not refused.
pub fn drop_unusable_list_type(node: &mut Map, at: &FieldPath, notes: &mut Notes) {
    let Some(keys) = item_keys(node) else { return };
    let items = node.field("items");
    let is_unreliable = |key: &Value| {
        let schema = &items["properties"][key.text()];
        schema["nullable"] == true
            || (schema["default"].is_null() && !items["required"].items().contains(key))
    };
    let is_atomic = match items["type"].text() {
        "object" => items[MAP_TYPE] == "atomic",
        "array" => items[LIST_TYPE].is_null() || items[LIST_TYPE] == "atomic",
        _ => true,
    };
    let cause = match () {
        () if items["nullable"] == true => "nullable items",
        () if keys.iter().any(is_unreliable) => "an optional or nullable key",
        () if node.field(LIST_TYPE) == "set" && !is_atomic => "set items that are not atomic",
        () => return,
    };
    node.take(LIST_TYPE);
    node.take(LIST_KEYS);
    let message = format!(
        "removed: v1 refuses {cause}; items may now repeat, and the list merges as a whole"
    );
    notes.note(at.key(LIST_TYPE), message);
}
