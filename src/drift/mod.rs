//! Drift: predict what the server would store, then compare that with what it holds.

pub mod codes;
mod comparison;
mod deployer;
mod detect;
mod encrypted;
mod encrypted_mask;
mod extras;
mod forgive;
mod health;
mod idle_rules;
mod ignore;
mod inventory;
mod left;
mod leftovers;
mod mask;
mod namespace;
mod owners;
mod predict;
mod previous;
mod restore;
mod rewrites;
mod settings;
mod unions;
mod unmanaged;
mod update;
mod verdict;

#[cfg(test)]
mod tests;

pub use comparison::Comparison;
pub use deployer::{Deployer, Mode};
pub use detect::diff;
pub use ignore::{IgnoreRule, IgnoreRules};
pub use left::LeftField;
#[cfg(feature = "cli")]
pub use mask::{hide_in_path, mask_between};
pub use mask::{mask_secrets, mask_texts};
pub use predict::wanted_content;
pub use previous::read_previous;
#[cfg(feature = "cli")]
pub use previous::{current_releases, manifests_of_release};
pub use settings::Settings;
pub use update::{Update, in_place_of};
pub use verdict::{Drift, Entry, Evidence, OperatorTrouble, Prediction, State};
