//! Sets of fields, read straight from the `fieldsV1` trees of `managedFields`.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::Value;
use smallvec::SmallVec;

use crate::object::{FEW_KEYS, Map, lookup};
use crate::schema::{ListKind, Shape};

/// The union of some `fieldsV1` trees, at one place in an object.
#[derive(Clone, Debug, Default)]
pub struct FieldSet<'f>(SmallVec<[&'f Map; 2]>);

/// How a list's items are told apart.
#[derive(Debug)]
pub enum Layout<'s> {
    Atomic,
    Set,
    Keyed(Cow<'s, [String]>),
}

impl<'f> FromIterator<&'f Value> for FieldSet<'f> {
    fn from_iter<I: IntoIterator<Item = &'f Value>>(trees: I) -> Self {
        Self(trees.into_iter().filter_map(Value::as_object).collect())
    }
}

impl<'f> FieldSet<'f> {
    /// Whether it holds nothing here or below.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it holds this place itself, and not only something below.
    pub fn holds_here(&self) -> bool {
        self.0
            .iter()
            .any(|node| node.is_empty() || lookup(node, ".").is_some())
    }

    /// Whether it holds this place as one value, so that it holds all that is inside.
    pub fn holds_whole(&self) -> bool {
        self.0.iter().any(|node| node.is_empty())
    }

    pub fn field(&self, name: &str) -> Self {
        let child = |node: &&'f Map| match node.len() {
            ..=FEW_KEYS => node
                .iter()
                .find(|(element, _)| element.strip_prefix("f:") == Some(name))
                .map(|(_, tree)| tree),
            _ => node.get(&["f:", name].concat()),
        };
        self.0.iter().filter_map(child).collect()
    }

    /// The item with this [`item_key`].
    pub fn item(&self, key: &str) -> Self {
        let found = self.child(key);
        // Go escapes these characters in JSON.
        if found.is_empty() && key.contains(['<', '>', '&']) {
            return self.child(
                &key.replace('<', "\\u003c")
                    .replace('>', "\\u003e")
                    .replace('&', "\\u0026"),
            );
        }
        found
    }

    fn child(&self, element: &str) -> Self {
        self.0
            .iter()
            .filter_map(|node| lookup(node, element))
            .collect()
    }

    /// The fields that applying `value` would own.
    pub fn tree_of(value: &Value, shape: &Shape) -> Value {
        let member = |child: &Value, shape: &Shape| {
            let mut tree = Self::tree_of(child, shape);
            if let Some(node) = tree.as_object_mut().filter(|node| !node.is_empty()) {
                node.insert(".".into(), Map::new().into());
            }
            tree
        };
        let children: Map = match value {
            Value::Object(map) if !shape.object().is_some_and(|object| object.atomic) => map
                .iter()
                .map(|(key, child)| (format!("f:{key}"), member(child, shape.child(key))))
                .collect(),
            Value::Array(items) => {
                let layout = Layout::of(shape, &[]);
                items
                    .iter()
                    .filter_map(|item| {
                        Some((
                            item_key(item, &layout, shape.item())?,
                            member(item, shape.item()),
                        ))
                    })
                    .collect()
            }
            _ => Map::new(),
        };
        children.into()
    }
}

impl<'s> Layout<'s> {
    /// From the list's schema; without one, from how the server recorded its items in these sets.
    pub fn of(shape: &'s Shape, sets: &[&FieldSet<'_>]) -> Self {
        match shape.list().map(|list| &list.kind) {
            Some(ListKind::Atomic) => Self::Atomic,
            Some(ListKind::Set) => Self::Set,
            Some(ListKind::Map(keys)) => Self::Keyed(keys.into()),
            None => {
                let mut elements = sets
                    .iter()
                    .flat_map(|set| &set.0)
                    .flat_map(|node| node.keys());
                match elements
                    .find(|element| *element != ".")
                    .and_then(|element| element.split_once(':'))
                {
                    Some(("v", _)) => Self::Set,
                    Some(("k", keys)) => match serde_json::from_str::<Map>(keys) {
                        Ok(keys) => Self::Keyed(keys.into_iter().map(|(key, _)| key).collect()),
                        Err(_) => Self::Atomic,
                    },
                    _ => Self::Atomic,
                }
            }
        }
    }
}

/// An item's name in `fieldsV1`, such as `k:{"name":"web"}`. `None` in an atomic list, or if it has none of its keys.
pub fn item_key(item: &Value, layout: &Layout<'_>, item_shape: &Shape) -> Option<String> {
    let keys = match layout {
        Layout::Atomic => return None,
        Layout::Set => return Some(format!("v:{item}")),
        Layout::Keyed(keys) => keys,
    };
    let default = |key: &str| item_shape.object()?.fields.get(key)?.default.as_ref();
    let mut values: Vec<(&String, &Value)> = keys
        .iter()
        .filter_map(|key| Some((key, item.get(key).or_else(|| default(key))?)))
        .collect();
    values.sort_by_key(|(key, _)| *key);
    let mut text = String::from("k:{");
    for (key, value) in &values {
        let _ = write!(text, "\"{key}\":{value},");
    }
    text.pop();
    (!values.is_empty()).then(|| text + "}")
}

/// The part of a value that a set holds.
pub fn extract(value: &Value, set: &FieldSet<'_>, shape: &Shape) -> Value {
    match (value, Layout::of(shape, &[])) {
        (Value::Object(map), _) if !shape.object().is_some_and(|object| object.atomic) => {
            let is_atomic = |key: &str| {
                shape
                    .object()
                    .and_then(|object| object.fields.get(key))
                    .is_some_and(|field| field.atomic)
            };
            let held = map
                .iter()
                .map(|(key, child)| (key, child, set.field(key)))
                .filter(|(.., inner)| !inner.is_empty());
            held.map(|(key, child, inner)| {
                (
                    key.clone(),
                    if is_atomic(key) {
                        child.clone()
                    } else {
                        extract(child, &inner, shape.child(key))
                    },
                )
            })
            .collect()
        }
        (Value::Array(items), layout) if !matches!(layout, Layout::Atomic) => {
            let inner = |item: &Value| {
                item_key(item, &layout, shape.item())
                    .map(|key| set.item(&key))
                    .filter(|inner| !inner.is_empty())
            };
            items
                .iter()
                .filter_map(|item| Some(extract(item, &inner(item)?, shape.item())))
                .collect()
        }
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::schema::shape_named;

    #[test]
    fn an_applied_value_owns_its_items_by_key_with_defaults() {
        let container = json!({"args": ["a"], "ports": [{"containerPort": 80}]});
        let expected = json!({
            "f:args": {},
            "f:ports": {".": {}, r#"k:{"containerPort":80,"protocol":"TCP"}"#: {".": {}, "f:containerPort": {}}},
        });
        assert_eq!(
            FieldSet::tree_of(&container, &shape_named("core.v1.Container")),
            expected
        );
    }
}
