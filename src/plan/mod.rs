//! Turns drift into ordered steps that can be reviewed, approved by digest, and run later by someone else.

mod assemble;
#[cfg(feature = "cli")]
mod bundle;
pub mod codes;
mod digest;
mod gates;
mod impact;
mod one_way;
mod protect;
mod recreate;
mod refusals;
mod schema_change;
mod steps;
mod teardown;
mod triggers;

pub use assemble::plan;
#[cfg(feature = "cli")]
pub use bundle::{BundleFile, bundle};
#[cfg(feature = "cli")]
pub use digest::parse_digest;
#[cfg(feature = "cli")]
pub use impact::effect_of_patch;
#[cfg(feature = "cli")]
pub use protect::{deletes_claims, loss_from_deleting};
pub use refusals::note as note_admission;
#[cfg(feature = "cli")]
pub use schema_change::storage_version;
pub use steps::{Action, Effect, Impact, Permissions, Plan, Step};
