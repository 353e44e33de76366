//! Patches that turn one value into another. Each removal is kept, and no list is patched by guessing indices.

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::strategic::{DELETE_VALUES, DIRECTIVE, ORDER, patch_identity, patch_keys};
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
    let mut patch = Map::new();
    for key in old.keys() {
        if !new.contains_key(key) {
            patch.insert(key.clone(), Value::Null);
        }
    }
    for (key, after) in new {
        match old.get(key) {
            Some(before) if before == after => {}
            Some(before) => patch_field(&mut patch, key, before, after, shape),
            None => {
                patch.insert(key.clone(), after.clone());
            }
        }
    }
    Value::Object(patch)
}

/// Adds the change to one field of a value of shape `holder`.
fn patch_field(patch: &mut Map, name: &str, before: &Value, after: &Value, holder: &Shape) {
    let shape = holder.child(name);
    if let (Value::Array(before), Value::Array(after)) = (before, after)
        && let Some(keys) = patch_keys(shape)
    {
        let change = ListChange {
            name,
            before,
            after,
        };
        if keys.is_empty() {
            change.patch_scalars(patch);
        } else {
            change.patch_items(patch, keys, shape.item());
        }
    } else if holder.field(name).is_some_and(|field| field.patch_replaces) {
        patch.insert(name.into(), after.clone());
    } else {
        patch.insert(name.into(), create_strategic_patch(before, after, shape));
    }
}

/// The two states of a list that a strategic merge patch merges.
struct ListChange<'v> {
    name: &'v str,
    before: &'v [Value],
    after: &'v [Value],
}

impl ListChange<'_> {
    fn patch_scalars(&self, patch: &mut Map) {
        let name = self.name;
        let wanted: HashSet<String> = self.after.iter().map(Value::to_string).collect();
        let gone: Vec<Value> = self
            .before
            .iter()
            .filter(|item| !wanted.contains(&item.to_string()))
            .cloned()
            .collect();
        if !gone.is_empty() {
            patch.insert(format!("{DELETE_VALUES}{name}"), gone.into());
        }
        patch.insert(format!("{ORDER}{name}"), self.after.into());
        patch.insert(name.into(), self.after.into());
    }

    fn patch_items(&self, patch: &mut Map, keys: &[String], item_shape: &Shape) {
        let name = self.name;
        let identity = |item: &Value| patch_identity(item, keys);
        let old: HashMap<String, &Value> = self
            .before
            .iter()
            .map(|item| (identity(item), item))
            .collect();
        let wanted: HashSet<String> = self.after.iter().map(identity).collect();

        // The merge key cannot tell apart one port over TCP and over UDP, for example.
        let repeats_a_key = old.len() < self.before.len() || wanted.len() < self.after.len();
        let lacks_a_key = |item: &Value| keys.iter().any(|key| item[key].is_null());
        if repeats_a_key || self.before.iter().chain(self.after).any(lacks_a_key) {
            let mut replacement = self.after.to_vec();
            replacement.push(json!({DIRECTIVE: "replace"}));
            patch.insert(name.into(), replacement.into());
            return;
        }

        let mut changes = Vec::new();
        for item in self.after {
            match old.get(&identity(item)) {
                Some(earlier) if *earlier == item => {}
                Some(earlier) => {
                    let change = create_strategic_patch(earlier, item, item_shape);
                    changes.push(with_keys(change, item, keys));
                }
                None => changes.push(item.clone()),
            }
        }
        for item in self.before {
            if !wanted.contains(&identity(item)) {
                changes.push(with_keys(json!({DIRECTIVE: "delete"}), item, keys));
            }
        }
        let order = self
            .after
            .iter()
            .map(|item| with_keys(json!({}), item, keys));
        patch.insert(format!("{ORDER}{name}"), order.collect());
        if !changes.is_empty() {
            patch.insert(name.into(), changes.into());
        }
    }
}

/// Makes a change name the item that it is for.
fn with_keys(mut change: Value, item: &Value, keys: &[String]) -> Value {
    for key in keys {
        change[key] = item[key].clone();
    }
    change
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
            for key in old.keys() {
                if !new.contains_key(key) {
                    let path = trail.key(key).path().pointer();
                    operations.push(json!({"op": "remove", "path": path}));
                }
            }
            for (key, after) in new {
                let trail = trail.key(key);
                if let Some(before) = old.get(key) {
                    json_operations(before, after, &trail, operations);
                } else {
                    let path = trail.path().pointer();
                    operations.push(json!({"op": "add", "path": path, "value": after}));
                }
            }
        }
        (Value::Array(old), Value::Array(new)) if have_same_names(old, new) => {
            for (index, (before, after)) in old.iter().zip(new).enumerate() {
                json_operations(before, after, &trail.index(index), operations);
            }
        }
        _ if from == to => {}
        _ => {
            let path = trail.path().pointer();
            operations.push(json!({"op": "replace", "path": path, "value": to}));
        }
    }
}

/// Items are patched in place only while each plainly stays the same item.
fn have_same_names(old: &[Value], new: &[Value]) -> bool {
    let mut pairs = old.iter().zip(new);
    old.len() == new.len()
        && pairs
            .all(|(before, after)| before["name"].is_string() && before["name"] == after["name"])
}
