//! The system's errors, as messages that name the file.

use std::io;
use std::path::Path;

use super::codes;
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::diagnostic::{Code, Diagnostic};

pub fn cannot_read(path: &Path, error: &io::Error) -> Diagnostic {
    let message = format!("cannot read {}: {error}", path.display());
    Diagnostic::error(code_of_read(error, codes::CANNOT_READ), message)
}

/// The code for a read that failed: `usual`, unless there was too much to read.
pub fn code_of_read(error: &io::Error, usual: Code) -> Code {
    match error.kind() {
        io::ErrorKind::FileTooLarge => LIMIT_EXCEEDED,
        _ => usual,
    }
}

/// `verb` says what the change was, such as "write" or "remove".
pub fn cannot_change(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let message = format!("cannot {verb} {}: {error}", path.display());
    Diagnostic::error(codes::CANNOT_WRITE, message)
}
