//! A stream of manifests, stored with its secret and unstable values masked, to compare later streams with.

pub mod codes;
#[cfg(feature = "cli")]
mod compare;
mod file;
mod identity;
mod markers;
mod mask;
mod order;
mod pairing;
#[cfg(feature = "cli")]
mod read;
mod secrets;
mod take;
mod variation;

#[cfg(feature = "cli")]
pub use compare::{Difference, SnapshotComparison};
#[cfg(feature = "cli")]
pub use mask::Mask;
pub use mask::Masking;
pub use take::Snapshot;
