//! Looks into data of either form without unpacking it. What is absent or of another type reads as empty.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::packed::PackedValue;

/// Up to this many keys, reading them all is quicker than hashing the one that is wanted.
pub const FEW_KEYS: usize = 16;

/// `map.get(key)`, for hot paths.
pub fn lookup<'m>(map: &'m Map<String, Value>, key: &str) -> Option<&'m Value> {
    if map.len() > FEW_KEYS {
        map.get(key)
    } else {
        map.iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| value)
    }
}

/// The keys of a path such as `spec.template`. An empty path has none.
pub fn keys_of(path: &str) -> impl Iterator<Item = &str> {
    let mut rest = path;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        // Keys are short, so a plain search for the dot is quicker than `split`.
        let dot = rest.bytes().position(|byte| byte == b'.');
        let (key, after) = rest.split_at(dot.unwrap_or(rest.len()));
        rest = after.get(1..).unwrap_or_default();
        Some(key)
    })
}

/// A value somewhere in the data. It suits a few small fields, since a packed map is searched from its start.
#[derive(Clone, Copy)]
pub struct View<'v>(Place<'v>);

#[derive(Clone, Copy)]
enum Place<'v> {
    Tree(&'v Value),
    Packed(PackedValue<'v>),
}

impl<'v> From<&'v Value> for View<'v> {
    fn from(value: &'v Value) -> Self {
        Self::of(value)
    }
}

impl<'v> View<'v> {
    pub const NULL: Self = Self::of(&Value::Null);

    pub const fn of(value: &'v Value) -> Self {
        Self(Place::Tree(value))
    }

    pub(super) fn of_packed(node: PackedValue<'v>) -> Self {
        Self(Place::Packed(node))
    }

    /// `None` unless this is a map with that key.
    pub fn get(self, key: &str) -> Option<Self> {
        match self.0 {
            Place::Tree(value) => lookup(value.as_object()?, key).map(Self::of),
            Place::Packed(node) => {
                let (_, child) = node.entries().find(|(name, _)| *name == key)?;
                Some(Self::of_packed(child))
            }
        }
    }

    /// The value at a path of plain keys, such as `spec.template`, or null.
    pub fn at(self, path: &str) -> Self {
        let mut view = self;
        for key in keys_of(path) {
            view = view.get(key).unwrap_or(Self::NULL);
        }
        view
    }

    pub fn as_str(self) -> Option<&'v str> {
        match self.0 {
            Place::Tree(value) => value.as_str(),
            Place::Packed(PackedValue::Text(text)) => Some(text),
            Place::Packed(_) => None,
        }
    }

    pub fn text(self) -> &'v str {
        self.as_str().unwrap_or_default()
    }

    pub fn is_null(self) -> bool {
        matches!(
            self.0,
            Place::Tree(Value::Null) | Place::Packed(PackedValue::Null)
        )
    }

    pub fn is_true(self) -> bool {
        matches!(
            self.0,
            Place::Tree(Value::Bool(true)) | Place::Packed(PackedValue::Bool(true))
        )
    }

    pub fn is_map(self) -> bool {
        matches!(
            self.0,
            Place::Tree(Value::Object(_)) | Place::Packed(PackedValue::Map(_))
        )
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let (tree, node) = self.either();
        let of_tree = tree.as_array().into_iter().flatten().map(Self::of);
        of_tree.chain(node.items().map(Self::of_packed))
    }

    pub fn entries(self) -> impl Iterator<Item = (&'v str, Self)> {
        let (tree, node) = self.either();
        let of_tree = tree.as_object().into_iter().flatten();
        let of_tree = of_tree.map(|(key, child)| (key.as_str(), Self::of(child)));
        let of_node = node.entries();
        of_tree.chain(of_node.map(|(key, child)| (key, Self::of_packed(child))))
    }

    /// This part of the data as a tree, which is a copy only if the data is packed.
    pub fn value(self) -> Cow<'v, Value> {
        match self.0 {
            Place::Tree(value) => Cow::Borrowed(value),
            Place::Packed(node) => Cow::Owned(node.unpack()),
        }
    }

    /// The form that it does not have is null.
    fn either(self) -> (&'v Value, PackedValue<'v>) {
        match self.0 {
            Place::Tree(value) => (value, PackedValue::Null),
            Place::Packed(node) => (&Value::Null, node),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::data::{Data, Form};

    #[test]
    fn both_forms_give_the_same_answers() {
        let value = json!({"a": {"long": "x".repeat(500), "b.c": 1, "list": ["p", {"q": true}], "none": null}});
        for form in [Form::Tree, Form::Packed] {
            let data = Data::new(value.clone(), form);
            let inner = data.view().at("a");
            let keys: Vec<&str> = inner.entries().map(|(key, _)| key).collect();
            assert_eq!(keys, ["long", "b.c", "list", "none"]);
            assert_eq!(*inner.get("b.c").unwrap().value(), 1);
            assert_eq!(inner.at("long").text().len(), 500);
            assert!(inner.get("none").unwrap().is_null());
            assert!(inner.get("absent").is_none());
            assert!(inner.at("long.deeper").is_null());

            let items: Vec<_> = inner.at("list").items().collect();
            assert_eq!(items[0].as_str(), Some("p"));
            assert!(items[1].is_map() && items[1].at("q").is_true());
            assert_eq!(inner.items().count() + items[0].entries().count(), 0);
        }
    }
}
