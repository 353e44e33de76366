//! The differences between two values, field by field, with list items matched by name.

use foldhash::HashMap;
use serde_json::Value;

use crate::merge::Layout;
use crate::merge::item_names;
use crate::object::{Map, ValueExt};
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
    let mut walk = Walk {
        path: Vec::new(),
        changes: Vec::new(),
    };
    walk.value(Some(before), Some(after), shape);
    walk.changes
}

struct Walk {
    path: Vec<Segment>,
    changes: Vec<Change>,
}

impl Walk {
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

    fn step(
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
        let holds_text = matches!(
            shape.object().and_then(|it| it.others.as_ref()),
            Some(Shape::Scalar(Scalar::String | Scalar::Bytes))
        );
        let is_keyed = matches!(Layout::of(shape, &[]), Layout::Keyed(_));
        let count = self.changes.len();
        match (before, after) {
            (Some(Value::Object(old)), Some(Value::Object(new))) => self.map(old, new, shape),
            (Some(Value::Object(old)), None) if holds_text => self.map(old, &Map::new(), shape),
            (None, Some(Value::Object(new))) if holds_text => self.map(&Map::new(), new, shape),
            (Some(Value::Array(old)), Some(Value::Array(new))) => self.list(old, new, shape),
            (Some(Value::Array(old)), None) if is_keyed => self.list(old, &[], shape),
            (None, Some(Value::Array(new))) if is_keyed => self.list(&[], new, shape),
            _ => {}
        }
        if self.changes.len() == count && before != after {
            self.record(ChangeKind::Value, before.cloned(), after.cloned());
        }
    }

    fn map(&mut self, old: &Map, new: &Map, shape: &Shape) {
        // `serviceAccount` only mirrors `serviceAccountName`.
        let is_pod = shape
            .object()
            .is_some_and(|object| object.name == "core.v1.PodSpec");
        let is_mirror = |key: &str| {
            is_pod
                && key == "serviceAccount"
                && old.get("serviceAccountName") != new.get("serviceAccountName")
        };
        for key in old
            .keys()
            .chain(new.keys().filter(|key| !old.contains_key(*key)))
            .filter(|key| !is_mirror(key))
        {
            self.step(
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
        let Some((old_names, new_names)) = item_names(old, shape).zip(item_names(new, shape))
        else {
            // Position identifies an item only while its neighbours have not moved into its place.
            let has_moved = |index: usize| {
                old[index] != new[index]
                    && (old[index.saturating_sub(1)..].iter().take(3))
                        .any(|near| *near == new[index])
            };
            if old.len() == new.len() && !(0..old.len()).any(has_moved) {
                for (index, (before, after)) in old.iter().zip(new).enumerate() {
                    self.step(
                        || Segment::Index(index),
                        Some(before),
                        Some(after),
                        shape.item(),
                    );
                }
            }
            return;
        };
        let new_places: HashMap<&String, usize> = new_names.iter().zip(0..).collect();
        let counterparts: Vec<Option<usize>> = old_names
            .iter()
            .map(|name| new_places.get(name).copied())
            .collect();
        let mut is_added = vec![true; new.len()];
        for (index, (before, counterpart)) in old.iter().zip(&counterparts).enumerate() {
            counterpart.iter().for_each(|at| is_added[*at] = false);
            self.step(
                || Segment::Item {
                    index,
                    label: label(before, shape),
                },
                Some(before),
                counterpart.map(|at| &new[at]),
                shape.item(),
            );
        }
        for (index, after) in new.iter().enumerate().filter(|(index, _)| is_added[*index]) {
            self.step(
                || Segment::Item {
                    index,
                    label: label(after, shape),
                },
                None,
                Some(after),
                shape.item(),
            );
        }
        if !counterparts.iter().flatten().is_sorted() {
            let labels = |items: &[Value]| items.iter().map(|item| label(item, shape)).collect();
            self.record(ChangeKind::Order, Some(labels(old)), Some(labels(new)));
        }
    }
}

/// `name=web`, or `port=80,protocol=TCP`.
fn label(item: &Value, shape: &Shape) -> String {
    let pair = |key: &str| {
        item.get(key).map(|value| {
            format!(
                "{key}={}",
                if value.is_string() {
                    value.text().to_owned()
                } else {
                    value.to_string()
                }
            )
        })
    };
    match Layout::of(shape, &[]) {
        Layout::Keyed(keys) => keys
            .iter()
            .filter_map(|key| pair(key))
            .collect::<Vec<_>>()
            .join(","),
        _ => pair("name").unwrap_or_default(),
    }
}
