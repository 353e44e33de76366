//! Warns of what crosses from one App to another, or stays behind in an App's old namespace.

use crate::diagnostic::Code;

pub const ALL: &[Code] = &[];
