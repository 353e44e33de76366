//! Upgrades one input as text, so that whatever did not have to change stays as it was written.

use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::{Outdated, Removed, kinds, upgrade};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::kube::KubeVersion;
use crate::object::{self, Object, ValueExt};
use crate::path::FieldPath;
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
    pieces: Vec<Piece>,
    foreign: Foreign,
}

struct Piece {
    document: Arc<Document>,
    holds: Holds,
    objects: Vec<Object>,
}

enum Holds {
    Object,
    /// A List, with a null for its items.
    List(Value),
    Foreign,
}

/// An input after the upgrade.
pub struct Upgraded {
    /// Read back from the new text, which they therefore print as.
    pub objects: Vec<Object>,
    pub change: Change,
}

pub enum Change {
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
        let (name, mut pieces, mut outcome) = (source.name().to_owned(), Vec::new(), Ok(()));
        for parsed in yaml::read(source, diagnostics)? {
            match Piece::of(parsed, foreign) {
                Ok(piece) => pieces.push(piece),
                Err(problem) => outcome = Err(diagnostics.fail(problem)),
            }
        }
        outcome.map(|()| Self {
            name,
            pieces,
            foreign,
        })
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.pieces.iter().flat_map(|piece| &piece.objects)
    }

    pub fn foreign_documents(&self) -> impl Iterator<Item = &Document> {
        self.pieces
            .iter()
            .filter(|piece| matches!(piece.holds, Holds::Foreign))
            .map(|piece| &*piece.document)
    }

    fn into_objects(self) -> Vec<Object> {
        self.pieces
            .into_iter()
            .flat_map(|piece| piece.objects)
            .collect()
    }

    pub fn upgrade(
        mut self,
        target: KubeVersion,
        removed: Removed,
        diagnostics: &mut Diagnostics,
    ) -> Result<Upgraded, Failed> {
        let results: Vec<_> = self
            .pieces
            .par_iter_mut()
            .map(|piece| piece.upgrade(target, removed))
            .collect();
        let (edits, messages): (Vec<Edit>, Vec<Diagnostics>) = results.into_iter().unzip();
        let is_refused = messages.iter().any(Diagnostics::has_errors);
        diagnostics.extend(messages.into_iter().flatten());
        if is_refused {
            return Err(Failed);
        }
        if edits.iter().all(|edit| matches!(edit, Edit::Keep)) {
            return Ok(Upgraded {
                objects: self.into_objects(),
                change: Change::None,
            });
        }
        let content: String = self
            .pieces
            .iter()
            .zip(edits)
            .map(|(piece, edit)| edit.apply(&piece.document))
            .collect();
        let encoded = self.pieces[0].document.input().encode(&content);
        let reread = self
            .prove(encoded.clone().unwrap_or(content.into_bytes()))
            .map_err(|problem| diagnostics.fail(problem))?;
        Ok(Upgraded {
            objects: reread.into_objects(),
            change: encoded.map_or(Change::Lossy, Change::Bytes),
        })
    }

    /// Reads the new content back, and fails unless it holds exactly the converted objects.
    fn prove(&self, content: Vec<u8>) -> Result<Self, Diagnostic> {
        let reread = Self::read(
            Source::new(&self.name, content),
            self.foreign,
            &mut Diagnostics::default(),
        )
        .ok();
        let is_faithful = |reread: &Self| {
            reread
                .objects()
                .map(Object::body)
                .eq(self.objects().map(Object::body))
                && reread
                    .foreign_documents()
                    .map(Document::text)
                    .eq(self.foreign_documents().map(Document::text))
        };
        reread
            .filter(is_faithful)
            .ok_or_else(|| Diagnostic::error(Code::UNSORTED, UNFAITHFUL).in_file(&self.name))
    }
}

const UNFAITHFUL: &str =
    "the converted text does not read back as the converted data, so it was not written";

enum Edit {
    Keep,
    Replace(String),
    Remove,
}

impl Edit {
    /// The document's new text, with the separators and comments around it.
    fn apply(self, document: &Document) -> String {
        let (before, after) = (document.filler_before(), document.filler_after());
        match self {
            Self::Keep => [before, document.text(), after].concat(),
            Self::Replace(text) => [before, &text, after].concat(),
            Self::Remove => {
                // Comments that a blank line sets apart, such as a licence, are not about the object.
                let lines: Vec<&str> = document.heading().split_inclusive('\n').collect();
                let kept = lines[..lines
                    .iter()
                    .rposition(|line| line.trim().is_empty())
                    .unwrap_or(0)]
                    .concat();
                let is_bare = before.trim() == "---" && kept.trim().is_empty();
                if is_bare {
                    after.to_owned()
                } else {
                    [before, &kept, after].concat()
                }
            }
        }
    }
}

impl Piece {
    fn of(mut parsed: Parsed, foreign: Foreign) -> Result<Self, Diagnostic> {
        let document = Arc::clone(&parsed.document);
        if foreign == Foreign::Keep
            && ["apiVersion", "kind"]
                .iter()
                .any(|key| parsed.value[key].text().is_empty())
        {
            return Ok(Self {
                document,
                holds: Holds::Foreign,
                objects: Vec::new(),
            });
        }
        let holds = parsed
            .value
            .get_mut("items")
            .map(Value::take)
            .map_or(Holds::Object, |items| {
                let envelope = parsed.value.clone();
                parsed.value["items"] = items;
                Holds::List(envelope)
            });
        Ok(Self {
            document,
            holds,
            objects: object::from_parsed(parsed)?,
        })
    }

    fn upgrade(&mut self, target: KubeVersion, removed: Removed) -> (Edit, Diagnostics) {
        let (count, mut messages) = (self.objects.len(), Diagnostics::default());
        upgrade(&mut self.objects, target, removed, &mut messages);
        let rewrite =
            |value: &Value| yaml::rewrite(&self.document, value, kinds::MOVES).map(Edit::Replace);
        let edit = match (&self.holds, &self.objects[..]) {
            (_, all) if all.len() == count && all.iter().all(Object::is_pristine) => {
                Some(Edit::Keep)
            }
            (_, []) => Some(Edit::Remove),
            (Holds::List(envelope), items) => rewrite(&list_of(envelope.clone(), items, target)),
            (_, [object, ..]) => rewrite(object.body()),
        };
        if edit.is_none() {
            messages.push(
                Diagnostic::error(Code::UNSORTED, UNFAITHFUL)
                    .at(self.document.locate(&FieldPath::root())),
            );
        }
        (edit.unwrap_or(Edit::Keep), messages)
    }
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
