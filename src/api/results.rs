//! What the pipelines return.

use std::fmt;

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::object::{self, Object};

/// Why a pipeline gave no result. It prints one error a line.
#[derive(Clone, Debug)]
pub struct Error(Diagnostics);

impl Error {
    pub(super) fn new(messages: Diagnostics) -> Self {
        Self(messages)
    }

    /// Every message of the run. At least one is an error.
    pub fn messages(&self) -> &[Diagnostic] {
        self.0.as_slice()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for message in self.messages() {
            if message.severity() == Severity::Error {
                lines.push(message.to_string());
            }
        }
        out.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}

/// Kubernetes objects, in order.
#[derive(Clone)]
#[must_use]
pub struct Manifests {
    objects: Vec<Object>,
    messages: Diagnostics,
}

impl Manifests {
    pub(super) fn new(objects: Vec<Object>, messages: Diagnostics) -> Self {
        Self { objects, messages }
    }

    /// Each object as data.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = &Value> {
        self.objects.iter().map(Object::body)
    }

    /// One YAML stream, in which a document that no step changed is as it was written.
    pub fn to_yaml(&self) -> String {
        object::to_yaml_stream(&self.objects)
    }

    /// Warnings and notes, such as each place where an upgraded schema accepts more than the old one.
    pub fn messages(&self) -> &[Diagnostic] {
        self.messages.as_slice()
    }
}

/// Names the objects only: they may be Secrets.
impl fmt::Debug for Manifests {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list()
            .entries(
                self.objects
                    .iter()
                    .map(|object| object.subject().to_string()),
            )
            .finish()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Findings {
    pub found: bool,
    pub text: String,
    pub json: Value,
    pub problems: Vec<Diagnostic>,
}

/// The result of a check. It prints as text for people.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report {
    findings: Findings,
    messages: Diagnostics,
}

impl Report {
    pub(super) fn new(findings: Findings, messages: Diagnostics) -> Self {
        Self { findings, messages }
    }

    /// Whether the check found something, which is when the command exits 1.
    pub fn found(&self) -> bool {
        self.findings.found
    }

    /// What the command prints with `-o json`. Later releases only add keys.
    pub fn json(&self) -> &Value {
        &self.findings.json
    }

    /// What `validate` found in the objects, in input order. The other reports have none.
    pub fn problems(&self) -> &[Diagnostic] {
        &self.findings.problems
    }

    /// Warnings about the inputs.
    pub fn messages(&self) -> &[Diagnostic] {
        self.messages.as_slice()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.findings.text)
    }
}
