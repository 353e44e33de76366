//! Hides the live values of an object that SOPS has encrypted. Whatever its kind, they are the plaintext.

use foldhash::HashSet;
use serde_json::Value;

use super::encrypted::PLACEHOLDER;
use crate::diagnostic::secrecy::HIDDEN;
use crate::ecosystem::sops;
use crate::merge::{Change, ChangeKind};
use crate::object::Object;
use crate::path::{FieldPath, Segment};

/// The keys on the way to a value. It has no list positions, since SOPS chooses by key what to encrypt.
type Route = Vec<String>;

/// Leaves only the values of the fields that the manifest has in clear text, and of its labels and annotations.
pub fn mask_changes(changes: &mut [Change], manifest: &Object) {
    let mut routes = Routes::default();
    routes.collect(
        sops::without_bookkeeping(manifest).body(),
        &mut Route::new(),
    );
    for change in changes {
        let mut route = Route::new();
        change.path = routes.shown_path(&change.path, &mut route);
        // Both sides of a change of order list only the items' names.
        if change.kind == ChangeKind::Order && !routes.hides_items_of(&route) {
            continue;
        }
        for side in change.live.iter_mut().chain(&mut change.desired) {
            routes.conceal(side, &mut route);
        }
    }
}

#[derive(Default)]
struct Routes {
    clear: HashSet<Route>,
    encrypted: HashSet<Route>,
}

impl Routes {
    fn collect(&mut self, value: &Value, route: &mut Route) {
        match value {
            Value::Object(map) => {
                for (key, child) in map {
                    route.push(key.clone());
                    self.collect(child, route);
                    route.pop();
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.collect(item, route);
                }
            }
            _ if sops::plaintext_of(value).is_some() => {
                self.encrypted.insert(route.clone());
            }
            // SOPS leaves these as they are, even in a field that it encrypts.
            _ if value.is_null() || value == "" => {}
            _ => {
                self.clear.insert(route.clone());
            }
        }
    }

    /// A field that the manifest no longer has may have been encrypted too.
    fn shows(&self, route: &Route) -> bool {
        let is_metadata = |route: &Route| route.first().is_some_and(|key| key == "metadata");
        let is_clear_metadata = is_metadata(route) && !self.encrypted.iter().any(is_metadata);
        is_clear_metadata || (self.clear.contains(route) && !self.encrypted.contains(route))
    }

    fn conceal(&self, value: &mut Value, route: &mut Route) {
        match value {
            Value::Object(map) => {
                for (key, child) in map {
                    route.push(key.clone());
                    self.conceal(child, route);
                    route.pop();
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.conceal(item, route);
                }
            }
            _ if *value == PLACEHOLDER || self.shows(route) => {}
            _ => *value = HIDDEN.into(),
        }
    }

    /// The path with a position in place of each item's name that may be encrypted. It fills `route` on the way.
    fn shown_path(&self, path: &FieldPath, route: &mut Route) -> FieldPath {
        let mut shown = Vec::new();
        for segment in path.segments() {
            shown.push(match segment {
                Segment::Item { index, label } if !self.shows_label(label, route) => {
                    Segment::Index(*index)
                }
                _ => segment.clone(),
            });
            route.extend(segment.as_key().map(str::to_owned));
        }
        shown.into_iter().collect()
    }

    /// A label is `name=web`, or several such pairs.
    fn shows_label(&self, label: &str, list: &Route) -> bool {
        let mut fields = self.encrypted_fields_of(list);
        !fields.any(|field| label.contains(&format!("{field}=")))
    }

    fn hides_items_of(&self, list: &Route) -> bool {
        self.encrypted_fields_of(list).next().is_some()
    }

    /// The encrypted fields that stand directly in the items of a list.
    fn encrypted_fields_of<'r>(&'r self, list: &'r Route) -> impl Iterator<Item = &'r String> {
        let split = self.encrypted.iter().filter_map(|route| route.split_last());
        split
            .filter(move |(_, parent)| parent == list)
            .map(|(field, _)| field)
    }
}
