//! Says once for each kind what could not be checked of its objects.

use indexmap::IndexMap;

use crate::diagnostic::Diagnostic;
use crate::object::Object;
use crate::path::FieldPath;
use crate::server::Admission;

/// The objects of one API version and kind that were not checked in full.
struct UncheckedKind<'a> {
    first: &'a Object,
    /// What was left out for the first of them.
    gap: &'a Diagnostic,
    count: usize,
}

impl UncheckedKind<'_> {
    /// A warning about the first object as a whole, which points at its `kind`.
    fn warning(&self) -> Diagnostic {
        let mut message = self.gap.message().to_owned();
        if self.count > 1 {
            message += &format!(" (here and in {} more of this kind)", self.count - 1);
        }
        let warning = self
            .gap
            .clone()
            .with_message(message)
            .about(self.first.subject());
        match self.first.origin().locate(&FieldPath::of("kind")) {
            Some(location) => warning.at(location),
            None => warning,
        }
    }
}

/// One warning for each kind of object that was not checked in full, placed at the first of them.
pub fn warnings(objects: &[Object], results: &[Admission]) -> Vec<Diagnostic> {
    let mut kinds = IndexMap::new();
    for (object, admission) in objects.iter().zip(results) {
        let Some(gap) = &admission.gap else {
            continue;
        };
        let entry = kinds.entry((object.api_version(), object.kind()));
        let unchecked = entry.or_insert(UncheckedKind {
            first: object,
            gap,
            count: 0,
        });
        unchecked.count += 1;
    }
    kinds.values().map(UncheckedKind::warning).collect()
}
