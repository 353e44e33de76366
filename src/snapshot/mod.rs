//! A stream of manifests, stored with its secret and unstable values masked, to compare later streams with.

pub mod codes;
mod compare;
mod file;
mod identity;
mod markers;
mod mask;
mod order;
mod pairing;
mod secrets;
mod take;
mod variation;

pub use compare::{Difference, SnapshotComparison};
pub use mask::{Mask, Masking};
pub use take::Snapshot;
