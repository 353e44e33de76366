//! Reads a folder as a deployer would: builds its kustomizations, renders its charts and finds its loose manifests.
//!
//! It reaches files and other programs only through [`FileTree`] and [`Programs`], which the command line supplies.

mod beyond_build;
mod charts;
mod classify;
pub mod codes;
mod crds;
mod folders;
mod gathered;
mod ignores;
mod kustomizations;
mod stale_targets;
mod surroundings;
mod unlisted;
mod walk;

pub use charts::ChartSettings;
pub use folders::{AppFolders, GatherRequest, gather};
pub use gathered::{Gathered, Templates};
pub use ignores::Exclusions;
pub use stale_targets::stale_targets;
pub use surroundings::{FileTree, HelmCall, Listed, Printed, Programs, work_tree_of};
