//! Finds the live and the previous counterpart of each desired object.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::comparison::Comparison;
use super::{codes, namespace};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::object::{Identity, Object};
use crate::path::FieldPath;
use crate::server::Cluster;

pub struct Inventory<'o, 'c> {
    pub cluster: &'c Cluster<'o>,
    /// Where objects that name no namespace go.
    pub namespace: &'o str,
    /// In the dump's order, each once.
    pub live: IndexMap<Identity, &'o Object, foldhash::fast::RandomState>,
    previous: HashMap<Identity, &'o Object>,
}

impl<'o, 'c> Inventory<'o, 'c> {
    pub fn of(
        comparison: Comparison<'o>,
        cluster: &'c Cluster<'o>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let namespace = match cluster.namespace() {
            Some(given) => given,
            None => namespace::assume(comparison, cluster, diagnostics)?,
        };
        let mut inventory = Self {
            cluster,
            namespace,
            live: IndexMap::default(),
            previous: HashMap::default(),
        };
        inventory.live.reserve(cluster.live().len());
        for object in cluster.live() {
            if let Err(problem) = inventory.add_live(object) {
                diagnostics.push(problem);
            }
        }
        diagnostics.check()?;
        for object in comparison.previous.unwrap_or_default() {
            let identity = inventory.identify(object);
            inventory.previous.insert(identity, object);
        }
        Ok(inventory)
    }

    fn add_live(&mut self, object: &'o Object) -> Result<(), Diagnostic> {
        if object.name().is_empty() {
            let message = "a live object always has a name, so this is not a dump";
            return Err(object.error(codes::NOT_A_DUMP, &FieldPath::of("metadata"), message));
        }
        // In a dump, an object of an unknown kind with no namespace is cluster-scoped.
        let default_namespace = self
            .cluster
            .knows_scope_of(object)
            .then_some(self.namespace);
        let identity = self.cluster.catalog().identity(object, default_namespace);
        let first = *self.live.entry(identity).or_insert(object);
        // `kubectl get all,deploy` lists an object twice, which is harmless.
        if is_same_revision(first, object) {
            return Ok(());
        }
        let name = FieldPath::of("metadata.name");
        let mut message = "the dump holds two different revisions of this object".to_owned();
        if let Some(location) = first.origin().locate(&name) {
            message += &format!(" (the other is at {location})");
        }
        Err(object
            .error(codes::CONFLICTING_DUMPS, &name, message)
            .with_help("take one fresh dump"))
    }

    /// An object of an unknown kind is cluster-scoped if the dump holds it so.
    pub fn identify(&self, object: &Object) -> Identity {
        let identity = self
            .cluster
            .catalog()
            .identity(object, Some(self.namespace));
        if self.cluster.knows_scope_of(object) {
            return identity;
        }
        let cluster_scoped = Identity {
            namespace: None,
            ..identity.clone()
        };
        if self.live.contains_key(&cluster_scoped) {
            cluster_scoped
        } else {
            identity
        }
    }

    pub fn live(&self, identity: &Identity) -> Option<&'o Object> {
        self.live.get(identity).copied()
    }

    pub fn previous(&self, identity: &Identity) -> Option<&'o Object> {
        self.previous.get(identity).copied()
    }
}

fn is_same_revision(one: &Object, other: &Object) -> bool {
    let is_same = |path: &str| one.view().at(path).value() == other.view().at(path).value();
    std::ptr::eq(one, other) || (is_same("metadata.uid") && is_same("metadata.resourceVersion"))
}
