//! Forgiving access to untyped data: what is absent or of another type reads as empty.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashSet;
use serde_json::Value;

use crate::data::{keys_of, lookup};

pub type Map = serde_json::Map<String, Value>;

/// Paths here are literals of plain keys, such as `spec.template`; `""` is the value itself.
pub trait ValueExt {
    /// The value at a path, or null.
    fn at(&self, path: &str) -> &Value;
    fn at_mut(&mut self, path: &str) -> Option<&mut Value>;
    /// The map at a path, made where it is absent or null. `None` if something else is in the way.
    fn map_at(&mut self, path: &str) -> Option<&mut Map>;
    /// Removes the value at a path, keeping the order of its siblings.
    fn take_at(&mut self, path: &str) -> Option<Value>;
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn items_mut(&mut self) -> &mut [Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// A list's items, or a map's values.
    fn children(&self) -> impl Iterator<Item = &Value>;
    /// How many levels of values stand below this one.
    fn depth(&self) -> usize;
    /// Null, `false`, `0`, `""`, `[]` or `{}`: what Go treats as not set.
    fn is_zero(&self) -> bool;
}

impl ValueExt for Value {
    fn at(&self, path: &str) -> &Value {
        let mut value = self;
        for key in keys_of(path) {
            let child = value.as_object().and_then(|map| lookup(map, key));
            value = child.unwrap_or(&Value::Null);
        }
        value
    }

    fn at_mut(&mut self, path: &str) -> Option<&mut Value> {
        path.split_terminator('.')
            .try_fold(self, |value, key| value.get_mut(key))
    }

    fn map_at(&mut self, path: &str) -> Option<&mut Map> {
        let mut map = made_map(self)?;
        for key in path.split_terminator('.') {
            map = made_map(map.entry(key).or_insert(Value::Null))?;
        }
        Some(map)
    }

    fn take_at(&mut self, path: &str) -> Option<Value> {
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
        self.at_mut(parent)?.as_object_mut()?.shift_remove(key)
    }

    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self) -> &mut [Value] {
        self.as_array_mut().map_or(&mut [], Vec::as_mut_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn children(&self) -> impl Iterator<Item = &Value> {
        let of_map = self.entries().map(|(_, child)| child);
        self.items().iter().chain(of_map)
    }

    fn depth(&self) -> usize {
        let depths = self.children().map(|child| child.depth() + 1);
        depths.max().unwrap_or(0)
    }

    fn is_zero(&self) -> bool {
        match self {
            Value::Null => true,
            Value::Bool(truth) => !truth,
            Value::Number(number) => number.as_f64() == Some(0.0),
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(map) => map.is_empty(),
        }
    }
}

/// A null becomes an empty map first.
fn made_map(value: &mut Value) -> Option<&mut Map> {
    if value.is_null() {
        *value = Value::Object(Map::new());
    }
    value.as_object_mut()
}

/// Keeps the order of the other keys. Removing many keys one by one would take quadratic time.
pub fn remove_keys(map: &mut Map, keys: &HashSet<impl Borrow<str> + Eq + Hash>) {
    if !keys.is_empty() {
        map.retain(|key, _| !keys.contains(key.as_str()));
    }
}

/// `one == other`, for hot paths, where the keys mostly come in the same order.
pub fn same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => same_maps(one, other),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len()
                && one
                    .iter()
                    .zip(other)
                    .all(|(item, counterpart)| same(item, counterpart))
        }
        _ => one == other,
    }
}

fn same_maps(one: &Map, other: &Map) -> bool {
    if one.len() != other.len() {
        return false;
    }
    for ((key, value), (key_beside, value_beside)) in one.iter().zip(other) {
        let counterpart = if key == key_beside {
            Some(value_beside)
        } else {
            lookup(other, key)
        };
        if !counterpart.is_some_and(|counterpart| same(value, counterpart)) {
            return false;
        }
    }
    true
}

/// A value's type as messages name it, without quoting the value, which may be secret.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
