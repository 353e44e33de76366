//! Where an object's fields were written, for messages.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;

use crate::diagnostic::{Code, Diagnostic, Location, Severity};
use crate::path::{FieldPath, Segment};
use crate::yaml::{Document, Provenance};

/// The default has no place: it is for objects made from flags alone.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    document: Option<Arc<Document>>,
    /// Where the object is in its document: the root, a List's item or part of a config.
    base: FieldPath,
    links: Vec<FieldLink>,
    borrowed: Vec<BorrowedField>,
    /// How many objects the document holds, if they and nothing else make it up.
    siblings: usize,
    /// With this, `base` and `links` speak of the document as if the merged config had been written in it.
    merged: Option<Arc<MergedConfig>>,
    /// This stands in for a document.
    provenance: Option<Arc<dyn Provenance>>,
}

/// A config whose layers have been merged, so that some of its values no longer stand where they were written.
#[derive(Debug)]
struct MergedConfig {
    /// Where the config is in its document.
    root: FieldPath,
    /// From a path in the merged config to the one in the written config. It also holds for all below that path.
    moved: HashMap<FieldPath, FieldPath>,
    /// The namespace that the config had before the merge.
    base_namespace: Option<String>,
}

impl MergedConfig {
    /// Both paths start at the config.
    fn written(&self, path: &[Segment]) -> FieldPath {
        let without_label = |segment: &Segment| match segment.as_index() {
            Some(index) => Segment::Index(index),
            None => segment.clone(),
        };
        for length in (1..=path.len()).rev() {
            let (start, rest) = path.split_at(length);
            let start: FieldPath = start.iter().map(without_label).collect();
            if let Some(written) = self.moved.get(&start) {
                return written.join(rest);
            }
        }
        FieldPath::root().join(path)
    }
}

/// A field of an object that came from elsewhere in its document.
#[derive(Clone, Debug)]
struct FieldLink {
    /// The path in the object.
    field: FieldPath,
    /// The path in the document.
    written: FieldPath,
}

/// A field that was put into an object afterwards, perhaps from another document.
#[derive(Clone, Debug)]
struct BorrowedField {
    field: FieldPath,
    written: Origin,
}

impl Origin {
    pub fn new(document: Arc<Document>) -> Self {
        Self {
            document: Some(document),
            ..Self::default()
        }
    }

    /// The origin of a value that another program's rules have put together.
    #[cfg(feature = "cli")]
    pub fn traced(provenance: impl Provenance + 'static) -> Self {
        Self {
            provenance: Some(Arc::new(provenance)),
            ..Self::default()
        }
    }

    pub(super) fn one_of(self, siblings: usize) -> Self {
        Self { siblings, ..self }
    }

    /// The origin of this config once its layers are merged. `moved` says where the values that have moved were written.
    #[must_use]
    pub fn merged(
        mut self,
        moved: HashMap<FieldPath, FieldPath>,
        base_namespace: Option<&str>,
    ) -> Self {
        self.merged = Some(Arc::new(MergedConfig {
            root: self.base.clone(),
            moved,
            base_namespace: base_namespace.map(str::to_owned),
        }));
        self
    }

    /// The namespace that a merged config had before the merge.
    pub fn base_namespace(&self) -> Option<&str> {
        self.merged.as_ref()?.base_namespace.as_deref()
    }

    /// Whether the value at `path` was written somewhere below `key` of a merged config.
    pub fn is_written_below(&self, path: &FieldPath, key: &FieldPath) -> bool {
        if let Some(lent) = self.lender_of(path) {
            return lent.is_written_below(&FieldPath::root(), key);
        }
        let Some(config) = &self.merged else {
            return false;
        };
        let key = config.root.join(key.segments());
        self.written(path).below(&key).is_some()
    }

    /// Whether this is, or comes from, a config whose layers were merged, in which one line may reach many objects.
    pub fn is_merged(&self) -> bool {
        self.merged.is_some()
    }

