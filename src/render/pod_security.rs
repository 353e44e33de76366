//! Holds an App's pods to its `podSecurity`.

use crate::diagnostic::Code;

pub const ALL: &[Code] = &[];
