//! What a conversion has to say, before it is tied to a file and line.

use crate::diagnostic::{Code, Diagnostics, Severity};
use crate::object::Object;
use crate::path::FieldPath;

/// Paths are those of the object as it was written, so that each message points at a line of the input.
#[derive(Debug, Default)]
pub struct Notes {
    entries: Vec<ConversionNote>,
}

#[derive(Debug)]
struct ConversionNote {
    code: Code,
    severity: Severity,
    path: FieldPath,
    message: String,
}

impl Notes {
    /// Something was loosened, invented or removed.
    pub fn note(&mut self, code: Code, path: FieldPath, message: impl Into<String>) {
        self.push(code, Severity::Note, path, message.into());
    }

    /// The result installs, but someone has to look at it.
    pub fn warn(&mut self, code: Code, path: FieldPath, message: impl Into<String>) {
        self.push(code, Severity::Warning, path, message.into());
    }

    /// The object cannot be converted without guessing.
    pub fn refuse(&mut self, code: Code, path: FieldPath, message: impl Into<String>) {
        self.push(code, Severity::Error, path, message.into());
    }

    fn push(&mut self, code: Code, severity: Severity, path: FieldPath, message: String) {
        self.entries.push(ConversionNote {
            code,
            severity,
            path,
            message,
        });
    }

    pub fn has_errors(&self) -> bool {
        self.entries
            .iter()
            .any(|note| note.severity == Severity::Error)
    }

    /// After an error nothing is converted, so the other notes would describe what did not happen.
    pub fn report(mut self, object: &Object, diagnostics: &mut Diagnostics) {
        if self.has_errors() {
            self.entries.retain(|note| note.severity == Severity::Error);
        }
        for note in self.entries {
            diagnostics.push(object.diagnostic(note.code, note.severity, &note.path, note.message));
        }
    }
}
