//! Every kind that a cluster serves: those of its release, and those of the CRDs at hand.

use std::sync::Arc;

use foldhash::HashMap;

use super::custom::CustomKind;
use super::json_schema::JsonSchemas;
use super::lifecycle;
use super::release::Release;
use super::resource::Resource;
use super::scope::Scope;
use crate::kube::GroupKind;
use crate::kube::pattern::Patterns;
use crate::object::{Identity, Object, split_api_version};

/// A CRD is never copied, and a version of it is compiled only when something asks for it.
#[derive(Clone, Debug)]
pub struct Catalog<'o> {
    release: Release,
    /// A CRD in an earlier set counts before any later one for its kind.
    custom: Vec<Arc<CrdSet<'o>>>,
    /// They count only for a kind that has no CRD, and say nothing of its scope.
    json_schemas: Option<&'o JsonSchemas>,
    /// The CRDs of one operator repeat their patterns, so all share one set.
    patterns: Patterns,
}

/// CRDs that were given together. Catalogues share them, and with that all that has been compiled of them.
#[derive(Debug, Default)]
struct CrdSet<'o> {
    kinds: Vec<CustomKind<'o>>,
    /// The place in `kinds` of the first CRD for each kind.
    by_kind: HashMap<GroupKind<'o>, usize>,
    by_group: HashMap<&'o str, Vec<usize>>,
}

impl<'o> CrdSet<'o> {
    /// `None` if there is no CRD among the objects.
    fn of(objects: impl IntoIterator<Item = &'o Object>) -> Option<Arc<Self>> {
        let mut set = Self::default();
        for object in objects {
            let Some(kind) = GroupKind::defined_by(object) else {
                continue;
            };
            let place = set.kinds.len();
            set.kinds.push(CustomKind::new(object));
            set.by_kind.entry(kind).or_insert(place);
            set.by_group.entry(kind.group).or_default().push(place);
        }
        (!set.kinds.is_empty()).then(|| Arc::new(set))
    }

    fn get(&self, kind: GroupKind<'_>) -> Option<&CustomKind<'o>> {
        let by_kind: &HashMap<GroupKind<'_>, usize> = &self.by_kind;
        Some(&self.kinds[*by_kind.get(&kind)?])
    }

    fn in_group(&self, group: &str) -> impl Iterator<Item = &CustomKind<'o>> + use<'_, 'o> {
        let places = self.by_group.get(group).into_iter().flatten();
        places.map(|place| &self.kinds[*place])
    }
}

impl<'o> Catalog<'o> {
    /// The release's kinds and every CRD among `objects`. Of two CRDs for one kind, the first counts.
    pub fn of(release: &Release, objects: impl IntoIterator<Item = &'o Object>) -> Self {
        Self {
            release: release.clone(),
            custom: Vec::from_iter(CrdSet::of(objects)),
            json_schemas: None,
            patterns: Patterns::default(),
        }
    }

    /// This catalogue with further CRDs, which win over its own. What it has compiled is shared.
    pub fn overridden_by(&self, objects: impl IntoIterator<Item = &'o Object>) -> Self {
        let mut catalog = self.clone();
        catalog.custom.splice(..0, CrdSet::of(objects));
        catalog
    }

    /// This catalogue with further CRDs, which count only for a kind that has none yet.
    pub fn backed_by(&self, objects: &'o [Object]) -> Self {
        let mut catalog = self.clone();
        catalog.custom.extend(CrdSet::of(objects));
        catalog
    }

    /// The same CRDs in another release.
    pub fn in_release(&self, release: Release) -> Self {
        Self {
            release,
            ..self.clone()
        }
    }

    /// This catalogue with schemas for the kinds that no CRD defines.
    pub fn with_json_schemas(&self, schemas: &'o JsonSchemas) -> Self {
        Self {
            json_schemas: Some(schemas),
            ..self.clone()
        }
    }

