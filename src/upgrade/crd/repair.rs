//! The state that the repairs of one schema share.

use crate::kube::pattern::Patterns;
use crate::path::FieldPath;
use crate::upgrade::notes::Notes;

/// What the v1beta1 CRD did with fields that its schema does not declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnknownFields {
    Kept,
    Pruned,
}

pub struct SchemaRepair<'n> {
    pub notes: &'n mut Notes,
    pub unknown: UnknownFields,
    pub patterns: Patterns,
    /// The first thing that kept the input from being structural.
    pub first_flaw: Option<StructuralFlaw>,
    /// The first extension that the input used, which only a structural schema may.
    pub first_extension: Option<&'static str>,
}

pub struct StructuralFlaw {
    pub at: FieldPath,
    pub what: &'static str,
}

impl SchemaRepair<'_> {
    /// Records that the input was not structural.
    pub fn flaw(&mut self, at: &FieldPath, what: &'static str) {
        if self.first_flaw.is_none() {
            let at = at.clone();
            self.first_flaw = Some(StructuralFlaw { at, what });
        }
    }

    /// What the CRD used that even v1beta1 allowed only with a structural schema.
    pub fn demand_for_structure(&self) -> Option<&'static str> {
        match self.unknown {
            UnknownFields::Pruned => Some("preserveUnknownFields: false"),
            UnknownFields::Kept => self.first_extension,
        }
    }
}
