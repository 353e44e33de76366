//! The codes of the problems of Juju's constraints and devices.

use crate::diagnostic::Code;

pub const ALL: &[Code] = &[];
