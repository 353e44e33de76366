//! Converts objects whose API a release no longer serves.

mod autoscaler;
pub mod codes;
mod crd;
mod edit;
mod file;
mod kinds;
mod network;
mod notes;
mod objects;
mod outdated;
mod references;
mod simple;
mod skip;
mod version_change;
mod webhooks;
mod workloads;

pub use file::{Change, File, Foreign, Upgraded};
pub use objects::{Removed, convert, outdated, upgrade};
pub use outdated::Outdated;
pub use skip::read_or_skip;
