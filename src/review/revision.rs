//! One side of a review.

use crate::ecosystem::placement::Placement;
use crate::object::{Identity, Object, ValueExt};
use crate::server::Cluster;

/// A unit's root and its name.
pub type UnitKey<'u> = (&'u str, &'u str);

/// Its names are those that it has in the newer revision, whichever side it is on.
pub struct RevisionUnit<'o> {
    pub name: String,
    /// For a unit that has not been followed to, `root` is its own name.
    pub placement: Placement,
    pub objects: Vec<&'o Object>,
    /// The namespace that its App names.
    pub namespace: Option<&'o str>,
}

/// An object of one revision, and where it goes.
#[derive(Clone)]
pub struct Placed<'u> {
    pub object: &'u Object,
    pub identity: Identity,
    pub unit: &'u RevisionUnit<'u>,
}

impl RevisionUnit<'_> {
    pub fn key(&self) -> UnitKey<'_> {
        (&self.placement.root, &self.name)
    }

    pub fn is_followed(&self) -> bool {
        self.placement.parent.is_some()
    }

    pub fn placed<'u>(&'u self, cluster: &Cluster<'_>) -> Vec<Placed<'u>> {
        let place = |object: &&'u Object| {
            let mut identity = cluster
                .catalog()
                .identity(object, self.namespace.or(cluster.namespace()));
            if identity.name.is_empty() {
                object
                    .body()
                    .at("metadata.generateName")
                    .text()
                    .clone_into(&mut identity.name);
            }
            Placed {
                object,
                identity,
                unit: self,
            }
        };
        self.objects.iter().map(place).collect()
    }
}
