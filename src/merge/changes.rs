//! The differences between two values, field by field, with list items matched by name.

use foldhash::HashMap;
use serde_json::Value;

use super::fields::Layout;
use super::pairing::item_names;
use crate::object::Map;
use crate::path::{FieldPath, Segment};
use crate::schema::{Scalar, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// A value is added, removed or different.
    Value,
    /// A list's items come in another order. Both sides list their names.
    Order,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// An item's index is its live one, unless it is new.
    pub path: FieldPath,
    pub kind: ChangeKind,
    /// `None` if the field is added.
    pub live: Option<Value>,
    /// `None` if the field is removed.
    pub desired: Option<Value>,
    /// Who set the live value, if that was not the deployer.
    pub manager: Option<String>,
    /// Whether the server refuses this change to an existing object.
    pub immutable: bool,
}

/// Empty exactly when the two are equal.
pub fn compare_values(before: &Value, after: &Value, shape: &Shape) -> Vec<Change> {
    let mut finder = ChangeFinder::default();
    finder.value(Some(before), Some(after), shape);
    finder.changes
}

#[derive(Default)]
struct ChangeFinder {
    path: Vec<Segment>,
    changes: Vec<Change>,
}

impl ChangeFinder {
    fn record(&mut self, kind: ChangeKind, live: Option<Value>, desired: Option<Value>) {
        let path = self.path.iter().cloned().collect();
        self.changes.push(Change {
            path,
            kind,
            live,
            desired,
            manager: None,
            immutable: false,
        });
    }

    /// The segment is made only for a value that differs, which few do.
    fn descend(
        &mut self,
        segment: impl FnOnce() -> Segment,
        before: Option<&Value>,
        after: Option<&Value>,
        shape: &Shape,
    ) {
        if before != after {
            self.path.push(segment());
            self.value(before, after, shape);
            self.path.pop();
        }
    }

    fn value(&mut self, before: Option<&Value>, after: Option<&Value>, shape: &Shape) {
        // The first label or env variable reads best as one more entry, not as a new map or list.
        let entry_shape = shape.object().and_then(|object| object.others.as_ref());
        let holds_text = matches!(
            entry_shape,
            Some(Shape::Scalar(Scalar::String | Scalar::Bytes))
        );
        let is_keyed = matches!(Layout::of(shape, &[]), Layout::Keyed(_));
        let count_before = self.changes.len();
        match (before, after) {
            (Some(Value::Object(old)), Some(Value::Object(new))) => self.map(old, new, shape),
            (Some(Value::Object(old)), None) if holds_text => self.map(old, &Map::new(), shape),
            (None, Some(Value::Object(new))) if holds_text => self.map(&Map::new(), new, shape),
            (Some(Value::Array(old)), Some(Value::Array(new))) => self.list(old, new, shape),
            (Some(Value::Array(old)), None) if is_keyed => self.list(old, &[], shape),
            (None, Some(Value::Array(new))) if is_keyed => self.list(&[], new, shape),
            _ => {}
        }
        let found_nothing_inside = self.changes.len() == count_before;
        if found_nothing_inside && before != after {
            self.record(ChangeKind::Value, before.cloned(), after.cloned());
        }
    }

    fn map(&mut self, old: &Map, new: &Map, shape: &Shape) {
        let is_pod = shape
            .object()
            .is_some_and(|object| object.type_name() == "core.v1.PodSpec");
        let changes_account =
            is_pod && old.get("serviceAccountName") != new.get("serviceAccountName");
        let added_keys = new.keys().filter(|key| !old.contains_key(*key));
        for key in old.keys().chain(added_keys) {
            // `serviceAccount` only mirrors `serviceAccountName`.
            if changes_account && key == "serviceAccount" {
                continue;
            }
            self.descend(
                || Segment::Key(key.clone()),
                old.get(key),
                new.get(key),
                shape.child(key),
            );
        }
    }

    /// Records nothing where the list reads best whole.
    fn list(&mut self, old: &[Value], new: &[Value], shape: &Shape) {
        if !old.iter().chain(new).all(Value::is_object) {
            return;
        }
        let (Some(old_names), Some(new_names)) = (item_names(old, shape), item_names(new, shape))
        else {
            return self.nameless_items(old, new, shape);
        };
        let new_positions: HashMap<&String, usize> = new_names.iter().zip(0..).collect();
        let mut kept_positions = Vec::new();
        let mut is_added = vec![true; new.len()];
        for (index, before) in old.iter().enumerate() {
            let position = new_positions.get(&old_names[index]).copied();
            if let Some(position) = position {
                kept_positions.push(position);
                is_added[position] = false;
            }
            let segment = || Segment::Item {
                index,
                label: label(before, shape),
            };
            self.descend(
                segment,
                Some(before),
                position.map(|position| &new[position]),
                shape.item(),
            );
        }
        for (index, after) in new.iter().enumerate() {
            if is_added[index] {
                let segment = || Segment::Item {
                    index,
                    label: label(after, shape),
                };
                self.descend(segment, None, Some(after), shape.item());
            }
        }
        if !kept_positions.is_sorted() {
            self.record(
                ChangeKind::Order,
                Some(labels(old, shape)),
                Some(labels(new, shape)),
            );
        }
    }

    /// Position identifies an item only while it has not taken a neighbour's place.
    fn nameless_items(&mut self, old: &[Value], new: &[Value], shape: &Shape) {
        let has_moved = |index: usize| {
            let mut neighbours = old.iter().skip(index.saturating_sub(1)).take(3);
            old[index] != new[index] && neighbours.any(|neighbour| *neighbour == new[index])
        };
        if old.len() != new.len() || (0..old.len()).any(has_moved) {
            return;
        }
        for (index, (before, after)) in old.iter().zip(new).enumerate() {
            self.descend(
                || Segment::Index(index),
                Some(before),
                Some(after),
                shape.item(),
            );
        }
    }
}

fn labels(items: &[Value], list_shape: &Shape) -> Value {
    items.iter().map(|item| label(item, list_shape)).collect()
}

/// `name=web`, or `port=80,protocol=TCP`.
fn label(item: &Value, list_shape: &Shape) -> String {
    let pair = |key: &str| match item.get(key)? {
        Value::String(text) => Some(format!("{key}={text}")),
        other => Some(format!("{key}={other}")),
    };
    match Layout::of(list_shape, &[]) {
        Layout::Keyed(keys) => {
            let pairs: Vec<String> = keys.iter().filter_map(|key| pair(key)).collect();
            pairs.join(",")
        }
        _ => pair("name").unwrap_or_default(),
    }
}
