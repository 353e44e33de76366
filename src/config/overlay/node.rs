//! A value of a config that knows where it was written, and what it does to the layer below it.

use indexmap::IndexMap;
use serde_json::Value;

use super::route::Route;
use super::rules::{self, MergedList};
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

/// The key by which a map or an item asks for something other than a merge, as in a strategic merge patch.
pub const DIRECTIVE: &str = "$patch";

#[derive(Clone)]
pub struct Node {
    /// The path in the App as it is written.
    pub written: FieldPath,
    pub effect: Effect,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Merge,
    Replace,
    /// A removal stays in the tree to the end, so that one in an environment also reaches the defaults.
    Remove {
        has_removed: bool,
    },
}

#[derive(Clone)]
pub enum Content {
    /// A scalar, or anything else that is never merged into.
    Whole(Value),
    Map(Entries),
    List(Vec<Node>),
}

pub type Entries = IndexMap<String, Node>;

impl Node {
    pub fn read(value: Value, written: FieldPath, route: &Route) -> Self {
        let effect = effect_of(&value);
        let content = match (value, rules::merged_list(route)) {
            (Value::Object(map), _) => Content::Map(read_entries(map, &written, route)),
            (Value::Array(items), Some(list)) => {
                Content::List(read_items(items, list, &written, route))
            }
            (other, _) => Content::Whole(other),
        };
        Self {
            written,
            effect,
            content,
        }
    }

    pub fn is_removal(&self) -> bool {
        matches!(self.effect, Effect::Remove { .. })
    }

    pub fn entries(&self) -> Option<&Entries> {
        match &self.content {
            Content::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The entries of a map that is not being removed.
    pub fn entries_mut(&mut self) -> Option<&mut Entries> {
        let is_removal = self.is_removal();
        match &mut self.content {
            Content::Map(entries) if !is_removal => Some(entries),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.get(key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.entries_mut()?.get_mut(key)
    }

    pub fn take(&mut self, key: &str) -> Option<Self> {
        self.entries_mut()?.shift_remove(key)
    }

    pub fn items_mut(&mut self) -> &mut [Self] {
        match &mut self.content {
            Content::List(items) => items,
            _ => &mut [],
        }
    }

    /// The scalar or unmerged list at a path of plain keys, or null.
    pub fn scalar_at(&self, path: &str) -> &Value {
        let found = path
            .split_terminator('.')
            .try_fold(self, |node, key| node.get(key));
        match found.map(|node| &node.content) {
            Some(Content::Whole(value)) => value,
            _ => &Value::Null,
        }
    }
}

pub fn asks_for_removal(value: &Value) -> bool {
    value.is_null() || value[DIRECTIVE] == "delete"
}

fn effect_of(value: &Value) -> Effect {
    if asks_for_removal(value) {
        Effect::Remove { has_removed: false }
    } else if value[DIRECTIVE] == "replace" || value.items().iter().any(replaces_its_list) {
        Effect::Replace
    } else {
        Effect::Merge
    }
}

/// Whether an item is `$patch: replace` and nothing else.
fn replaces_its_list(item: &Value) -> bool {
    item[DIRECTIVE] == "replace" && item.entries().count() == 1
}

fn read_entries(map: Map, written: &FieldPath, route: &Route) -> Entries {
    let mut entries = Entries::new();
    for (key, value) in map {
        if key == DIRECTIVE && (value == "delete" || value == "replace") {
            continue;
        }
        let node = Node::read(value, written.key(&key), &route.key(&key));
        entries.insert(key, node);
    }
    entries
}

fn read_items(
    items: Vec<Value>,
    list: &MergedList,
    written: &FieldPath,
    route: &Route,
) -> Vec<Node> {
    let mut nodes = Vec::new();
    for (index, item) in items.into_iter().enumerate() {
        if replaces_its_list(&item) {
            continue;
        }
        let written = written.index(index);
        if item.is_object() && !list.identities.is_empty() {
            nodes.push(Node::read(item, written, route));
        } else {
            // A patch is such an item, and its own nulls and directives are meant for the object that it patches.
            nodes.push(Node {
                written,
                effect: Effect::Merge,
                content: Content::Whole(item),
            });
        }
    }
    nodes
}
