//! What every plugin knows of a write, beside the object's new body.

use std::sync::Arc;

use serde_json::Value;

use crate::cel::Unknown;
use crate::diagnostic::{Code, Diagnostic};
use crate::kube::GroupKind;
use crate::object::Object;
use crate::path::FieldPath;
use crate::schema::Scope;
use crate::server::cluster::Cluster;
use crate::server::surroundings::{Consulted, NAMESPACE, Surroundings};
use crate::server::write::Write;

pub const POD: GroupKind<'static> = GroupKind::core("Pod");
pub const CLAIM: GroupKind<'static> = GroupKind::core("PersistentVolumeClaim");

pub struct Request<'r> {
    pub cluster: &'r Cluster<'r>,
    pub object: &'r Object,
    pub kind: GroupKind<'r>,
    pub is_namespaced: bool,
    /// `None` also if nothing says which it is.
    pub namespace: Option<&'r str>,
    /// The stored object, with its status.
    pub old: Option<&'r Value>,
    pub unknowns: &'r [(FieldPath, Unknown)],
}

impl<'r> Request<'r> {
    pub fn of(write: Write<'r>, old: Option<&'r Value>, cluster: &'r Cluster<'r>) -> Self {
        let object = write.new;
        let is_namespaced =
            cluster.catalog().scope(object.group(), object.kind()) != Some(Scope::Cluster);
        Self {
            cluster,
            object,
            kind: GroupKind::of(object),
            is_namespaced,
            namespace: object
                .namespace()
                .or(cluster.namespace())
                .filter(|_| is_namespaced),
            old,
            unknowns: write.unknowns,
        }
    }

    pub fn creates(&self, kind: GroupKind<'_>) -> bool {
        self.kind == kind && self.old.is_none()
    }

    pub fn surroundings(&self) -> &'r Surroundings {
        self.cluster.surroundings()
    }

    /// The objects of a kind in its namespace. If that is not known, they are the input's others that name none.
    pub fn neighbours(
        &self,
        kind: GroupKind<'_>,
    ) -> impl Iterator<Item = &'r Arc<Consulted>> + use<'r> {
        let is_namespaced = self.is_namespaced;
        let found = self
            .surroundings()
            .within(kind, self.namespace.unwrap_or_default());
        found.filter(move |_| is_namespaced)
    }

    pub fn namespace_object(&self) -> Option<&'r Consulted> {
        self.global(NAMESPACE, self.namespace?)
    }

    pub fn global(&self, kind: GroupKind<'_>, name: &str) -> Option<&'r Consulted> {
        self.surroundings().named(kind, "", name).map(Arc::as_ref)
    }

    /// The error for a cluster-scoped object that is not at hand, if it is known not to exist.
    pub fn absence(&self, code: Code, kind: GroupKind<'_>, name: &str) -> Option<Diagnostic> {
        let is_absent =
            self.cluster.lists(kind, None) && !self.cluster.is_supplied_elsewhere(kind, name);
        let message = || {
            format!(
                "neither the dump nor the input has the {} `{name}`",
                kind.kind
            )
        };
        let known = self.surroundings().all(kind).map(|other| other.name());
        is_absent.then(|| Diagnostic::error(code, message()).suggesting(name, known))
    }
}
