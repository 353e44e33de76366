//! Says once for each kind what could not be checked of its objects.

use indexmap::IndexMap;

use crate::diagnostic::Diagnostic;
use crate::object::Object;
use crate::path::FieldPath;

/// The objects of one API version and kind that were not checked in full.
struct UncheckedKind<'a> {
    first: &'a Object,
    /// What was left out for the first of them.
    gap: Diagnostic,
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

/// The kinds of one unit that were not checked in full.
#[derive(Default)]
pub struct Gaps<'a>(IndexMap<(&'a str, &'a str), UncheckedKind<'a>>);

impl<'a> Gaps<'a> {
    pub fn add(&mut self, object: &'a Object, gap: Diagnostic) {
        let entry = self.0.entry((object.api_version(), object.kind()));
        let unchecked = entry.or_insert(UncheckedKind {
            first: object,
            gap,
            count: 0,
        });
        unchecked.count += 1;
    }

    pub fn object_count(&self) -> usize {
        self.0.values().map(|unchecked| unchecked.count).sum()
    }

    /// For each unit, a warning about each kind that it is the first to have. That counts the objects of all units.
    pub fn warnings_of_all(units: Vec<Self>) -> Vec<Vec<Diagnostic>> {
        let mut warnings = vec![Vec::new(); units.len()];
        let mut kinds: IndexMap<(&str, &str), (usize, UncheckedKind<'_>)> = IndexMap::new();
        for (unit, gaps) in units.into_iter().enumerate() {
            for (kind, unchecked) in gaps.0 {
                if let Some((_, earlier)) = kinds.get_mut(&kind) {
                    earlier.count += unchecked.count;
                } else {
                    kinds.insert(kind, (unit, unchecked));
                }
            }
        }
        for (unit, unchecked) in kinds.values() {
            warnings[*unit].push(unchecked.warning());
        }
        warnings
    }
}
