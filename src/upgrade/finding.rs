//! What `upgrade --check` lists.

use super::outdated::Outdated;
use crate::diagnostic::{Location, Subject};
use crate::object::Object;

/// One field that names a removed API version.
pub struct Finding {
    pub api_version: String,
    pub subject: Subject,
    pub location: Option<Location>,
    pub outdated: Outdated,
}

impl Finding {
    /// `namespace` is the one that the object ends up in.
    pub fn new(object: &Object, namespace: Option<String>, outdated: Outdated) -> Self {
        Self {
            api_version: object.api_version().to_owned(),
            subject: Subject {
                namespace,
                ..object.subject()
            },
            location: object.origin().locate(&outdated.path),
            outdated,
        }
    }
}
