//! What the tests share: running programs, scratch folders and reading results.

// The benchmarks include this module, and use only a part of it.
#![allow(unused_imports)]

pub mod api;
pub mod cluster;
mod coded;
mod data;
pub mod dice;
pub mod report;
mod run;
mod scratch;

pub use data::{
    apps, files_below, find, fixture, is_crd, items_of, list, parse_yaml, repository, widget_crd,
};
pub use run::{BINARY, Run, dryrig, dryrig_command, words};
pub use scratch::Scratch;
