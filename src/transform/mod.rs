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
mod context;
mod drop;
mod engine;
pub mod folder;
mod image_rule;
mod image_search;
mod images;
pub mod krm;
mod labels;
mod load;
mod metadata;
mod operations;
mod owner;
mod patch;
mod patch_read;
mod pickers;
pub mod piecewise;
mod selection;
mod sidecar;
mod spec;
mod step;
mod steps;
#[cfg_attr(not(test), expect(dead_code, reason = "no command calls it yet"))]
pub mod stream;

pub use checksum::add_checksums;
pub use context::Context;
pub use spec::{DropRule, ImageRule, PatchRule, SidecarRule, Transforms};
pub use steps::{Steps, apply};
