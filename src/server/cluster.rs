//! Everything that is known about the cluster that manifests are meant for.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::listing::Listing;
use super::live_index::LiveIndex;
use super::pod_security::Profile;
use super::surroundings::{Sources, Surroundings, is_consulted};
use crate::diagnostic::Policy;
use crate::kube::{GroupKind, KubeVersion};
use crate::object::{Identity, Object};
use crate::schema::json_schema::JsonSchemas;
use crate::schema::{Catalog, Release, Resource, Scope, lifecycle};
use crate::upgrade;

/// A release with its feature gates, CRDs, a default namespace and the live objects. Every command is a view of one of these.
///
/// Where two CRDs define one kind, the one among the inputs wins, since it is about to be installed. Then comes one that
/// the user has given apart from them, then the live one, and last one from elsewhere in the repository.
/// A JSON schema counts only for a kind that has no CRD.
///
/// Clones share their schemas, so each type and each CRD is compiled at most once in a run.
#[derive(Clone, Debug)]
pub struct Cluster<'o> {
    catalog: Arc<Catalog<'o>>,

    is_version_known: bool,
    namespace: Option<&'o str>,
    live: &'o [Object],
    listing: Option<&'o Listing>,
    live_index: Arc<OnceLock<LiveIndex>>,
    /// Those of the dump are gathered when admission first asks.
    surroundings: Arc<OnceLock<Surroundings>>,
    /// The kinds and names of the cluster-scoped objects that some other unit of the run may create.
    supplied_elsewhere: Arc<HashSet<(&'o str, &'o str)>>,
    /// What holds in a namespace that has no label of its own.
    pod_security: Option<Profile>,
    policy: &'o Policy,
}

impl<'o> Cluster<'o> {
    /// `crds` are those that the user has given apart from the inputs.
    pub fn new(
        release: &Release,
        crds: &'o [Object],
        live: &'o [Object],
        policy: &'o Policy,
    ) -> Self {
        Self {
            catalog: Arc::new(Catalog::of(release, crds.iter().chain(live))),
            is_version_known: false,
            namespace: None,
            live,
            listing: None,
            live_index: Arc::default(),
            surroundings: Arc::default(),
            supplied_elsewhere: Arc::default(),
            pod_security: None,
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
        Self::new(&Release::default(), &[], &[], NO_POLICY)
    }

    /// Sets the target release, unless `version` is `None`.
    #[must_use]
    pub fn at_version(mut self, version: Option<KubeVersion>) -> Self {
        if let Some(version) = version {
            if version != self.version() {
                self.catalog = Arc::new(
                    self.catalog
                        .in_release(self.release().with_version(version)),
                );
            }
            self.is_version_known = true;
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

    #[must_use]
    pub fn listed_as(mut self, listing: Option<&'o Listing>) -> Self {
        self.listing = listing;
        self
    }

    /// What the dump says that it has listed.
    pub fn listing(&self) -> Option<&'o Listing> {
        self.listing
    }

    /// Whether an object of this kind that the dump lacks, in a namespace or in the cluster, does not exist.
    pub(super) fn lists(&self, kind: GroupKind<'_>, namespace: Option<&str>) -> bool {
        match self.listing {
            Some(listing) => listing.covers(kind, namespace),
            None => self.surroundings().seems_to_list(kind),
        }
    }

    #[must_use]
    pub fn enforcing(mut self, pod_security: Option<Profile>) -> Self {
        self.pod_security = pod_security;
        self
    }

    /// The cluster once the namespaces, limits, quotas, classes and policies among these inputs are in force.
    #[must_use]
    pub fn with_admission_of(&self, inputs: &[&Object]) -> Self {
        let mut cluster = self.clone();
        if !self.surroundings().is_empty() || inputs.iter().any(|object| is_consulted(object)) {
            let mut surroundings = self.surroundings().clone();
            surroundings.add_inputs(inputs, self.namespace, self.sources());
            cluster.surroundings = Arc::new(surroundings.into());
        }
        cluster
    }

    /// Keeps these objects, each given by its kind and its name, from being called missing.
    #[must_use]
    pub fn supplied_with(mut self, objects: impl IntoIterator<Item = (&'o str, &'o str)>) -> Self {
        self.supplied_elsewhere = Arc::new(objects.into_iter().collect());
        self
    }

    fn sources(&self) -> Sources<'_> {
        Sources {
            catalog: &self.catalog,
            live: self.live,
        }
    }

    pub(super) fn surroundings(&self) -> &Surroundings {
        self.surroundings
            .get_or_init(|| Surroundings::of_dump(self.sources()))
    }

    pub(super) fn is_supplied_elsewhere(&self, kind: GroupKind<'_>, name: &str) -> bool {
        self.supplied_elsewhere.contains(&(kind.kind, name))
    }

    pub(super) fn pod_security(&self) -> Option<Profile> {
        self.pod_security
    }

    pub(super) fn live_index(&self) -> &LiveIndex {
        self.live_index.get_or_init(|| LiveIndex::of(self.live))
    }

    /// The namespaces in which the dump has objects.
    pub fn live_namespaces(&self) -> impl Iterator<Item = &str> {
        self.live_index().namespaces()
    }

    /// The dump's object that a manifest stands for.
    pub fn live_counterpart(&self, manifest: &Object) -> Option<&'o Object> {
        if self.live.is_empty() {
            return None;
        }
        let kind = manifest.kind();
        let group = lifecycle::current_group(manifest.group(), kind);
        let find_in = |namespace: &str| {
            let places = self.live_index().named(namespace, manifest.name()).iter();
            let mut candidates = places.map(|place| &self.live[*place]);
            candidates.find(|live| {
                live.kind() == kind && lifecycle::current_group(live.group(), kind) == group
            })
        };
        let is_global = self.catalog.scope(group, kind) == Some(Scope::Cluster);
        let namespace = manifest
            .namespace()
            .or(self.namespace)
            .filter(|_| !is_global);
        namespace.and_then(find_in).or_else(|| find_in(""))
    }

    pub fn knows_scope_of(&self, object: &Object) -> bool {
        self.catalog.scope(object.group(), object.kind()).is_some()
    }

    /// An object in another version of its API. `None` if only the cluster can convert it.
    pub fn converted<'a>(&self, object: &'a Object, api_version: &str) -> Option<Cow<'a, Object>> {
        if object.api_version() == api_version {
            return Some(Cow::Borrowed(object));
        }
        match self.catalog.custom_kind(object.group(), object.kind()) {
            None => upgrade::convert(object, api_version, self.release()).map(Cow::Owned),
            Some(custom) if custom.converts_by_renaming() => {
                let mut renamed = object.clone();
                renamed.body_mut()["apiVersion"] = api_version.into();
                Some(Cow::Owned(renamed))
            }
            Some(_) => None,
        }
    }

    pub fn catalog(&self) -> &Catalog<'o> {
        &self.catalog
    }

    pub fn release(&self) -> &Release {
        self.catalog.release()
    }

    /// The target release, which is the default one if nobody has named it.
    pub fn version(&self) -> KubeVersion {
        self.release().version()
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
        known.unwrap_or_else(|| self.release().schemaless())
    }
}
