//! Ways to pick objects and fields: targets, patterns and jq paths.

pub mod jq;
pub mod pattern;
pub mod target;
