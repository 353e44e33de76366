//! Turns manifests into an App config that renders back to them.

pub mod codes;
