//! What makes two objects the same object to a cluster.

use std::fmt;

use foldhash::HashMap;

use super::codes::DUPLICATE_OBJECT;
use super::manifest::Object;
use crate::diagnostic::{Diagnostic, Subject};
use crate::fingerprint::{Fingerprint, Fingerprinter};
use crate::path::FieldPath;

/// Made by `Catalog::identity`, which knows each kind's scope and current group.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity {
    pub group: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl Identity {
    /// A hash that stands for the identity in a set, where it takes a fifth of the memory.
    fn fingerprint(&self) -> Fingerprint {
        let mut parts = Fingerprinter::default();
        for part in [&self.group, &self.kind, &self.name]
            .into_iter()
            .chain(&self.namespace)
        {
            parts.add(part);
        }
        parts.finish()
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = Subject {
            kind: self.kind.clone(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        };
        subject.fmt(out)
    }
}

/// An error for each object that repeats an earlier identity. Objects with no name yet are all distinct.
pub fn find_duplicates<'o>(
    objects: impl IntoIterator<Item = (Identity, &'o Object)>,
) -> Vec<Diagnostic> {
    let mut seen: HashMap<Fingerprint, &Object> = HashMap::default();
    let mut problems = Vec::new();
    for (identity, object) in objects {
        if identity.name.is_empty() {
            continue;
        }
        let first = *seen.entry(identity.fingerprint()).or_insert(object);
        if !std::ptr::eq(first, object) {
            problems.push(defined_twice(object, first));
        }
    }
    problems
}

fn defined_twice(repeat: &Object, first: &Object) -> Diagnostic {
    let name = FieldPath::of("metadata.name");
    let message = match first.origin().locate(&name) {
        Some(location) => format!("this object is defined twice; the first is at {location}"),
        None => "this object is defined twice".to_owned(),
    };
    repeat.error(DUPLICATE_OBJECT, &name, message)
}