    /// The origin of the value at `path` below this one.
    #[must_use]
    pub fn inside(&self, path: &FieldPath) -> Self {
        if let Some(lent) = self.lender_of(path) {
            return lent;
        }
        Self {
            document: self.document.clone(),
            base: self.in_document(path),
            merged: self.merged.clone(),
            provenance: self.provenance.clone(),
            ..Self::default()
        }
    }

    /// Records that the object's `field` was copied from `written`, a path from the document's root.
    #[must_use]
    pub fn linking(mut self, field: FieldPath, written: FieldPath) -> Self {
        self.links.push(FieldLink { field, written });
        self
    }

    /// Records that the object's `field` now holds what stands at `written`, which wins over all earlier records.
    #[must_use]
    pub fn borrowing(mut self, field: FieldPath, written: Self) -> Self {
        self.borrowed.push(BorrowedField { field, written });
        self
    }

    /// The origin of the value at `path`, if that is in a borrowed field.
    fn lender_of(&self, path: &FieldPath) -> Option<Self> {
        self.borrowed.iter().rev().find_map(|borrowed| {
            let rest = FieldPath::root().join(path.below(&borrowed.field)?);
            Some(borrowed.written.inside(&rest))
        })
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

    /// The path in the document's text at which a field was written.
    fn written(&self, path: &FieldPath) -> FieldPath {
        let path = self.in_document(path);
        if let Some(config) = &self.merged
            && let Some(in_config) = path.below(&config.root)
        {
            return config.root.join(config.written(in_config).segments());
        }
        path
    }

    /// Where the object stands in the document's text.
    pub(super) fn written_base(&self) -> Cow<'_, FieldPath> {
        match self.merged {
            Some(_) => Cow::Owned(self.written(&FieldPath::root())),
            None => Cow::Borrowed(&self.base),
        }
    }

    pub fn locate(&self, path: &FieldPath) -> Option<Location> {
        if let Some(lent) = self.lender_of(path) {
            return lent.locate(&FieldPath::root());
        }
        if let Some(provenance) = &self.provenance {
            return provenance.locate(&self.written(path));
        }
        Some(self.document.as_ref()?.locate(&self.written(path)))
    }

    /// Where the lines of the string at `path` start, if it is written after a `|`.
    #[cfg(feature = "cli")]
    pub fn literal_block(&self, path: &FieldPath) -> Option<crate::yaml::BlockStart> {
        match &self.provenance {
            Some(provenance) => provenance.literal_block(&self.written(path)),
            None => self.document.as_ref()?.literal_block(&self.written(path)),
        }
    }

    /// Whether the key at `path` was written with nothing after it.
    pub fn is_blank(&self, path: &FieldPath) -> bool {
        let document = self.document.as_ref();
        document.is_some_and(|document| document.is_blank(&self.written(path)))
    }

    /// A key of a merged config goes by the path that the user wrote, and a field of an object by its own.
    fn shown(&self, path: &FieldPath) -> FieldPath {
        match &self.merged {
            Some(config) if config.root == self.base && self.links.is_empty() => {
                config.written(path.segments())
            }
            _ => path.clone(),
        }
    }

    pub fn diagnostic(
        &self,
        code: Code,
        severity: Severity,
        path: &FieldPath,
        message: impl Into<String>,
    ) -> Diagnostic {
        let diagnostic = Diagnostic::new(code, severity, message).on_field(self.shown(path));
        match self.locate(path) {
            Some(location) => diagnostic.at(location),
            None => diagnostic,
        }
    }

    /// Gives a message that has no place yet that of a field.
    pub fn placed(&self, problem: Diagnostic, path: &FieldPath) -> Diagnostic {
        let problem = problem.on_field(self.shown(path));
        match self.locate(path) {
            Some(location) => problem.at(location),
            None => problem,
        }
    }

    pub fn error(&self, code: Code, path: &FieldPath, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(code, Severity::Error, path, message)
    }
}

impl Provenance for Origin {
    fn locate(&self, path: &FieldPath) -> Option<Location> {
        Self::locate(self, path)
    }

    #[cfg(feature = "cli")]
    fn literal_block(&self, path: &FieldPath) -> Option<crate::yaml::BlockStart> {
        self.inside(path).literal_block(&FieldPath::root())
    }
}
