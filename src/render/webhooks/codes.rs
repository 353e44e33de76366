//! The codes of the problems of a part's `webhooks`.

use crate::diagnostic::Code;

pub const ALL: &[Code] = &[];
