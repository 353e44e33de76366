//! Prepares a value for a real server-side apply.

use foldhash::HashSet;
use serde_json::Value;

use super::fields::{FieldSet, Layout, item_key};
use crate::object::Map;
use crate::schema::Shape;

/// Whether the server would take this in an apply: it refuses a keyed list whose items cannot be told apart.
pub fn can_apply(value: &Value, shape: &Shape) -> bool {
    match value {
        Value::Object(map) => map
            .iter()
            .all(|(key, child)| can_apply(child, shape.child(key))),
        Value::Array(items) => can_apply_list(items, shape),
        _ => true,
    }
}

fn can_apply_list(items: &[Value], shape: &Shape) -> bool {
    let layout = Layout::of(shape, &[]);
    if layout.is_atomic() {
        return true;
    }
    let keys: HashSet<String> = items
        .iter()
        .filter_map(|item| item_key(item, &layout, shape.item()))
        .collect();
    keys.len() == items.len() && items.iter().all(|item| can_apply(item, shape.item()))
}

/// The part of a value that a set holds.
pub fn extract(value: &Value, set: &FieldSet<'_>, shape: &Shape) -> Value {
    let layout = Layout::of(shape, &[]);
    match value {
        Value::Object(map) if !shape.is_atomic_map() => {
            let mut held = Map::new();
            for (key, child) in map {
                let inner = set.field(key);
                if !inner.is_empty() {
                    held.insert(key.clone(), extract(child, &inner, shape.child(key)));
                }
            }
            Value::Object(held)
        }
        Value::Array(items) if !layout.is_atomic() => {
            let mut held = Vec::new();
            for item in items {
                let Some(key) = item_key(item, &layout, shape.item()) else {
                    continue;
                };
                let inner = set.item(&key);
                if !inner.is_empty() {
                    held.push(extract(item, &inner, shape.item()));
                }
            }
            Value::Array(held)
        }
        _ => value.clone(),
    }
}
