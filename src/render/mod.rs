//! Turns App configs into manifests.
//!
//! Every stage runs even after errors, on whatever could be read, so that one run reports all of a config's problems.
//!
//! The files form layers, and each imports only from its own layer and the ones below it:
//!
//! - `draft` renders several Apps together and validates the result. `app` takes one App through its stages, and
//!   `identity` and `promises` answer questions about its config.
//! - `standard` and `juju` are the two ways to turn an operator or a workload into objects, and `bundle` is the way for
//!   an OLM bundle. `part` is the one view of those keys that `standard` and `webhooks` read.
//! - `controller`, `files`, `ingress`, `pod`, `rbac`, `registry`, `resources`, `secrets`, `service` and `storage` each
//!   make one kind of thing, for both ways.
//! - `build` collects objects and messages, `links` ties an object's fields to the config's lines, and `stamp`,
//!   `labels` and `names` give it its metadata.
//!
//! A key that makes a new kind of object gets a file in `standard`, or in the third layer if Juju needs it too.

mod app;
mod build;
pub mod bundle;
pub mod codes;
mod controller;
pub mod crossings;
mod draft;
mod files;
mod identity;
mod ingress;
mod job_names;
pub mod juju;
mod key_advice;
mod key_order;
mod known_kinds;
mod labels;
mod links;
mod messages;
mod names;
mod part;
mod pod;
mod pod_editor;
pub mod pod_security;
mod promises;
mod rbac;
mod registry;
mod resources;
mod secrets;
mod service;
mod stamp;
mod standard;
mod storage;
pub mod webhooks;

pub use draft::{Checks, Rendered, render};
pub use key_advice::with_key_advice;
pub use key_order::lead_with;
#[cfg(feature = "cli")]
pub use labels::{COMPONENT_LABEL, NAME_LABEL};
pub use messages::with_app_findings;
