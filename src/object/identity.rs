//! What makes two objects the same object to a cluster.

use std::fmt;

use foldhash::HashMap;

use super::Object;
use crate::diagnostic::{Code, Diagnostic, Subject};
use crate::path::FieldPath;

/// Made by `Catalog::identity`, which knows each kind's scope and current group.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity {
    pub group: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl fmt::Display for Identity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Subject {
            kind: self.kind.clone(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        }
        .fmt(out)
    }
}

/// An error for each object that repeats an earlier identity. Objects with no name yet are all distinct.
pub fn find_duplicates<'o>(
    objects: impl IntoIterator<Item = (Identity, &'o Object)>,
) -> Vec<Diagnostic> {
    let name = FieldPath::of("metadata.name");
    let mut seen: HashMap<Identity, &Object> = HashMap::default();
    let named = objects
        .into_iter()
        .filter(|(identity, _)| !identity.name.is_empty());
    let repeats = named.filter_map(|(identity, object)| {
        let first = *seen.entry(identity).or_insert(object);
        (!std::ptr::eq(first, object)).then(|| {
            let place = first
                .origin()
                .locate(&name)
                .map(|at| format!("; the first is at {at}"))
                .unwrap_or_default();
            object.error(
                Code::UNSORTED,
                &name,
                format!("this object is defined twice{place}"),
            )
        })
    });
    repeats.collect()
}
