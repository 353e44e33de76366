//! Patches that turn one value into another. Each removal is kept, and no list is patched by guessing indices.

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::strategic::{DIRECTIVE, ORDER, patch_identity, patch_keys};
use crate::object::Map;
use crate::path::Trail;
use crate::schema::Shape;

/// RFC 7386, which replaces lists whole and cannot store a null.
pub fn create_merge_patch(from: &Value, to: &Value) -> Value {
    create_strategic_patch(from, to, &Shape::Any)
}

/// Only built-in kinds accept one.
pub fn create_strategic_patch(from: &Value, to: &Value, shape: &Shape) -> Value {
    let (Value::Object(old), Value::Object(new)) = (from, to) else {
        return to.clone();
    };
    let mut patch: Map = old
        .keys()
        .filter(|key| !new.contains_key(*key))
        .map(|key| (key.clone(), Value::Null))
        .collect();
    for (key, after) in new
        .iter()
        .filter(|(key, after)| old.get(*key) != Some(after))
    {
        let is_whole = shape
            .object()
            .and_then(|object| object.fields.get(key))
            .is_some_and(|field| field.patch_replaces);
        let change = match (old.get(key), after, patch_keys(shape.child(key))) {
            (Some(Value::Array(before)), Value::Array(after), Some(keys)) => {
                patch_list(
                    &mut patch,
                    key,
                    before,
                    after,
                    keys,
                    shape.child(key).item(),
                );
                continue;
            }
            (Some(before), _, _) if !is_whole => {
                create_strategic_patch(before, after, shape.child(key))
            }
            _ => after.clone(),
        };
        patch.insert(key.clone(), change);
    }
    Value::Object(patch)
}

fn patch_list(
    patch: &mut Map,
    name: &str,
    before: &[Value],
    after: &[Value],
    keys: &[String],
    item_shape: &Shape,
) {
    let identity = |item: &Value| patch_identity(item, keys);
    let old: HashMap<String, &Value> = before.iter().map(|item| (identity(item), item)).collect();
    let wanted: HashSet<String> = after.iter().map(identity).collect();
    let gone = before
        .iter()
        .filter(|item| !wanted.contains(&identity(item)));
    if keys.is_empty() {
        let gone: Vec<Value> = gone.cloned().collect();
        if !gone.is_empty() {
            patch.insert(format!("$deleteFromPrimitiveList/{name}"), gone.into());
        }
        patch.insert(format!("{ORDER}{name}"), after.into());
        patch.insert(name.into(), after.into());
        return;
    }
    // One port over TCP and UDP, say: the merge key cannot tell them apart.
    let lacks_key = |item: &Value| keys.iter().any(|key| item[key].is_null());
    if old.len() < before.len()
        || wanted.len() < after.len()
        || before.iter().chain(after).any(lacks_key)
    {
        patch.insert(
            name.into(),
            after
                .iter()
                .cloned()
                .chain([json!({DIRECTIVE: "replace"})])
                .collect(),
        );
        return;
    }
    let with_keys = |item: &Value, mut change: Value| {
        keys.iter().for_each(|key| change[key] = item[key].clone());
        change
    };
    let changed = after
        .iter()
        .filter_map(|item| match old.get(&identity(item)) {
            Some(same) if *same == item => None,
            Some(earlier) => Some(with_keys(
                item,
                create_strategic_patch(earlier, item, item_shape),
            )),
            None => Some(item.clone()),
        });
    let changes: Vec<Value> = changed
        .chain(gone.map(|item| with_keys(item, json!({DIRECTIVE: "delete"}))))
        .collect();
    patch.insert(
        format!("{ORDER}{name}"),
        after
            .iter()
            .map(|item| with_keys(item, json!({})))
            .collect(),
    );
    if !changes.is_empty() {
        patch.insert(name.into(), changes.into());
    }
}

/// RFC 6902. Its indices hold only for this very `from`, so guard it with a `test`.
pub fn create_json_patch(from: &Value, to: &Value) -> Vec<Value> {
    let mut operations = Vec::new();
    json_operations(from, to, &Trail::Root, &mut operations);
    operations
}

fn json_operations(from: &Value, to: &Value, trail: &Trail<'_>, operations: &mut Vec<Value>) {
    match (from, to) {
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().filter(|key| !new.contains_key(*key)) {
                operations.push(json!({"op": "remove", "path": trail.key(key).path().pointer()}));
            }
            for (key, after) in new {
                match old.get(key) {
                    Some(before) => json_operations(before, after, &trail.key(key), operations),
                    None => {
                        operations.push(json!({"op": "add", "path": trail.key(key).path().pointer(), "value": after}))
                    }
                }
            }
        }
        // Items are patched in place only while each plainly stays the same item.
        (Value::Array(old), Value::Array(new))
            if old.len() == new.len()
                && old
                    .iter()
                    .zip(new)
                    .all(|(a, b)| a["name"].is_string() && a["name"] == b["name"]) =>
        {
            for (index, (before, after)) in old.iter().zip(new).enumerate() {
                json_operations(before, after, &trail.index(index), operations);
            }
        }
        _ if from == to => {}
        _ => operations.push(json!({"op": "replace", "path": trail.path().pointer(), "value": to})),
    }
}
