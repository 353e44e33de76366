//! The order of a snapshot's objects and keys. The same data gives the same file, so that version control shows only
//! real changes.

use super::identity::identity;
use crate::object::Object;
use crate::render::lead_with;
use crate::yaml;

pub fn sort(objects: &mut [Object]) {
    objects.sort_by_cached_key(|object| {
        let identity = identity(object);
        (
            identity.kind,
            identity.group,
            identity.namespace,
            identity.name,
            text_of(object),
        )
    });
}

/// An object as YAML, with its type and metadata first and all other keys sorted.
pub fn text_of(object: &Object) -> String {
    let mut body = object.body().clone();
    body.sort_all_objects();
    lead_with(&mut body, &["apiVersion", "kind", "metadata"]);
    yaml::to_yaml(&body)
}
