//! What must hold for any input to each of dryrig's own parsers. The targets in `fuzz/` and seeded tests both run these.
//!
//! Each function panics if its property fails, and returns whether the input parsed, without which it proves little.

mod arguments;
mod cel;
mod config;
mod deployers;
mod drift;
mod file_tree;
mod formats;
mod gitops;
mod kube_values;
mod kustomize;
mod output;
#[cfg(test)]
mod sample;
mod text;

pub use crate::yaml::properties::check as yaml;
pub use cel::cel;
pub use config::config;
pub use drift::{field_path, managed_fields};
pub use gitops::gitops;
pub use kube_values::{image, quantity, selector};
pub use kustomize::kustomize;
pub use text::text;
