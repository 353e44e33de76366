//! Converts objects whose API a release no longer serves.

mod autoscaler;
pub mod codes;
mod crd;

mod edit;
mod file;
#[cfg(feature = "cli")]
mod finding;
mod kinds;
mod network;
mod notes;
mod objects;
mod outdated;
mod references;
mod simple;
#[cfg(feature = "cli")]
mod skip;
mod version_change;
mod webhooks;
mod workloads;

#[cfg(feature = "cli")]
pub use file::FileChange;
pub use file::{File, Foreign};
#[cfg(feature = "cli")]
pub use finding::{Finding, Unserved};
#[cfg(feature = "cli")]
pub use objects::outdated;
pub use objects::{Removed, convert, upgrade};
#[cfg(feature = "cli")]
pub use outdated::Outdated;
#[cfg(feature = "cli")]
pub use skip::{Reading, read_or_skip, removed_in_template};
