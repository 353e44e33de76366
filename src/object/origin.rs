//! Where an object's fields were written, for messages.

use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic, Location, Severity};
use crate::path::FieldPath;
use crate::yaml::Document;

/// The default has no place: it is for objects made from flags alone.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    document: Option<Arc<Document>>,
    /// Where the object is in its document: the root, a List's item or part of a config.
    base: FieldPath,
    links: Vec<FieldLink>,
    /// How many objects the document holds, if they and nothing else make it up.
    siblings: usize,
}

/// A field of an object that came from elsewhere in its document.
#[derive(Clone, Debug)]
struct FieldLink {
    /// The path in the object.
    field: FieldPath,
    /// The path in the document.
    written: FieldPath,
}

impl Origin {
    pub fn new(document: Arc<Document>) -> Self {
        Self {
            document: Some(document),
            ..Self::default()
        }
    }

    pub(super) fn one_of(self, siblings: usize) -> Self {
        Self { siblings, ..self }
    }

    /// The origin of the value at `path` below this one.
    #[must_use]
    pub fn inside(&self, path: &FieldPath) -> Self {
        Self {
            document: self.document.clone(),
            base: self.in_document(path),
            ..Self::default()
        }
    }

    /// Records that the object's `field` was copied from `written`, a path from the document's root.
    #[must_use]
    pub fn linking(mut self, field: FieldPath, written: FieldPath) -> Self {
        self.links.push(FieldLink { field, written });
        self
    }

    pub fn document(&self) -> Option<&Arc<Document>> {
        self.document.as_ref()
    }

    pub fn base(&self) -> &FieldPath {
        &self.base
    }

    pub(super) fn siblings(&self) -> usize {
        self.siblings
    }

    fn in_document(&self, path: &FieldPath) -> FieldPath {
        let linked = self
            .links
            .iter()
            .filter_map(|link| Some((path.below(&link.field)?, &link.written)));
        // The link that leaves least of the path is the most exact one.
        match linked.min_by_key(|(rest, _)| rest.len()) {
            Some((rest, written)) => written.join(rest),
            None => self.base.join(path.segments()),
        }
    }

    pub fn locate(&self, path: &FieldPath) -> Option<Location> {
        Some(self.document.as_ref()?.locate(&self.in_document(path)))
    }

    pub fn diagnostic(
        &self,
        code: Code,
        severity: Severity,
        path: &FieldPath,
        message: impl Into<String>,
    ) -> Diagnostic {
        let diagnostic = Diagnostic::new(code, severity, message).on_field(path.clone());
        match self.locate(path) {
            Some(location) => diagnostic.at(location),
            None => diagnostic,
        }
    }

    pub fn error(&self, code: Code, path: &FieldPath, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(code, Severity::Error, path, message)
    }
}
