//! The codes of problems: explaining, allowing and denying them.

mod explain;
mod findings;
mod warnings;
