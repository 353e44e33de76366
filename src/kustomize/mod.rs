//! Builds kustomizations to exactly the objects of kustomize 5.8.1, or refuses.
//!
//! All of kustomize's quirks stay in here. It works on YAML nodes, whose quoting and tags change its results, so this
//! module has a tree of its own in `tree`, and gives ordinary objects only at the end. `docs/kustomize.md` is the manual.

mod accumulate;
mod agenda;
mod build;
mod build_metadata;
pub mod codes;
mod config;
mod files;
mod finish;
mod generators;
mod graph;
mod patch;
mod resource;
mod schema;
mod select;
mod specs;
mod transformers;
mod tree;

pub use build::{Built, Forest};
pub use files::{FILE_NAMES, Files, Found, KustomizationFile};
pub use graph::read_kustomization;
pub use tree::string_as_go_writes_it;
#[cfg(any(test, fuzzing))]
pub use tree::{Node, Reading, normalised_timestamp, scan, to_value, to_yaml};
