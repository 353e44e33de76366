//! One [`Request`], one way to load its inputs, and one function for each command.
//!
//! The command line and the public API only build a request and show its result, so they cannot disagree.

mod apps;
#[cfg(feature = "cli")]
mod build;
pub mod codes;
mod compare;
mod coverage;
mod desired;
#[cfg(feature = "cli")]
mod dump_needs;
#[cfg(feature = "cli")]
pub mod dump_record;
mod explain;
mod folder_inputs;
#[cfg(feature = "cli")]
pub mod gather;
#[cfg(feature = "cli")]
pub mod import;
#[cfg(feature = "cli")]
pub mod init;
mod loading;
mod one_cluster;
mod overlaps;
mod post_render;
mod problem_list;
mod render;
mod request;
#[cfg(feature = "cli")]
pub mod review;
mod rival_crds;
mod snapshot;
mod steps;
mod target;
mod upgrade;
#[cfg(feature = "cli")]
pub mod upgrade_files;
#[cfg(feature = "cli")]
mod upgrade_findings;
mod validate;

#[cfg(feature = "cli")]
pub use build::build;
pub use compare::{CompareInputs, PlanRequest, diff, plan};
pub use coverage::Coverage;
#[cfg(feature = "cli")]
pub use desired::{FOLDER_CONFIG, config_stands_for_folder};
#[cfg(feature = "cli")]
pub use dump_needs::{DumpNeeds, dump_needs};
pub use explain::CodeBook;
#[cfg(feature = "cli")]
pub use folder_inputs::FolderInputs;
pub use post_render::post_render;
pub use render::render;
#[cfg(feature = "cli")]
pub use request::{AddedInput, StepRequest, WhenEmpty};
pub use request::{CompareRequest, Request, TargetRequest};
#[cfg(feature = "cli")]
pub use snapshot::compare_snapshot;
pub use snapshot::{SnapshotRequest, take_snapshot};
pub use upgrade::upgrade;
pub use validate::{Teardown, Validation, validate};
