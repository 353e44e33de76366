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
mod ignore;
mod inventory;
mod leftovers;
mod mask;
mod namespace;
mod owners;
mod predict;
mod previous;
mod restore;
mod settings;
mod unions;
mod update;
mod verdict;

#[cfg(test)]
mod tests;

pub use comparison::Comparison;
pub use deployer::{Deployer, Mode};
pub use detect::diff;
pub use ignore::IgnoreRule;
#[cfg(feature = "cli")]
pub use mask::{hide_in_path, mask_between};
pub use mask::{mask_secrets, mask_texts};
pub use predict::wanted_content;
pub use previous::read_previous;
pub use settings::Settings;
pub use update::{Update, in_place_of};
pub use verdict::{Drift, Entry, Evidence, OperatorTrouble, Prediction, State};
