//! Compares what a config renders with what it was made from, as the server would store both.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::merge;
use crate::object::{Identity, Object};
use crate::path::FieldPath;
use crate::server::Cluster;

/// One way in which a render differs from its input. It names fields and never values, which may be secret.
pub enum Mismatch {
    Missing(Identity),
    Extra(Identity),
    Changed(Identity, FieldPath),
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Missing(identity) => write!(out, "{identity} would be missing"),
            Self::Extra(identity) => write!(out, "{identity} would be added"),
            Self::Changed(identity, field) => write!(out, "{field} of {identity} would change"),
        }
    }
}

/// `None` if the two hold the same objects, in any order.
pub fn first_mismatch<'o>(
    wanted: impl IntoIterator<Item = &'o Object>,
    rendered: &[Object],
    cluster: &Cluster<'_>,
) -> Option<Mismatch> {
    // Objects that have only a `generateName` share an identity.
    let mut unmatched: BTreeMap<Identity, Vec<&Object>> = BTreeMap::new();
    for object in rendered {
        let namesakes = unmatched.entry(cluster.identity(object)).or_default();
        namesakes.push(object);
    }
    for object in wanted {
        let identity = cluster.identity(object);
        let namesakes = unmatched.entry(identity.clone()).or_default();
        let difference = |other: &&Object| first_difference(object, other, cluster);
        if let Some(equal) = namesakes
            .iter()
            .position(|other| difference(other).is_none())
        {
            namesakes.remove(equal);
            continue;
        }
        return Some(match namesakes.first().and_then(difference) {
            Some(field) => Mismatch::Changed(identity, field),
            None => Mismatch::Missing(identity),
        });
    }
    let (extra, _) = unmatched.into_iter().find(|(_, left)| !left.is_empty())?;
    Some(Mismatch::Extra(extra))
}

pub fn first_difference(one: &Object, other: &Object, cluster: &Cluster<'_>) -> Option<FieldPath> {
    let resource = cluster.resource_or_schemaless(one.api_version(), one.kind());
    let before = stored(one, cluster);
    let after = stored(other, cluster);
    let changes = merge::compare_values(&before, &after, resource.shape);
    changes.into_iter().next().map(|change| change.path)
}

/// The content that the server would store for a new object.
pub fn stored(object: &Object, cluster: &Cluster<'_>) -> Value {
    let resource = cluster.resource_or_schemaless(object.api_version(), object.kind());
    cluster.store(object.body().clone(), None, resource)
}
