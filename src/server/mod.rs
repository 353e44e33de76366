//! The API server's stages, in its order. [`Cluster`] holds what they need to know, and `admit.rs` runs them.

pub mod admission_codes;
mod admit;
mod carried;
mod cluster;
pub mod codes;
mod content;
mod custom;
mod decode;
mod doubt;
mod ledger;
mod listing;
mod live_index;
mod node;
mod object;
mod offspring;
mod plugins;
pub mod pod_security;
mod policy;
mod preconditions;
mod resource_metadata;
pub mod rule_codes;
mod rules;
mod served;
mod surroundings;
mod update;
mod update_rules;
mod warnings;
mod write;

pub use cluster::Cluster;
pub use content::{content_of, is_content_of, keep_only_content};
pub use decode::check_value;
pub use ledger::Ledger;
#[cfg(feature = "cli")]
pub use listing::List;
pub use listing::Listing;
pub use preconditions::unmet_preconditions;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub use rules::cron_schedule;
#[cfg(feature = "cli")]
pub use surroundings::CONSULTED;
pub use surroundings::is_consulted;
pub use write::{Admission, Previous, Write};
