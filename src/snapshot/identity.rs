//! How a snapshot tells objects, and the items of their lists, apart.

use crate::object::{Identity, Object};
use crate::schema::{Release, Shape, lifecycle};

/// The namespace counts as written: a snapshot is of text, whatever a cluster would make of it.
pub fn identity(object: &Object) -> Identity {
    Identity {
        group: lifecycle::current_group(object.group(), object.kind()).to_owned(),
        kind: object.kind().to_owned(),
        namespace: object.namespace().map(str::to_owned),
        name: object.name().to_owned(),
    }
}

/// Tells how list items are named. Those of custom resources go by `name` or by position.
pub fn shape<'r>(object: &Object, release: &'r Release) -> &'r Shape {
    match release.resource(object.api_version(), object.kind()) {
        Some(resource) => resource.shape,
        None => &Shape::Any,
    }
}
