//! The server's rules for built-in kinds, beyond their types. They read an object's stored form, as the server's do.
//!
//! Each file names the file of `kubernetes/kubernetes` that it follows, and its functions name their counterparts there,
//! as they are called in release 1.34. To check the rules against a new release, read what has changed in those.
//!
//! Only the first problem of a field is reported, so the order of the checks on one field matters.

mod access;
mod addresses;
mod admission;
mod autoscaling;
mod claim;
mod cluster;
mod config;
mod container;
mod crd;
mod cron;
mod devices;
mod downward;
mod endpoints;
mod enums;
mod env;
mod flow;
mod ingress;
mod job;
mod kinds;
mod limit_range;
pub mod metadata;
mod mount;
mod network;
mod pod;
mod probe;
mod quota;
mod resources;
mod restart;
mod scheduling;
mod security;
mod service;
mod storage;
mod text;
mod union;
mod volume;
mod volume_source;
mod webhook;
mod workload;

use super::rule_codes as codes;
#[cfg(all(feature = "cli", any(test, fuzzing)))]
pub use cron::schedule_with_zone as cron_schedule;
pub use ingress::is_for_creation_only;
pub use kinds::{builtin, builtin_as_sent};
pub use resources::{COMPUTE, COUNTED, ONE};
pub use text::{SyntaxCheck, kind_name, path_segment};
