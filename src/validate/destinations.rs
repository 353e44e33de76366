//! Operators that would write over one another, or over an object that is not theirs.

use foldhash::HashMap;

use super::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::ecosystem::operators::{Destination, destinations};
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

/// A Secret or ConfigMap: its kind, namespace and name.
type Slot<'o> = (&'o str, Option<&'o str>, &'o str);

pub fn collisions(objects: &[Object], context: Context<'_>) -> Vec<Diagnostic> {
    let writes: Vec<(&Object, Destination<'_>)> = objects
        .iter()
        .flat_map(|object| destinations(object).into_iter().map(move |to| (object, to)))
        .collect();
    if writes.is_empty() {
        return Vec::new();
    }
    let existing = context
        .live
        .iter()
        .chain(objects)
        .filter(|object| object.group().is_empty());
    let existing: HashMap<Slot<'_>, &Object> = existing
        .map(|it| {
            (
                (it.kind(), it.namespace().or(context.namespace), it.name()),
                it,
            )
        })
        .collect();
    let (mut first_writers, mut first_of_keys) = (HashMap::default(), HashMap::default());
    let collision = |position: usize| {
        let (writer, to) = (writes[position].0, &writes[position].1);
        let slot: Slot<'_> = (
            to.target.kind(),
            writer.namespace().or(context.namespace),
            &to.name,
        );
        let (owner, claim) = &writes[*first_writers.entry(slot).or_insert(position)];
        let first_of_key = *first_of_keys.entry((slot, to.key)).or_insert(position);
        let (rival, taken) = &writes[first_of_key];
        let what = format!("{} {:?}", slot.0, to.name);
        let message = if !std::ptr::eq(*owner, writer) && (to.is_exclusive || claim.is_exclusive) {
            format!(
                "{what} is also written by {}{}, and it can have only one owner",
                owner.subject(),
                place(owner, &claim.path)
            )
        } else if let Some(key) = to.key.filter(|_| first_of_key != position) {
            format!(
                "key {key:?} of {what} is already written by {}{}",
                taken.path,
                place(rival, &taken.path)
            )
        } else {
            let other = existing
                .get(&slot)
                .filter(|other| to.is_exclusive && !is_owned_by(other, writer))?;
            let at = place(other, &FieldPath::of("metadata.name"));
            format!(
                "{what} is also defined{at}, and the operator writes only to one that this resource owns"
            )
        };
        Some(writer.error(Code::UNSORTED, &to.path, message))
    };
    (0..writes.len()).filter_map(collision).collect()
}

fn place(object: &Object, path: &FieldPath) -> String {
    object
        .origin()
        .locate(path)
        .map(|location| format!(" at {location}"))
        .unwrap_or_default()
}

/// By kind and name, since a manifest has no UID.
fn is_owned_by(object: &Object, owner: &Object) -> bool {
    let references = object.body().at("metadata.ownerReferences").items();
    references
        .iter()
        .any(|reference| reference["kind"] == owner.kind() && reference["name"] == owner.name())
}
