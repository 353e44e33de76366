//! What the readers report, before it has a file and a line.

use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::diagnostic::{Code, Diagnostic, Location, Severity};
use crate::limits;

use super::codes;

/// Something wrong at a byte offset of a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub code: &'static Code,
    pub offset: usize,
    pub message: String,
    pub help: Option<&'static str>,
}

impl Fault {
    pub fn new(code: &'static Code, offset: usize, message: impl Into<String>) -> Self {
        Self {
            code,
            offset,
            message: message.into(),
            help: None,
        }
    }

    pub fn with_help(self, help: &'static str) -> Self {
        Self {
            help: Some(help),
            ..self
        }
    }

    pub fn too_deep(offset: usize) -> Self {
        let limit = limits::NESTING;
        let message = format!("maps and lists nest deeper than the limit of {limit} levels");
        Self::new(&LIMIT_EXCEEDED, offset, message)
    }

    pub fn too_dense(offset: usize) -> Self {
        let message = format!(
            "this document holds more keys and values than the limit of {} and one more for every {} bytes",
            limits::FREE_VALUES,
            limits::BYTES_PER_FURTHER_VALUE
        );
        Self::new(&LIMIT_EXCEEDED, offset, message)
    }

    pub fn repeated_key(offset: usize, key: &str) -> Self {
        let message = format!(
            "the key `{key}` is repeated; as in kubectl, the last value replaces the earlier one"
        );
        Self::new(&codes::REPEATED_KEY, offset, message)
    }

    pub fn into_diagnostic(self, severity: Severity, location: Location) -> Diagnostic {
        let diagnostic = Diagnostic::new(*self.code, severity, self.message).at(location);
        match self.help {
            Some(help) => diagnostic.with_help(help),
            None => diagnostic,
        }
    }
}
