//! The system's errors, as messages that name the file.

use std::io;
use std::path::Path;

use super::codes;
use crate::diagnostic::Diagnostic;

pub fn cannot_read(path: &Path, error: &io::Error) -> Diagnostic {
    let message = format!("cannot read {}: {error}", path.display());
    Diagnostic::error(codes::CANNOT_READ, message)
}

/// `verb` says what the change was, such as "write" or "remove".
pub fn cannot_change(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let message = format!("cannot {verb} {}: {error}", path.display());
    Diagnostic::error(codes::CANNOT_WRITE, message)
}
