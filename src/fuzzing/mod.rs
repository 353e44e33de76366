//! What must hold for any input to each of dryrig's own parsers. The targets in `fuzz/` and seeded tests both run these.
//!
//! Each function panics if its property fails, and returns whether the input parsed, without which it proves little.

mod cel;
mod drift;
mod kube_values;
#[cfg(test)]
mod sample;

pub use crate::yaml::properties::check as yaml;
pub use cel::cel;
pub use drift::{field_path, managed_fields};
pub use kube_values::{image, quantity, selector};
