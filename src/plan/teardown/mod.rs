//! The storage of an operator that a plan tears down.
//!
//! No manifest lists a StatefulSet's claims or their volumes, so a comparison does not find them. Juju deletes both with
//! an operator, whatever the reclaim policy, since they are of no use to anything else.

mod claims;
mod fates;
mod survey;
mod users;

pub(super) use fates::{Fate, add_storage};
