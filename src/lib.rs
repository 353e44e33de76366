//! Render, post-render, upgrade, validate and diff Kubernetes manifests with no cluster.
//!
//! Each function maps values to values: none touches a file, the environment, a clock or a socket.
//!
//! ```
#![doc = include_str!("../examples/library.rs")]
//! ```

#![warn(missing_docs)]

mod api;
mod cel;
#[cfg(feature = "cli")]
mod cli;
mod config;
mod data;
mod diagnostic;
mod drift;
mod ecosystem;
mod fingerprint;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub mod fuzzing;
#[cfg(feature = "cli")]
mod gitops;
mod hex;
#[cfg(feature = "cli")]
mod import;
mod kube;
#[cfg(feature = "cli")]
mod kustomize;
mod limits;
mod merge;
mod object;
mod path;
mod pipeline;
mod plan;
mod render;
mod report;
#[cfg(feature = "cli")]
mod review;
mod schema;
mod select;
mod server;
mod snapshot;
#[cfg(feature = "cli")]
mod sources;
#[cfg(test)]
mod testing;
mod transform;
mod upgrade;
mod validate;
mod yaml;

pub use api::{
    Error, Manifests, Options, Report, diff, explain, plan, post_render, render, snapshot, upgrade,
    validate,
};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use diagnostic::{Diagnostic, Severity};
pub use drift::Mode;
pub use object::{Loader, NoFiles};
pub use yaml::Source;