    /// The versions of a kind that have a JSON schema.
    pub fn json_schema_versions(&self, group: &str, kind: &str) -> Vec<&str> {
        self.json_schemas
            .map(|schemas| schemas.versions(group, kind))
            .unwrap_or_default()
    }

    /// The kinds that the CRDs of one group define.
    pub fn custom_kinds(&self, group: &str) -> impl Iterator<Item = &CustomKind<'o>> {
        let found = self.custom.iter().map(|set| set.in_group(group));
        found.collect::<Vec<_>>().into_iter().flatten()
    }

    pub fn release(&self) -> &Release {
        &self.release
    }

    pub fn custom_kind(&self, group: &str, kind: &str) -> Option<&CustomKind<'o>> {
        self.custom
            .iter()
            .find_map(|set| set.get(GroupKind::new(group, kind)))
    }

    /// `None` for a removed API, an unknown kind, or a version that its CRD does not list.
    pub fn resource(&self, api_version: &str, kind: &str) -> Option<Resource<'_>> {
        if let Some(builtin) = self.release.served(api_version, kind) {
            return Some(builtin);
        }
        let (group, version) = split_api_version(api_version);
        let object_meta = self.release.object_meta();
        let compiled = match self.custom_kind(group, kind) {
            Some(custom) => custom.compiled(version, object_meta, &self.patterns)?,
            None => {
                let schemas = self.json_schemas?;
                schemas.compiled(group, kind, version, object_meta, &self.patterns)?
            }
        };
        Some(Resource {
            shape: &compiled.shape,
            has_status: compiled.has_status,
            custom: Some(compiled),
        })
    }

    /// `None` if the kind is neither built in, now or formerly, nor defined by a CRD at hand.
    pub fn scope(&self, group: &str, kind: &str) -> Option<Scope> {
        let current = GroupKind::new(lifecycle::current_group(group, kind), kind);
        if let Some(builtin) = self.release.kind(current) {
            return Some(builtin.scope);
        }
        lifecycle::scope_of_removed_kind(current)
            .or_else(|| self.custom_kind(group, kind).map(CustomKind::scope))
    }

    pub fn served_versions(&self, kind: GroupKind<'_>) -> Vec<&str> {
        if let Some(custom) = self.custom_kind(kind.group, kind.kind) {
            let served = custom.versions().iter().filter(|version| version.served);
            return served.map(|version| version.name.as_str()).collect();
        }
        let builtins = self.release.kinds().iter();
        let namesakes =
            builtins.filter(|builtin| builtin.name == kind.kind && builtin.group() == kind.group);
        namesakes
            .map(|builtin| split_api_version(&builtin.api_version).1)
            .collect()
    }

    /// The name of a kind in URLs and in rules, such as `ingresses`. Without a CRD it is guessed, as kubectl guesses it.
    pub fn plural(&self, group: &str, kind: &str) -> String {
        if let Some(builtin) = self
            .release
            .kind(GroupKind::new(lifecycle::current_group(group, kind), kind))
        {
            return builtin.plural.clone();
        }
        if let Some(custom) = self.custom_kind(group, kind) {
            return custom.crd().view().at("spec.names.plural").text().into();
        }
        let singular = kind.to_lowercase();
        match singular.strip_suffix('y') {
            Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
            _ if singular.ends_with(['s', 'x']) => format!("{singular}es"),
            _ => format!("{singular}s"),
        }
    }

    /// Which object a cluster takes this to be. A kind of unknown scope counts as namespaced.
    pub fn identity(&self, object: &Object, default_namespace: Option<&str>) -> Identity {
        let GroupKind { group, kind } = GroupKind::of(object);
        let namespace = match self.scope(group, kind) {
            Some(Scope::Cluster) => None,
            _ => object.namespace().or(default_namespace),
        };
        Identity {
            group: lifecycle::current_group(group, kind).to_owned(),
            kind: kind.to_owned(),
            namespace: namespace.map(str::to_owned),
            name: object.name().to_owned(),
        }
    }
}
