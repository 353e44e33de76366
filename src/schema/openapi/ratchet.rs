//! Pairs the values of an update with the old ones, so that a fault in what has not changed can be forgiven.
//!
//! This follows `CorrelatedObject` in `k8s.io/apiserver/pkg/cel/common`.

use foldhash::HashMap;
use serde_json::Value;

use super::compiled::{ListType, Schema};
use crate::object::{ValueExt, same};
use crate::path::{FieldPath, Segment};

/// A value of an update, with the value that it replaces.
#[derive(Clone, Copy)]
pub struct Revision<'v> {
    pub schema: &'v Schema,
    pub old: &'v Value,
    pub new: &'v Value,
}

impl<'v> Revision<'v> {
    /// Whether the nearest value that has an old one, at this path of a resource or above it, is unchanged. The
    /// resource itself always counts as changed.
    pub fn forgives(self, path: &FieldPath) -> bool {
        let mut nearest = None;
        for segment in path.segments() {
            match nearest.unwrap_or(self).below(segment) {
                Some(paired) => nearest = Some(paired),
                None => break,
            }
        }
        nearest.is_some_and(Self::is_unchanged)
    }

    fn below(self, segment: &Segment) -> Option<Self> {
        match segment.as_key() {
            Some(key) => self.field(key),
            None => self.item(segment.as_index()?, &OldItems::of(self.schema, self.old)),
        }
    }

    fn field(self, key: &str) -> Option<Self> {
        Some(Self {
            schema: self.schema.child(key)?,
            old: self.old.get(key)?,
            new: self.new.get(key)?,
        })
    }

    fn item(self, index: usize, old_items: &OldItems<'v>) -> Option<Self> {
        let new = self.new.get(index)?;
        Some(Self {
            schema: self.schema.items.as_deref()?,
            old: old_items.counterpart(new)?,
            new,
        })
    }

    /// A field that the schema does not declare cannot be paired, and so counts as a change.
    fn is_unchanged(self) -> bool {
        match (self.old, self.new) {
            (Value::Object(old), Value::Object(new)) => {
                old.len() == new.len()
                    && new
                        .keys()
                        .all(|key| self.field(key).is_some_and(Self::is_unchanged))
            }
            (Value::Array(old), Value::Array(new))
                if self.schema.list_type == Some(ListType::Map) =>
            {
                let old_items = OldItems::of(self.schema, self.old);
                let is_kept = |index| {
                    self.item(index, &old_items)
                        .is_some_and(Revision::is_unchanged)
                };
                old.len() == new.len() && (0..new.len()).all(is_kept)
            }
            (old, new) => same(old, new),
        }
    }
}

/// The items of an old list by their keys. Only in a list of the type `map` does an item have an old one.
pub struct OldItems<'v> {
    keys: &'v [String],
    by_key: HashMap<Vec<&'v Value>, &'v Value>,
}

impl<'v> OldItems<'v> {
    pub fn of(list_schema: &'v Schema, old_list: &'v Value) -> Self {
        let mut old_items = Self {
            keys: &list_schema.list_map_keys,
            by_key: HashMap::default(),
        };
        if list_schema.list_type == Some(ListType::Map) {
            for item in old_list.items() {
                old_items
                    .by_key
                    .entry(old_items.key_of(item))
                    .or_insert(item);
            }
        }
        old_items
    }

    fn key_of(&self, item: &'v Value) -> Vec<&'v Value> {
        self.keys.iter().map(|key| &item[key]).collect()
    }

    pub fn counterpart(&self, new_item: &'v Value) -> Option<&'v Value> {
        if self.by_key.is_empty() {
            return None;
        }
        self.by_key.get(&self.key_of(new_item)).copied()
    }
}
