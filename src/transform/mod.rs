//! Post-render steps, shared by `post-render` and `render`.
//!
//! Every step is idempotent, and touches an object only to change it, so the others are printed as they came.
//!
//! [`Steps`] puts the steps in order, `step` says what a step must provide, and `engine` runs them. `stream` goes from
//! input to printed YAML, and takes a long stream in `batches` when every step's reach allows it.

mod add;
mod batches;
mod checksum;
pub mod codes;
mod drop;
mod engine;
#[cfg(feature = "cli")]
pub mod folder;
mod image_rule;
mod image_search;
mod images;
pub mod krm;
mod labels;
pub mod load;
mod metadata;
mod mirrors;
mod operations;
mod owner;
mod patch;
mod patch_origin;
mod patch_read;
mod pickers;
mod selection;
mod sidecar;
mod spec;
mod step;
mod steps;
pub mod stream;
mod target_search;
mod targeting;

pub use checksum::{CHECKSUM_ANNOTATION, add_checksums};
pub use spec::{DropRule, ImageRule, PatchRule, SidecarRule, Transforms};
pub use steps::Steps;
