//! The codes of the problems of an import.

use crate::diagnostic::Code;

pub const ALL: &[Code] = &[];
