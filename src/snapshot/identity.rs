//! How a snapshot tells objects, and the items of their lists, apart.

use std::sync::LazyLock;

use crate::object::{Identity, Object};
use crate::schema::{Catalog, Shape};

static BUILT_IN: LazyLock<Catalog<'static>> = LazyLock::new(Catalog::default);

/// The namespace counts as written: a snapshot is of text, whatever a cluster would make of it.
pub fn identity(object: &Object) -> Identity {
    Identity {
        namespace: object.namespace().map(str::to_owned),
        ..BUILT_IN.identity(object, None)
    }
}

/// Tells how list items are named. Those of custom resources go by `name` or by position.
pub fn shape(object: &Object) -> &'static Shape {
    match BUILT_IN.resource(object.api_version(), object.kind()) {
        Some(resource) => resource.shape,
        None => &Shape::Any,
    }
}
