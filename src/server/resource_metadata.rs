//! The metadata of a resource that is not built in. It has one type in every resource, whatever the schema says.

use super::decode::{Decoded, decode};
use super::doubt::unless_newer;
use super::node::Node;
use super::rules::{self, SyntaxCheck, metadata};
use crate::schema::Release;

/// What a resource's name must be.
#[derive(Clone, Copy)]
pub enum Naming {
    Required(SyntaxCheck),
    /// An embedded resource needs no name.
    Optional,
}

pub fn check_metadata(resource: &Node<'_>, naming: Naming, release: &Release) {
    let meta = resource.at("metadata");
    let Decoded { unknown, mistyped } = decode(meta.value(), release.object_meta());
    if mistyped.is_empty() {
        match naming {
            Naming::Required(syntax) => metadata::name(&meta, syntax),
            Naming::Optional => {
                meta.at("name").is(rules::path_segment);
            }
        }
        metadata::common(&meta);
    }
    for problem in mistyped {
        meta.report(problem);
    }
    for problem in unknown {
        meta.report(unless_newer(problem, meta.versions()));
    }
}
