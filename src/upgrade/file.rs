//! Upgrades one input as text, so that whatever did not have to change stays as it was written.

use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::objects::{Removed, upgrade};
use super::outdated::Outdated;
use super::{codes, kinds};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kube::KubeVersion;
use crate::object::{self, Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::Release;
use crate::yaml::{self, Document, Parsed, Source};

/// What to do with a document that has no `apiVersion` and `kind`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Foreign {
    Refuse,
    Keep,
}

/// The documents of one input.
pub struct File {
    name: String,
    documents: Vec<FileDocument>,
    foreign: Foreign,
}

struct FileDocument {
    document: Arc<Document>,
    content: DocumentContent,
    objects: Vec<Object>,
}

enum DocumentContent {
    Object,
    /// A List, with a null for its items.
    List(Value),
    Foreign,
}

/// An input after the upgrade.
pub struct Upgraded {
    /// Read back from the new text, which they therefore print as.
    pub objects: Vec<Object>,
    #[cfg(feature = "cli")]
    pub change: FileChange,
}

#[cfg(feature = "cli")]
pub enum FileChange {
    None,
    /// The new content, in the input's own encoding.
    Bytes(Vec<u8>),
    /// Reading lost some of the input's bytes, so writing it back would too.
    Lossy,
}

impl File {
    pub fn read(
        source: Source,
        foreign: Foreign,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let name = source.name().to_owned();
        let mut documents = Vec::new();
        let mut outcome = Ok(());
        for parsed in yaml::read(source, diagnostics)? {
            match FileDocument::of(parsed, foreign) {
                Ok(entry) => documents.push(entry),
                Err(problem) => outcome = Err(diagnostics.fail(problem)),
            }
        }
        outcome?;
        Ok(Self {
            name,
            documents,
            foreign,
        })
    }

    #[cfg(feature = "cli")]
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.documents.iter().flat_map(|entry| &entry.objects)
    }

    pub fn foreign_documents(&self) -> impl Iterator<Item = &Document> {
        self.documents
            .iter()
            .filter(|entry| matches!(entry.content, DocumentContent::Foreign))
            .map(|entry| &*entry.document)
    }

    fn into_objects(self) -> Vec<Object> {
        self.documents
            .into_iter()
            .flat_map(|entry| entry.objects)
            .collect()
    }

    pub fn upgrade(
        mut self,
        target: &Release,
        removed: Removed,
        diagnostics: &mut Diagnostics,
    ) -> Result<Upgraded, Failed> {
        let edits = self.upgrade_documents(target, removed, diagnostics)?;
        if edits.iter().all(|edit| matches!(edit, DocumentEdit::Keep)) {
            return Ok(Upgraded {
                objects: self.into_objects(),
                #[cfg(feature = "cli")]
                change: FileChange::None,
            });
        }
        let mut content = String::new();
        for (entry, edit) in self.documents.iter().zip(edits) {
            content.push_str(&edit.apply(&entry.document));
        }
        let encoded = self.documents[0].document.input().encode(&content);
        let bytes = encoded.clone().unwrap_or(content.into_bytes());
        let Some(reread) = self.read_back(bytes) else {
            return Err(diagnostics.fail(unfaithful().in_file(&self.name)));
        };
        Ok(Upgraded {
            objects: reread.into_objects(),
            #[cfg(feature = "cli")]
            change: encoded.map_or(FileChange::Lossy, FileChange::Bytes),
        })
    }

    /// Converts the objects, and gives the edit that each document needs.
    fn upgrade_documents(
        &mut self,
        target: &Release,
        removed: Removed,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<DocumentEdit>, Failed> {
        let documents = self.documents.par_iter_mut();
        let results: Vec<_> = documents
            .map(|entry| entry.upgrade(target, removed))
            .collect();
        let mut edits = Vec::with_capacity(results.len());
        let mut is_refused = false;
        for (edit, messages) in results {
            edits.push(edit);
            is_refused |= messages.has_errors();
            diagnostics.extend(messages);
        }
        if is_refused { Err(Failed) } else { Ok(edits) }
    }

    /// Reads the new content; `None` unless it holds exactly the converted objects and the same other documents.
    fn read_back(&self, content: Vec<u8>) -> Option<Self> {
        let source = Source::new(&self.name, content);
        let reread = Self::read(source, self.foreign, &mut Diagnostics::default()).ok()?;
        let has_same_objects = reread
            .objects()
            .map(Object::body)
            .eq(self.objects().map(Object::body));
        let has_same_others = reread
            .foreign_documents()
            .map(Document::text)
            .eq(self.foreign_documents().map(Document::text));
        (has_same_objects && has_same_others).then_some(reread)
    }
}

