//! Which objects can find one another, when some of them name no namespace.

use crate::object::Object;
use crate::server::Cluster;

/// Where an object can be found. An index lists each object under its own whereabouts, and under `Anywhere`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Whereabouts<'o> {
    Namespace(&'o str),
    /// The object names no namespace and none was given, so it may end up in any.
    Unstated,
    /// All objects together, for a search that starts from an unstated namespace.
    Anywhere,
}

impl<'o> Whereabouts<'o> {
    pub fn of(object: &'o Object, cluster: &Cluster<'o>) -> Self {
        match object.namespace().or(cluster.namespace()) {
            Some(namespace) => Self::Namespace(namespace),
            None => Self::Unstated,
        }
    }

    /// Where an index lists the objects that may end up in the same namespace as one that is here.
    pub fn reach(self) -> impl Iterator<Item = Self> {
        let places = match self {
            Self::Namespace(_) => [Some(self), Some(Self::Unstated)],
            Self::Unstated | Self::Anywhere => [Some(Self::Anywhere), None],
        };
        places.into_iter().flatten()
    }
}

/// What a search has covered, for a message that says what it did not find.
pub fn searched_places(cluster: &Cluster<'_>) -> &'static str {
    if cluster.live().is_empty() {
        "the input"
    } else {
        "the input or the dump"
    }
}
