//! Turns merged layers back into data, with a table of where each value was written.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;

use super::node::{Content, Effect, Entries, Node};
use super::route::Route;
use crate::object::Map;
use crate::path::FieldPath;

/// What is known of the merged data beside its values.
#[derive(Default)]
pub struct Sources {
    /// The written path of each value that does not simply stand where its parent's would have it.
    pub moved: HashMap<FieldPath, FieldPath>,
    /// The written paths of the nulls that found nothing to remove.
    pub idle_nulls: BTreeSet<FieldPath>,
    /// The same for `$patch: delete`.
    pub idle_deletions: BTreeSet<FieldPath>,
    /// The written paths of what has removed a value.
    pub removals: BTreeSet<FieldPath>,
}

impl Sources {
    /// `path` is where the value stands in the merged data.
    pub fn flatten(&mut self, node: Node, path: &FieldPath, route: &Route) -> Value {
        match node.content {
            Content::Whole(value) => value,
            Content::Map(entries) => self.flatten_map(entries, &node.written, path, route),
            Content::List(items) => self.flatten_list(items, &node.written, path, route),
        }
    }

    fn flatten_map(
        &mut self,
        entries: Entries,
        written: &FieldPath,
        path: &FieldPath,
        route: &Route,
    ) -> Value {
        let mut map = Map::new();
        for (key, node) in entries {
            let path = path.key(&key);
            let route = route.key(&key);
            // A removed key is in the table too, so that "this key is required" points at its removal.
            if node.written != written.key(&key) {
                self.moved.insert(path.clone(), node.written.clone());
            }
            if node.is_removal() && !is_meant_as_null(&node, &route) {
                self.note_removal(&node);
                continue;
            }
            let had_items = matches!(&node.content, Content::List(items) if !items.is_empty());
            let value = self.flatten(node, &path, &route);
            let has_lost_all_items = had_items && value.as_array().is_some_and(Vec::is_empty);
            if !has_lost_all_items {
                map.insert(key, value);
            }
        }
        Value::Object(map)
    }

    fn flatten_list(
        &mut self,
        items: Vec<Node>,
        written: &FieldPath,
        path: &FieldPath,
        route: &Route,
    ) -> Value {
        let mut values = Vec::new();
        for item in items {
            if item.is_removal() {
                self.note_removal(&item);
                continue;
            }
            let path = path.index(values.len());
            if item.written != written.index(values.len()) {
                self.moved.insert(path.clone(), item.written.clone());
            }
            values.push(self.flatten(item, &path, route));
        }
        Value::Array(values)
    }

    fn note_removal(&mut self, removal: &Node) {
        if is_idle_null(removal) {
            self.idle_nulls.insert(removal.written.clone());
        } else if is_idle(removal) {
            self.idle_deletions.insert(removal.written.clone());
        } else {
            self.removals.insert(removal.written.clone());
        }
    }
}

fn is_idle(node: &Node) -> bool {
    node.effect == Effect::Remove { has_removed: false }
}

fn is_idle_null(node: &Node) -> bool {
    is_idle(node) && node.entries().is_none()
}

/// Null is a value of its own to some custom resources, and an empty `juju` is a mistake that rendering reports.
fn is_meant_as_null(node: &Node, route: &Route) -> bool {
    is_idle_null(node) && (route.is_in_inline_object() || route.ends_with_any(&["$.spec.juju"]))
}
