//! The objects that Juju makes for a pod-spec charm. `docs/juju.md` lists the few places where these differ.
//!
//! `model` holds what is known about the app. `operator`, `workload` and `resources` add the methods that render it,
//! with help from `agent_config`, `constraints`, `network` and `storage`.

mod affinity;
mod agent_config;
pub mod codes;
mod constraints;
mod dump;
mod model;
mod network;
mod operator;
mod resources;
mod scheme;
mod scripts;
mod storage;
mod unsupported;
mod workload;

pub use dump::DumpIndex;
pub use model::Model;
pub use unsupported::refuse_unsupported;
