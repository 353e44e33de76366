//! The following of one object: what it may ask, and what it has to say.

use std::path::Path;

use serde_json::Value;

use super::codes::{DEPLOYER_FAILS, NOT_EXPANDED};
use super::context::Context;
use super::known::{Answer, Key, Known};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Severity};
use crate::ecosystem::placement::{Placeholders, Placement};
use crate::object::{Object, Origin};
use crate::path::FieldPath;
use crate::sources::{FileTree, WantedChart, has_file, read_files};

/// Why a unit has no objects.
pub enum Stop {
    /// Something is not at hand.
    Gap(Diagnostic),
    /// The deployer would fail too.
    Fails(Diagnostic),
}

pub type Step<T> = Result<T, Stop>;

impl From<Diagnostic> for Stop {
    fn from(problem: Diagnostic) -> Self {
        Self::Fails(problem)
    }
}

pub struct Task<'t> {
    pub context: &'t Context<'t>,
    pub known: &'t Known<'t>,
    pub object: &'t Object,
    /// Where the object itself is.
    pub key: &'t Key,
    pub findings: Findings,
}

/// All that following an object gives, beside its objects.
#[derive(Default)]
pub struct Findings {
    pub placement: Placement,
    pub messages: Diagnostics,
    pub answers: Vec<Answer>,
    pub missing_charts: Vec<WantedChart>,
    /// What the object, or one that it has read, has in place of what is not known.
    pub read_placeholders: Placeholders,
}

impl<'t> Task<'t> {
    pub fn spec(&self) -> &'t Value {
        &self.object.body()["spec"]
    }

    pub fn namespace(&self) -> &'t str {
        &self.key.namespace
    }

    pub fn origin_of(&self, field: &FieldPath) -> Origin {
        self.object.origin().inside(field)
    }

    /// The objects of this identity in the cluster where the controller runs. Only ArtifactGenerators can be several.
    pub fn find_all(&mut self, kind: &str, namespace: &str, name: &str) -> Vec<&'t Object> {
        let (entries, answer) = self.known.find(Key {
            destination: self.key.destination.clone(),
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        });
        self.findings.answers.push(answer);
        for entry in entries {
            self.findings.read_placeholders =
                self.findings.read_placeholders.max(entry.placeholders);
        }
        entries.iter().map(|entry| &entry.object).collect()
    }

    pub fn find(&mut self, kind: &str, namespace: &str, name: &str) -> Option<&'t Object> {
        self.find_all(kind, namespace, name).pop()
    }

    /// A warning that names the object. There can be many, so it quotes no line.
    pub fn shortfall(&self, field: &FieldPath, cause: &str, help: impl Into<String>) -> Diagnostic {
        let warning = Diagnostic::new(NOT_EXPANDED, Severity::Warning, cause)
            .about(self.object.subject())
            .with_help(help);
        match self.object.origin().locate(field) {
            Some(location) => warning.at(Location {
                excerpt: None,
                ..location
            }),
            None => warning,
        }
    }

    pub fn gap(&self, field: &FieldPath, cause: &str, help: impl Into<String>) -> Stop {
        Stop::Gap(self.shortfall(field, cause, help))
    }

    pub fn fails(&self, field: &FieldPath, cause: impl Into<String>) -> Stop {
        Stop::Fails(self.object.error(DEPLOYER_FAILS, field, cause))
    }

    /// Notes a revision that the files at hand stand for.
    pub fn note_revision(&mut self, revision: &str) {
        if !revision.is_empty() && revision != "HEAD" {
            self.findings.placement.revisions.push(revision.to_owned());
        }
    }

    /// For a path that a source lacks. Another revision than the one at hand may well have it.
    pub fn lacks_folder(&self, field: &FieldPath, path: &str) -> Stop {
        match self.findings.placement.pinned_revision() {
            Some(revision) => {
                let cause = format!(
                    "the files at hand have no folder `{path}`, and it asks for the revision `{revision}`"
                );
                self.gap(
                    field,
                    &cause,
                    "check that revision out, and give it with --source NAME_OR_URL=DIR",
                )
            }
            None => self.fails(field, format!("its source has no folder `{path}`")),
        }
    }

    /// git stores no empty folder, so one in a repository with submodules stands for files that are not here.
    pub fn require_checked_out(&self, folder: &Path, root: &Path, field: &FieldPath) -> Step<()> {
        let tree = self.context.tree;
        if has_file(root, ".gitmodules", tree)
            && tree
                .list(folder, folder)
                .is_ok_and(|entries| entries.is_empty())
        {
            return Err(self.gap(
                field,
                "its folder is a submodule that is not checked out",
                "run `git submodule update --init`",
            ));
        }
        Ok(())
    }

    /// If a folder cannot be built, all its files are read, so that a change to any of them is noticed.
    pub fn covering<T>(folder: &Path, tree: &dyn FileTree, outcome: Step<T>) -> Step<T> {
        if matches!(outcome, Err(Stop::Gap(_))) {
            read_files(folder, tree).ok();
        }
        outcome
    }

    /// Keeps the warnings of a step, and stops at its first error.
    pub fn passed<T, E>(&mut self, step: impl FnOnce(&mut Diagnostics) -> Result<T, E>) -> Step<T> {
        let mut messages = Diagnostics::default();
        let outcome = step(&mut messages);
        for message in messages {
            if message.severity() == Severity::Error {
                return Err(Stop::Fails(message));
            }
            self.findings.messages.push(message);
        }
        outcome.map_err(|_| self.fails(&FieldPath::of("spec"), "this cannot be built"))
    }
}

/// A text that is not empty.
pub fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
