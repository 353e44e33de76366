//! One object: its data, and the questions that every layer asks of it.

use std::borrow::Cow;

use serde_json::Value;

use super::origin::Origin;
use crate::data::{Data, Form, View};
use crate::diagnostic::secrecy::Zone;
use crate::diagnostic::{Code, Diagnostic, Severity, Subject};
use crate::path::FieldPath;

/// A map with an `apiVersion` and a `kind`. Unknown fields and kinds pass through.
///
/// The objects of a large input are packed. A pass over all of them therefore reads a few fields through
/// [`Self::view`], or works on one [`Self::opened`] copy at a time.
#[derive(Clone, Debug)]
pub struct Object {
    body: Data,
    origin: Origin,
    /// Whether the body is still what its document says, so that the text can be printed verbatim.
    pristine: bool,
}

impl Object {
    /// An object that dryrig built, or took out of a larger document.
    pub fn new(body: Value, origin: Origin) -> Self {
        Self {
            body: Data::new(body, Form::Tree),
            origin,
            pristine: false,
        }
    }

    /// An object that is exactly what its document says.
    pub(super) fn as_written(body: Data, origin: Origin) -> Self {
        Self {
            body,
            origin,
            pristine: true,
        }
    }

    /// A packed object stays unpacked once this has been called.
    pub fn body(&self) -> &Value {
        self.body.tree()
    }

    pub fn view(&self) -> View<'_> {
        self.body.view()
    }

    /// The object itself or, if it is packed, an unpacked copy that is freed after use.
    pub fn opened(&self) -> Cow<'_, Self> {
        if self.body.has_tree() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self {
            body: Data::new(self.view().value().into_owned(), Form::Tree),
            origin: self.origin.clone(),
            pristine: self.pristine,
        })
    }

    pub fn has_same_body(&self, other: &Self) -> bool {
        self.body.is_packed_like(&other.body) || self.view().value() == other.view().value()
    }

    pub fn form(&self) -> Form {
        self.body.form()
    }

    /// Runs `work` on the object, and then packs it again if it was packed.
    pub fn edit<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let form = self.form();
        let result = work(self);
        if form == Form::Packed {
            self.pack();
        }
        result
    }

    pub fn pack(&mut self) {
        self.body.pack();
    }

    /// Marks the object as changed, so call it only to change something.
    pub fn body_mut(&mut self) -> &mut Value {
        self.pristine = false;
        self.body.tree_mut()
    }

    /// Replaces the body, and counts as a change only if the data differs.
    pub fn set_body(&mut self, body: Value) {
        if body != *self.body() {
            *self.body_mut() = body;
        }
    }

    pub fn into_body(self) -> Value {
        self.body.into_tree()
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Records that `field` now holds what stands at `written`, so that later messages about it point there.
    pub fn borrow_field(&mut self, field: FieldPath, written: Origin) {
        self.origin = std::mem::take(&mut self.origin).borrowing(field, written);
    }

    pub fn is_pristine(&self) -> bool {
        self.pristine
    }

    pub fn api_version(&self) -> &str {
        self.view().at("apiVersion").text()
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        let (group, _) = split_api_version(self.api_version());
        group
    }

    pub fn version(&self) -> &str {
        let (_, version) = split_api_version(self.api_version());
        version
    }

    pub fn kind(&self) -> &str {
        self.view().at("kind").text()
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    /// Whether it comes from a cluster, which gives each object a uid.
    pub fn is_stored(&self) -> bool {
        self.view().at("metadata").get("uid").is_some()
    }

    pub fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Whether it was written as a Secret or an App, and a repeated key has made it something else.
    pub fn is_disguised_secret(&self) -> bool {
        let document = self.origin.document();
        document.is_some_and(|document| document.disguises_secret(&self.origin.written_base()))
    }

    /// Where the secrecy rule starts for this object.
    pub fn zone(&self) -> Zone {
        if self.is_disguised_secret() {
            Zone::Secret
        } else {
            Zone::of_document(self.top_level().as_ref())
        }
    }

    /// A map with at least the object's own keys, and those of their values that are text.
    fn top_level(&self) -> Cow<'_, Value> {
        if self.body.has_tree() || !self.view().is_map() {
            return self.view().value();
        }
        let entries = self.view().entries();
        Cow::Owned(entries.map(|(key, value)| (key, value.as_str())).collect())
    }

    /// Empty if it has none, as with `generateName`.
    pub fn name(&self) -> &str {
        self.view().at("metadata.name").text()
    }

    /// The namespace as written; an empty one counts as none.
    pub fn namespace(&self) -> Option<&str> {
        self.view()
            .at("metadata.namespace")
            .as_str()
            .filter(|namespace| !namespace.is_empty())
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.view().at("metadata.labels").get(key)?.as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.view().at("metadata.annotations").get(key)?.as_str()
    }

    pub fn subject(&self) -> Subject {
        Subject {
            kind: self.kind().into(),
            namespace: self.namespace().map(Into::into),
            name: self.name().into(),
        }
    }

    /// Gives a problem of this object its subject, and the place of the field that it names.
    pub fn locate(&self, problem: Diagnostic) -> Diagnostic {
        let problem = problem.about(self.subject());
        match self.origin().locate(problem.path()) {
            Some(location) => problem.at(location),
            None => problem,
        }
    }

    /// A message about one field, located in the input.
    pub fn diagnostic(
        &self,
        code: Code,
        severity: Severity,
        path: &FieldPath,
        message: impl Into<String>,
    ) -> Diagnostic {
        self.origin
            .diagnostic(code, severity, path, message)
            .about(self.subject())
    }

    pub fn error(&self, code: Code, path: &FieldPath, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(code, Severity::Error, path, message)
    }

    pub fn warning(&self, code: Code, path: &FieldPath, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(code, Severity::Warning, path, message)
    }
}

/// `apps/v1` as group and version; the core group is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.rsplit_once('/').unwrap_or(("", api_version))
}
