//! Render, post-render, upgrade, validate and diff Kubernetes manifests with no cluster.

// Parts of the engine are reached only from the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
#![allow(dead_code, unused_imports)] // until every command is wired up

mod catalog;
#[cfg(feature = "cli")]
mod cli;
mod config;
mod diagnostic;
mod drift;
mod limits;
mod merge;
mod object;
mod path;
mod plan;
mod render;
mod report;
mod snapshot;
#[cfg(test)]
mod testing;
mod transform;
mod upgrade;
mod validate;
mod yaml;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use diagnostic::{Diagnostic, Severity};
pub use yaml::Source;
