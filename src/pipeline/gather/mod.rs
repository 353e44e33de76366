//! Reads a folder as a deployer would: builds its kustomizations, renders its charts and finds its loose manifests.
//!
//! It reaches files and other programs only through `FileTree` and `Programs`, which the command line supplies.

mod beyond_build;
mod classify;
mod cluster_choice;
pub mod codes;
mod crds;
mod folders;
mod following;
mod gathered;
mod kustomizations;
mod roots;
mod stale_targets;
mod unlisted;
mod walk;

pub use beyond_build::hidden_by_config;
pub use cluster_choice::keep_cluster;
pub use crds::add_repository_crds;
pub use folders::{AppFolders, GatherRequest, gather};
pub use following::{FollowRequest, follow};
pub use gathered::{Gathered, Templates, unit_sources};
pub use stale_targets::stale_targets;
