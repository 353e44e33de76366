//! Operators that would write over one another, or over an object that is not theirs.

use foldhash::HashMap;

use super::codes;
use crate::diagnostic::{Code, Diagnostic};
use crate::ecosystem::operators::{Destination, destinations};
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::server::Cluster;

/// A Secret or ConfigMap, whether it exists yet or not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WrittenObject<'o> {
    kind: GroupKind<'o>,
    namespace: Option<&'o str>,
    name: &'o str,
}

/// A destination, and the resource that asks its operator to write there.
struct OperatorWrite<'o> {
    writer: &'o Object,
    destination: Destination<'o>,
}

/// An error for each destination that cannot be written, because of an earlier one or of an existing object.
pub fn collisions<'o>(
    objects: impl IntoIterator<Item = &'o Object> + Clone,
    cluster: &'o Cluster<'o>,
) -> Vec<Diagnostic> {
    let mut writes = Vec::new();
    for writer in objects.clone() {
        for destination in destinations(writer) {
            writes.push(OperatorWrite {
                writer,
                destination,
            });
        }
    }
    if writes.is_empty() {
        return Vec::new();
    }

    let existing = existing_objects(objects, cluster);
    let mut first_to_object = HashMap::default();
    let mut first_to_key = HashMap::default();
    let mut errors = Vec::new();
    for write in &writes {
        let target = write.target(cluster);
        let to_object: &OperatorWrite<'_> = first_to_object.entry(target).or_insert(write);
        let to_key: &OperatorWrite<'_> = first_to_key
            .entry((target, write.destination.key))
            .or_insert(write);

        // One reason is enough, so these are tried in turn.
        let error = write
            .second_owner(to_object)
            .or_else(|| write.repeated_key(to_key))
            .or_else(|| write.second_writer(to_object))
            .or_else(|| write.unowned(existing.get(&target)?));
        if let Some(error) = error {
            errors.push(error);
        }
    }
    errors
}

/// The objects of the core group. One in the input takes the place of its live counterpart.
fn existing_objects<'o>(
    objects: impl IntoIterator<Item = &'o Object>,
    cluster: &'o Cluster<'o>,
) -> HashMap<WrittenObject<'o>, &'o Object> {
    let mut existing = HashMap::default();
    for object in cluster.live().iter().chain(objects) {
        if object.group().is_empty() {
            let key = WrittenObject {
                kind: GroupKind::of(object),
                namespace: object.namespace().or(cluster.namespace()),
                name: object.name(),
            };
            existing.insert(key, object);
        }
    }
    existing
}

impl OperatorWrite<'_> {
    fn target<'a>(&'a self, cluster: &'a Cluster<'a>) -> WrittenObject<'a> {
        WrittenObject {
            kind: GroupKind::core(self.destination.target.kind()),
            namespace: self.writer.namespace().or(cluster.namespace()),
            name: &self.destination.name,
        }
    }

    /// Two resources write to an object that one of them must own. `first` is the first write to that object.
    fn second_owner(&self, first: &Self) -> Option<Diagnostic> {
        let needs_owner = self.destination.is_exclusive || first.destination.is_exclusive;
        if !needs_owner || std::ptr::eq(self.writer, first.writer) {
            return None;
        }
        let message = format!(
            "{} is also written by {}{}, and it can have only one owner",
            self.target_in_words(),
            first.writer.subject(),
            first.location_in_words()
        );
        Some(self.error(codes::SHARED_DESTINATION, message))
    }

    /// Two values go to one key. `first` is the first write to that key.
    fn repeated_key(&self, first: &Self) -> Option<Diagnostic> {
        let key = self.destination.key?;
        if std::ptr::eq(self, first) {
            return None;
        }
        let message = format!(
            "key {key:?} of {} is already written by {}{}",
            self.target_in_words(),
            first.destination.path,
            first.location_in_words()
        );
        Some(self.error(codes::DUPLICATE_DESTINATION_KEY, message))
    }

    /// Two values go to an object that one of them must have to itself. `first` is the first write to that object.
    fn second_writer(&self, first: &Self) -> Option<Diagnostic> {
        let has_one_writer = self.destination.has_one_writer || first.destination.has_one_writer;
        if !has_one_writer || std::ptr::eq(self, first) {
            return None;
        }
        let message = format!(
            "{} is already written by {}{}, and it cannot be shared, even under another key",
            self.target_in_words(),
            first.destination.path,
            first.location_in_words()
        );
        Some(self.error(codes::SHARED_DESTINATION, message))
    }

    /// The object exists, and the operator will not take it over.
    fn unowned(&self, existing: &Object) -> Option<Diagnostic> {
        if !self.destination.is_exclusive || is_owned_by(existing, self.writer) {
            return None;
        }
        let message = format!(
            "{} is also defined{}, and the operator writes only to one that this resource owns",
            self.target_in_words(),
            at_location(existing, &FieldPath::of("metadata.name"))
        );
        Some(self.error(codes::UNOWNED_DESTINATION, message))
    }

    fn error(&self, code: Code, message: String) -> Diagnostic {
        self.writer.error(code, &self.destination.path, message)
    }

    fn target_in_words(&self) -> String {
        format!(
            "{} {:?}",
            self.destination.target.kind(),
            self.destination.name
        )
    }

    fn location_in_words(&self) -> String {
        at_location(self.writer, &self.destination.path)
    }
}

/// " at FILE:LINE", or nothing for an object that came from no file.
fn at_location(object: &Object, path: &FieldPath) -> String {
    match object.origin().locate(path) {
        Some(location) => format!(" at {location}"),
        None => String::new(),
    }
}

/// Compares by kind and name, since a manifest has no UID.
fn is_owned_by(object: &Object, owner: &Object) -> bool {
    let references = object.body().at("metadata.ownerReferences").items();
    references
        .iter()
        .any(|reference| reference["kind"] == owner.kind() && reference["name"] == owner.name())
}
