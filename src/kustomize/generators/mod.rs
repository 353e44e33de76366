//! Generated ConfigMaps and Secrets, and the hash at the end of their names.

mod generate;
mod hash;
mod sources;

pub use generate::{Generated, GeneratedKind, generate};
pub use hash::add_hashes;
