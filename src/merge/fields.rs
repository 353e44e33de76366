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
        self.0
            .iter()
            .filter_map(|node| field_tree(node, name))
            .collect()
    }

    /// As [`Self::field`], except that a set which holds a map whole also holds each of its fields.
    pub fn of_field(&self, name: &str) -> Self {
        if self.holds_whole() {
            self.clone()
        } else {
            self.field(name)
        }
    }

    /// The same for an item, which has no key in an atomic list.
    pub fn of_item(&self, key: Option<&str>) -> Self {
        match key {
            _ if self.holds_whole() => self.clone(),
            Some(key) => self.item(key),
            None => Self::default(),
        }
    }

    /// The item with this [`item_key`].
    pub fn item(&self, key: &str) -> Self {
        let found = self.child(key);
        // Go escapes these characters in JSON.
        if found.is_empty() && key.contains(['<', '>', '&']) {
            let escaped = key
                .replace('<', "\\u003c")
                .replace('>', "\\u003e")
                .replace('&', "\\u0026");
            return self.child(&escaped);
        }
        found
    }

    /// What it holds under one element of a tree, such as `f:name`.
    pub fn child(&self, element: &str) -> Self {
        self.0
            .iter()
            .filter_map(|node| lookup(node, element))
            .collect()
    }

    /// The `fieldsV1` tree that the server records for an apply of `value`.
    ///
    /// This follows `typed/tofieldset.go` in structured-merge-diff.
    pub fn tree_of(value: &Value, shape: &Shape) -> Value {
        Value::Object(owned_below(value, shape))
    }

    /// How the server recorded the items of the list here; `None` if it recorded none.
    fn recorded_layout(&self) -> Option<Layout<'static>> {
        let mut elements = self.0.iter().flat_map(|node| node.keys());
        let element = elements.find(|element| *element != ".")?;
        Some(match element.split_once(':') {
            Some(("v", _)) => Layout::Set,
            Some(("k", keys)) => match serde_json::from_str::<Map>(keys) {
                Ok(keys) => Layout::Keyed(keys.into_iter().map(|(key, _)| key).collect()),
                Err(_) => Layout::Atomic,
            },
            _ => Layout::Atomic,
        })
    }
}

/// In a small node, reading every name is quicker than building the one to look up.
fn field_tree<'f>(node: &'f Map, name: &str) -> Option<&'f Value> {
    if node.len() > FEW_KEYS {
        return node.get(&["f:", name].concat());
    }
    node.iter()
        .find(|(element, _)| element.strip_prefix("f:") == Some(name))
        .map(|(_, tree)| tree)
}

fn owned_below(value: &Value, shape: &Shape) -> Map {
    let mut tree = Map::new();
    match value {
        Value::Object(map) if !shape.is_atomic_map() => {
            for (key, child) in map {
                let owned = match shape.field(key) {
                    None => owned_member(child, shape.child(key)),
                    Some(field) if owns_field(child, &field.shape) => {
                        owned_below(child, &field.shape)
                    }
                    Some(_) => continue,
                };
                tree.insert(format!("f:{key}"), owned.into());
            }
        }
        Value::Array(items) => {
            let layout = Layout::of(shape, &[]);
            for item in items {
                if let Some(key) = item_key(item, &layout, shape.item()) {
                    tree.insert(key, owned_member(item, shape.item()).into());
                }
            }
        }
        _ => {}
    }
    tree
}

/// Unlike a struct's field, a map's entry or a list's item is owned itself, as well as what is in it.
fn owned_member(value: &Value, shape: &Shape) -> Map {
    let mut tree = owned_below(value, shape);
    if !tree.is_empty() {
        tree.insert(".".into(), Map::new().into());
    }
    tree
}

/// Whether applying this value as a struct's field owns anything.
///
/// A null and an empty map are owned. An empty set or keyed list is not, and nor is a struct that holds only those.
pub(super) fn owns_field(value: &Value, shape: &Shape) -> bool {
    match value {
        Value::Array(items) => !items.is_empty() || Layout::of(shape, &[]).is_atomic(),
        Value::Object(map) if !map.is_empty() && !shape.is_atomic_map() => {
            map.iter().any(|(key, child)| match shape.field(key) {
                Some(field) => owns_field(child, &field.shape),
                None => true,
            })
        }
        _ => true,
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
                let recorded = sets.iter().find_map(|set| set.recorded_layout());
                recorded.unwrap_or(Layout::Atomic)
            }
        }
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self, Self::Atomic)
    }
}

/// An item's name in `fieldsV1`, such as `k:{"name":"web"}`. `None` in an atomic list, or if it has none of its keys.
pub fn item_key(item: &Value, layout: &Layout<'_>, item_shape: &Shape) -> Option<String> {
    let keys = match layout {
        Layout::Atomic => return None,
        Layout::Set => return Some(format!("v:{item}")),
        Layout::Keyed(keys) => keys,
    };
    let default = |key: &str| item_shape.field(key)?.default.as_ref();
    let mut values: Vec<(&String, &Value)> = keys
        .iter()
        .filter_map(|key| Some((key, item.get(key).or_else(|| default(key))?)))
        .collect();
    if values.is_empty() {
        return None;
    }
    values.sort_by_key(|(key, _)| *key);
    let mut text = String::from("k:{");
    for (key, value) in &values {
        write!(text, "\"{key}\":{value},").expect("a String takes any text");
    }
    // The last comma gives way to the closing brace.
    text.pop();
    Some(text + "}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::merge::extract;
    use crate::schema::Release;

    fn tree(value: &Value, type_name: &str) -> Value {
        FieldSet::tree_of(value, Release::default().shape_named(type_name))
    }

    #[test]
    fn an_applied_value_owns_its_items_by_key_with_defaults() {
        let container = json!({"args": ["a"], "ports": [{"containerPort": 80}]});
        let port = r#"k:{"containerPort":80,"protocol":"TCP"}"#;
        let expected = json!({"f:args": {}, "f:ports": {port: {".": {}, "f:containerPort": {}}}});
        assert_eq!(tree(&container, "core.v1.Container"), expected);
    }

    #[test]
    fn nulls_and_empty_values_are_owned_except_for_lists_that_merge() {
        let container = json!({
            "args": [], "env": [], "ports": null, "lifecycle": {}, "resources": {"claims": []},
        });
        let expected = json!({"f:args": {}, "f:ports": {}, "f:lifecycle": {}});
        assert_eq!(tree(&container, "core.v1.Container"), expected);
    }

    #[test]
    fn a_fields_own_map_type_beats_that_of_its_type() {
        let reference = json!({"name": "media"});
        assert_eq!(tree(&reference, "core.v1.ObjectReference"), json!({}));
        let owned = tree(
            &json!({"claimRef": reference}),
            "core.v1.PersistentVolumeSpec",
        );
        assert_eq!(owned, json!({"f:claimRef": {"f:name": {}}}));

        let live = json!({"claimRef": {"name": "media", "uid": "1"}});
        let release = Release::default();
        let shape = release.shape_named("core.v1.PersistentVolumeSpec");
        let held = extract(&live, &FieldSet::from_iter([&owned]), shape);
        assert_eq!(held, json!({"claimRef": reference}));
    }
}