fn unfaithful() -> Diagnostic {
    let message =
        "the converted text does not read back as the converted data, so it was not written";
    Diagnostic::error(codes::UNFAITHFUL_REWRITE, message)
}

enum DocumentEdit {
    Keep,
    Replace(String),
    Remove,
}

impl DocumentEdit {
    /// The document's new text, with the separators and comments around it.
    fn apply(self, document: &Document) -> String {
        let before = document.filler_before();
        let after = document.filler_after();
        match self {
            Self::Keep => [before, document.text(), after].concat(),
            Self::Replace(text) => [before, &text, after].concat(),
            Self::Remove => {
                let kept = detached_comments(document.heading());
                let is_bare_separator = before.trim() == "---" && kept.trim().is_empty();
                if is_bare_separator {
                    after.to_owned()
                } else {
                    [before, &kept, after].concat()
                }
            }
        }
    }
}

/// The comments that a blank line sets apart, such as a licence, which are not about the object below them.
fn detached_comments(heading: &str) -> String {
    let lines: Vec<&str> = heading.split_inclusive('\n').collect();
    let last_blank = lines.iter().rposition(|line| line.trim().is_empty());
    lines[..last_blank.unwrap_or(0)].concat()
}

impl FileDocument {
    fn of(mut parsed: Parsed, foreign: Foreign) -> Result<Self, Diagnostic> {
        let document = Arc::clone(&parsed.document);
        let is_foreign =
            parsed.value["apiVersion"].text().is_empty() || parsed.value["kind"].text().is_empty();
        if is_foreign && foreign == Foreign::Keep {
            return Ok(Self {
                document,
                content: DocumentContent::Foreign,
                objects: Vec::new(),
            });
        }
        let content = match list_envelope(&mut parsed.value) {
            Some(envelope) => DocumentContent::List(envelope),
            None => DocumentContent::Object,
        };
        Ok(Self {
            document,
            content,
            objects: object::from_parsed(parsed)?,
        })
    }

    fn upgrade(&mut self, target: &Release, removed: Removed) -> (DocumentEdit, Diagnostics) {
        let count_before = self.objects.len();
        let mut messages = Diagnostics::default();
        upgrade(&mut self.objects, target, removed, &mut messages);
        if self.objects.len() == count_before && self.objects.iter().all(Object::is_pristine) {
            return (DocumentEdit::Keep, messages);
        }
        let Some(first) = self.objects.first() else {
            return (DocumentEdit::Remove, messages);
        };
        let text = match &self.content {
            DocumentContent::List(envelope) => {
                self.rewritten(&list_of(envelope.clone(), &self.objects, target.version()))
            }
            DocumentContent::Object | DocumentContent::Foreign => self.rewritten(first.body()),
        };
        let Some(text) = text else {
            messages.push(unfaithful().at(self.document.locate(&FieldPath::root())));
            return (DocumentEdit::Keep, messages);
        };
        (DocumentEdit::Replace(text), messages)
    }

    fn rewritten(&self, value: &Value) -> Option<String> {
        yaml::rewrite(&self.document, value, kinds::MOVES)
    }
}

/// A copy of a List with a null for its items, which are lifted out meanwhile so that they are not copied.
fn list_envelope(document: &mut Value) -> Option<Value> {
    let items = document.get_mut("items")?.take();
    let envelope = document.clone();
    document["items"] = items;
    Some(envelope)
}

/// A typed list, such as DeploymentList, has the API version of its items.
fn list_of(mut list: Value, items: &[Object], target: KubeVersion) -> Value {
    let item_kind = list["kind"].text().trim_end_matches("List");
    let outdated = Outdated::find(
        list["apiVersion"].text(),
        item_kind,
        target,
        FieldPath::root,
    );
    if let Some(successor) = outdated.and_then(|outdated| outdated.successor) {
        list["apiVersion"] = successor.into();
    }
    list["items"] = items.iter().map(|item| item.body().clone()).collect();
    list
}
