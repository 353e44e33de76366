//! The codes of the problems of an OLM bundle.

use crate::diagnostic::Code;

pub const ALL: &[Code] = &[];
