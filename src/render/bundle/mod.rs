//! Turns an OLM bundle into plain manifests, by the rules of operator-controller's `registry+v1` renderer.
//!
//! `contents` reads the files, `csv` types what the ClusterServiceVersion says, and `check` and `watch` refuse what OLM
//! would. `manifests`, `permissions`, `deployments` and `webhooks` each make their objects, and `install` calls them in turn.

mod check;
pub mod codes;
mod contents;
mod csv;
mod dependencies;
mod deployments;
mod install;
mod installation;
mod manifests;
mod mounts;
mod names;
mod permissions;
mod prune;
#[cfg(feature = "cli")]
mod recognise;
mod settings;
mod watch;
mod webhooks;

pub use install::read;
#[cfg(feature = "cli")]
pub use recognise::{annotates_bundle, app_for, is_bundle};
