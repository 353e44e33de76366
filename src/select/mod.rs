//! Ways to pick objects and fields: targets, `KIND/NAME`, patterns and jq paths.

pub mod clue;
pub mod codes;
pub mod index;
pub mod jq;
pub mod kind_name;
pub mod pattern;
pub mod target;
pub mod text;
