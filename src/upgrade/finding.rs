//! What `upgrade --check` lists.

use super::outdated::Outdated;
use crate::diagnostic::{Location, Subject};
use crate::object::Object;
use crate::path::FieldPath;

/// One field that names a removed API version.
pub struct Finding {
    pub api_version: String,
    pub subject: Subject,
    pub location: Option<Location>,
    pub outdated: Outdated,
    /// Where the version stands, if not in the object itself, such as "the Helm release shop".
    pub found_in: Option<String>,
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
            found_in: None,
        }
    }
}

/// A custom resource in a version that its CRD does not serve.
pub struct Unserved {
    pub api_version: String,
    pub subject: Subject,
    pub location: Option<Location>,
    /// The versions that it does serve.
    pub served: Vec<String>,
}

impl Unserved {
    pub fn new(object: &Object, namespace: Option<String>, served: Vec<String>) -> Self {
        Self {
            api_version: object.api_version().to_owned(),
            subject: Subject {
                namespace,
                ..object.subject()
            },
            location: object.origin().locate(&FieldPath::of("apiVersion")),
            served,
        }
    }
}
