//! What a conversion has to say, before it is tied to a file and line.

use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::object::Object;
use crate::path::FieldPath;

/// Paths are those of the object as it was written, so that each message points at a line of the input.
#[derive(Debug, Default)]
pub struct Notes(Vec<(Severity, FieldPath, String)>);

impl Notes {
    /// Something was loosened, invented or removed.
    pub fn note(&mut self, path: FieldPath, message: impl Into<String>) {
        self.0.push((Severity::Note, path, message.into()));
    }

    /// The result installs, but someone has to look at it.
    pub fn warn(&mut self, path: FieldPath, message: impl Into<String>) {
        self.0.push((Severity::Warning, path, message.into()));
    }

    /// The object cannot be converted without guessing.
    pub fn refuse(&mut self, path: FieldPath, message: impl Into<String>) {
        self.0.push((Severity::Error, path, message.into()));
    }

    pub fn has_errors(&self) -> bool {
        self.0
            .iter()
            .any(|(severity, ..)| *severity == Severity::Error)
    }

    /// After an error nothing is converted, so the other notes would describe what did not happen.
    pub fn about(self, object: &Object) -> impl Iterator<Item = Diagnostic> {
        let least = if self.has_errors() {
            Severity::Error
        } else {
            Severity::Note
        };
        let relevant = self
            .0
            .into_iter()
            .filter(move |(severity, ..)| *severity >= least);
        relevant.map(|(severity, path, message)| {
            object.diagnostic(Code::UNSORTED, severity, &path, message)
        })
    }
}
