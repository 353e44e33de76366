//! Everything that is known about the cluster that manifests are meant for.

use std::sync::Arc;

use crate::diagnostic::Policy;
use crate::kube::KubeVersion;
use crate::object::{Identity, Object};
use crate::schema::json_schema::JsonSchemas;
use crate::schema::{Catalog, Release, Resource};

/// A release, CRDs, a default namespace and the live objects. Every command is a view of one of these.
///
/// Where two CRDs define one kind, the one among the inputs wins, since it is about to be installed. Then comes one that
/// the user has given apart from them, then the live one, and last one from elsewhere in the repository.
/// A JSON schema counts only for a kind that has no CRD.
///
/// Clones share their schemas, so each type and each CRD is compiled at most once in a run.
#[derive(Clone, Debug)]
pub struct Cluster<'o> {
    catalog: Arc<Catalog<'o>>,
    /// It has the catalogue's schemas, and the target version.
    release: Release,
    is_version_known: bool,
    namespace: Option<&'o str>,
    live: &'o [Object],
    policy: &'o Policy,
}

impl<'o> Cluster<'o> {
    /// A cluster of the default release. `crds` are those that the user has given apart from the inputs.
    pub fn new(crds: &'o [Object], live: &'o [Object], policy: &'o Policy) -> Self {
        let release = Release::default();
        Self {
            catalog: Arc::new(Catalog::of(&release, crds.iter().chain(live))),
            release,
            is_version_known: false,
            namespace: None,
            live,
            policy,
        }
    }

    /// A cluster of which nothing is known.
    #[cfg(test)]
    pub fn unknown() -> Self {
        const NO_POLICY: &Policy = &Policy {
            allowed: Vec::new(),
            denied: Vec::new(),
        };
        Self::new(&[], &[], NO_POLICY)
    }

    /// Sets the target release, unless `version` is `None`.
    #[must_use]
    pub fn at_version(mut self, version: Option<KubeVersion>) -> Self {
        if let Some(version) = version {
            self.release = self.release.with_version(version);
            self.is_version_known = true;
        }
        self
    }

    /// Sets the release that holds where neither the request nor an App names one.
    #[must_use]
    pub fn usually_at(mut self, version: Option<KubeVersion>) -> Self {
        if let Some(version) = version {
            self.release = self.release.with_version(version);
        }
        self
    }

    /// Sets the namespace of objects that name none, unless `namespace` is `None`.
    #[must_use]
    pub fn in_namespace(mut self, namespace: Option<&'o str>) -> Self {
        self.namespace = namespace.or(self.namespace);
        self
    }

    #[must_use]
    pub fn with_fallback_crds(mut self, crds: &'o [Object]) -> Self {
        if !crds.is_empty() {
            self.catalog = Arc::new(self.catalog.backed_by(crds));
        }
        self
    }

    #[must_use]
    pub fn with_json_schemas(mut self, schemas: &'o JsonSchemas) -> Self {
        self.catalog = Arc::new(self.catalog.with_json_schemas(schemas));
        self
    }

    /// The cluster once the CRDs among these inputs are installed.
    #[must_use]
    pub fn with_crds_of(&self, inputs: impl IntoIterator<Item = &'o Object>) -> Self {
        let mut cluster = self.clone();
        let mut crds = inputs
            .into_iter()
            .filter(|object| object.is_crd())
            .peekable();
        if crds.peek().is_some() {
            cluster.catalog = Arc::new(self.catalog.overridden_by(crds));
        }
        cluster
    }

    pub fn catalog(&self) -> &Catalog<'o> {
        &self.catalog
    }

    pub fn release(&self) -> &Release {
        &self.release
    }

    /// The target release, which is the default one if nobody has named it.
    pub fn version(&self) -> KubeVersion {
        self.release.version()
    }

    /// The target release, if a flag, a variable or a config has named it.
    pub fn known_version(&self) -> Option<KubeVersion> {
        self.is_version_known.then(|| self.version())
    }

    pub fn namespace(&self) -> Option<&'o str> {
        self.namespace
    }

    pub fn live(&self) -> &'o [Object] {
        self.live
    }

    /// The problems that the user has allowed or denied.
    pub fn policy(&self) -> &'o Policy {
        self.policy
    }

    /// Which object this is, once it is in the default namespace.
    pub fn identity(&self, object: &Object) -> Identity {
        self.catalog.identity(object, self.namespace)
    }

    /// The schema of a kind, or a free-form one if none is at hand.
    pub fn resource_or_schemaless(&self, api_version: &str, kind: &str) -> Resource<'_> {
        let known = self.catalog.resource(api_version, kind);
        known.unwrap_or_else(|| self.release.schemaless())
    }
}
