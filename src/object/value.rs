//! Forgiving access to untyped data: what is absent or of another type reads as empty.

use serde_json::Value;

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
    /// Null, `false`, `0`, `""`, `[]` or `{}`: what Go treats as not set.
    fn is_zero(&self) -> bool;
}

impl ValueExt for Value {
    fn at(&self, path: &str) -> &Value {
        let (mut value, mut rest) = (self, path);
        while !rest.is_empty() {
            let (key, below) =
                rest.split_at(rest.bytes().position(|b| b == b'.').unwrap_or(rest.len()));
            value = value
                .as_object()
                .and_then(|map| lookup(map, key))
                .unwrap_or(&Value::Null);
            rest = below.get(1..).unwrap_or_default();
        }
        value
    }

    fn at_mut(&mut self, path: &str) -> Option<&mut Value> {
        path.split_terminator('.')
            .try_fold(self, |value, key| value.get_mut(key))
    }

    fn map_at(&mut self, path: &str) -> Option<&mut Map> {
        fn as_map(value: &mut Value) -> Option<&mut Map> {
            if value.is_null() {
                *value = Value::Object(Map::new());
            }
            value.as_object_mut()
        }
        path.split_terminator('.')
            .try_fold(as_map(self)?, |map, key| {
                as_map(map.entry(key).or_insert(Value::Null))
            })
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

/// Up to this many keys, reading them all is quicker than hashing the one that is wanted.
pub const FEW_KEYS: usize = 16;

/// `map.get(key)`, for hot paths.
pub fn lookup<'m>(map: &'m Map, key: &str) -> Option<&'m Value> {
    if map.len() > FEW_KEYS {
        map.get(key)
    } else {
        map.iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| value)
    }
}

/// `one == other`, for hot paths, where the keys mostly come in the same order.
pub fn same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => {
            let has =
                |((key, value), (beside, counterpart)): ((&String, &Value), (&String, &Value))| {
                    if key == beside {
                        same(value, counterpart)
                    } else {
                        lookup(other, key).is_some_and(|it| same(value, it))
                    }
                };
            one.len() == other.len() && one.iter().zip(other).all(has)
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| same(a, b))
        }
        _ => one == other,
    }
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
