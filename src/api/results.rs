//! What the pipelines return.

use std::fmt;

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};
use crate::object::{self, Object};

/// Why a pipeline gave no result. It prints one error a line.
#[derive(Clone, Debug)]
pub struct Error(Diagnostics);

impl Error {
    /// Every message of the run. At least one is an error.
    pub fn messages(&self) -> &[Diagnostic] {
        self.0.as_slice()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self
            .messages()
            .iter()
            .filter(|message| message.severity() == Severity::Error);
        out.write_str(
            &errors
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join("\n"),
        )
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
}

/// The result of a check. It prints as text for people.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report {
    findings: Findings,
    messages: Diagnostics,
}

impl Report {
    /// Whether the check found something, which is when the command exits 1.
    pub fn found(&self) -> bool {
        self.findings.found
    }

    /// What the command prints with `-o json`. Later releases only add keys.
    pub fn json(&self) -> &Value {
        &self.findings.json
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

pub(super) fn run<T>(
    pipeline: impl FnOnce(&mut Diagnostics) -> Result<T, Failed>,
) -> Result<(T, Diagnostics), Error> {
    let mut messages = Diagnostics::default();
    let result = pipeline(&mut messages);
    match messages.check().and(result) {
        Ok(value) => Ok((value, messages)),
        Err(Failed) => Err(Error(messages)),
    }
}

pub(super) fn manifests(
    pipeline: impl FnOnce(&mut Diagnostics) -> Result<Vec<Object>, Failed>,
) -> Result<Manifests, Error> {
    run(pipeline).map(|(objects, messages)| Manifests { objects, messages })
}

pub(super) fn report_of(
    pipeline: impl FnOnce(&mut Diagnostics) -> Result<Findings, Failed>,
) -> Result<Report, Error> {
    run(pipeline).map(|(findings, messages)| Report { findings, messages })
}
