//! Turns existing manifests into an App config that renders back to them.
//!
//! Nothing here knows for certain what a key renders to. Each file proposes keys, `trial` renders the proposal, and an
//! object that does not come back equal stays a plain manifest.
//!
//! - `prepare` makes manifests of the input: `left_out` picks what no deployer should apply, `dumped` removes what the
//!   cluster has added, and `trim` removes what the server would fill in anyway.
//! - `apps` divides the objects among Apps, and `naming` names those and their parts.
//! - `convert` writes each App. `frame` holds what all of its objects share, and `pool` those that are still to be placed.
//! - `part` makes a workload's keys with `controller` and `claims`, and `companions` adds the objects that go with it.
//!   `data` takes ConfigMaps and Secrets, `resources` keeps the rest, and `defaults` shortens the whole.
//! - `folder` holds the files, `text` spells them, and `summary` tells the user what became of each object.

mod apps;
mod claims;
pub mod codes;
mod companions;
mod controller;
mod convert;
mod data;
mod defaults;
mod dumped;
mod exposure;
mod folder;
mod frame;
mod left_out;
mod naming;
mod part;
mod pool;
mod prepare;
mod resources;
mod round_trip;
mod summary;
mod text;
mod trial;
mod trim;

pub use convert::convert;
pub use folder::{ConfigFolder, PRIVATE_FOLDER};
pub use prepare::{remove_cluster_state, settle};
pub use round_trip::first_mismatch;
pub use summary::Summary;
