//! One Kubernetes release as a value: its version, its feature gates, its kinds and their schemas.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, OnceLock};

use super::published::Published;
use super::resource::Resource;
use super::scope::Scope;
use super::shape::Shape;
use super::type_table::TypeTable;
use super::{differences, lifecycle};
use crate::kube::gates::{Features, GateSettings};
use crate::kube::{GroupKind, KubeVersion};
use crate::object::split_api_version;

const OBJECT_META: &str = "meta.v1.ObjectMeta";

/// Clones share their schemas, and with them the work of reading those, so build one for a run and pass it on.
///
/// It has two sets of schemas, each read on first use. Whatever dryrig writes rests on the catalogue's, so that its bytes
/// do not depend on the target. Whatever stands in for the server uses the target's own.
#[derive(Clone)]
pub struct Release {
    features: Features,
    catalogue: Arc<LazyLock<ReleaseSchemas>>,
    own: Arc<OnceLock<ReleaseSchemas>>,
    /// The server's own account, which counts where the target is newer than the embedded tables.
    published: Option<Arc<Published>>,
}

struct ReleaseSchemas {
    types: Arc<TypeTable>,
    /// The shape of each of `types`, in its order.
    shapes: Vec<Shape>,
    /// Sorted by name.
    kinds: Vec<BuiltinKind>,
    object_meta: Shape,
    schemaless: Shape,
}

/// A kind at one API version that the release serves by default.
pub struct BuiltinKind {
    pub api_version: String,
    pub name: String,
    pub plural: String,
    pub scope: Scope,
    has_status: bool,
    shape: Shape,
}

impl BuiltinKind {
    pub fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }
}

impl ReleaseSchemas {
    fn embedded(features: Features) -> Self {
        let version = features.version().nearest_known();
        let types = TypeTable::new(
            Cow::Borrowed(differences::TYPES),
            differences::types_of(version),
            features,
        );
        Self::read(
            differences::KINDS
                .lines()
                .chain(differences::kinds_of(version)),
            types,
        )
    }

    fn published(features: Features, published: &Published) -> Self {
        let newest = Self::embedded(features);
        let types = TypeTable::new(published.types(&newest.types).into(), Vec::new(), features);
        let own_kinds = published.kinds();
        let mut schemas = Self::read(own_kinds.iter().map(String::as_str), types);
        let is_described = |api_version: &str| {
            schemas
                .kinds
                .iter()
                .any(|kind| kind.api_version == api_version)
        };
        let others: Vec<BuiltinKind> = newest
            .kinds
            .into_iter()
            .filter(|kind| !is_described(&kind.api_version))
            .collect();
        schemas.kinds.extend(others);
        schemas
            .kinds
            .sort_by(|one, other| one.name.cmp(&other.name));
        schemas
    }

    fn read<'k>(kinds: impl Iterator<Item = &'k str>, types: TypeTable) -> Self {
        let types = Arc::new(types);
        let shapes = (0..types.count())
            .map(|index| Shape::of_named_type(&types, index))
            .collect();
        let mut schemas = Self {
            types,
            shapes,
            kinds: Vec::new(),
            object_meta: Shape::Any,
            schemaless: Shape::Any,
        };
        schemas.kinds = kinds.map(|line| schemas.read_kind(line)).collect();
        schemas
            .kinds
            .sort_by(|one, other| one.name.cmp(&other.name));
        schemas.object_meta = schemas.shape_named(OBJECT_META).clone();
        schemas.schemaless = Shape::of_open_resource(&schemas.object_meta);
        schemas
    }

    fn read_kind(&self, line: &str) -> BuiltinKind {
        let columns: Vec<&str> = line.split('\t').collect();
        let [api_version, name, plural, scope, status, type_name] = columns[..] else {
            unreachable!("the table of kinds has six columns")
        };
        BuiltinKind {
            api_version: api_version.into(),
            name: name.into(),
            plural: plural.into(),
            scope: Scope::named(scope),
            has_status: status == "status",
            shape: self.shape_named(type_name).clone(),
        }
    }

    fn shape_named(&self, name: &str) -> &Shape {
        match self.types.index_of(name) {
            Some(index) => &self.shapes[index],
            None => &Shape::Any,
        }
    }

    fn kinds_named(&self, name: &str) -> &[BuiltinKind] {
        let from_name = &self.kinds[self.kinds.partition_point(|kind| kind.name.as_str() < name)..];
        let count = from_name
            .iter()
            .take_while(|kind| kind.name == name)
            .count();
        &from_name[..count]
    }

    fn kind(&self, wanted: GroupKind<'_>) -> Option<&BuiltinKind> {
        let namesakes = self.kinds_named(wanted.kind);
        namesakes.iter().find(|kind| kind.group() == wanted.group)
    }

    fn resource(&self, api_version: &str, kind: &str) -> Option<Resource<'_>> {
        let namesakes = self.kinds_named(kind);
        let kind = namesakes
            .iter()
            .find(|kind| kind.api_version == api_version)?;
        Some(Resource {
            shape: &kind.shape,
            has_status: kind.has_status,
            custom: None,
        })
    }
}

/// What the target is, and the schemas that are its own.
impl Release {
    /// The same cluster at another release.
    #[must_use]
    pub fn with_version(&self, version: KubeVersion) -> Self {
        self.with_features(self.features.at_version(version))
    }

    #[must_use]
    pub fn with_gates(&self, settings: &GateSettings) -> Self {
        self.with_features(self.features.with_gates(settings))
    }

    #[must_use]
    pub fn with_published(&self, published: Arc<Published>) -> Self {
        Self {
            own: Arc::default(),
            published: Some(published),
            ..self.clone()
        }
    }

    fn with_features(&self, features: Features) -> Self {
        if features == self.features {
            return self.clone();
        }
        Self {
            features,
            own: Arc::default(),
            ..self.clone()
        }
    }

    /// The target.
    pub fn version(&self) -> KubeVersion {
        self.features.version()
    }

    pub fn features(&self) -> Features {
        self.features
    }

    /// The release that the target's schemas were taken from. It is another only beyond those that dryrig knows.
    pub fn schema_version(&self) -> KubeVersion {
        match self.published_in_use() {
            Some(_) => self.version(),
            None => self.version().nearest_known(),
        }
    }

    fn published_in_use(&self) -> Option<&Published> {
        self.published
            .as_deref()
            .filter(|_| self.version() > KubeVersion::NEWEST)
    }

    fn own(&self) -> &ReleaseSchemas {
        if self.features == Features::default() {
            return &self.catalogue;
        }
        self.own.get_or_init(|| match self.published_in_use() {
            Some(published) => ReleaseSchemas::published(self.features, published),
            None => ReleaseSchemas::embedded(self.features),
        })
    }

    /// A kind as the target has it. Of an API that a later release removes, see [`Self::old_api_shape`].
    pub fn served(&self, api_version: &str, kind: &str) -> Option<Resource<'_>> {
        let is_old = || {
            self.resource(api_version, kind).is_none()
                && lifecycle::find(api_version, kind).is_some_and(|api| api.removed.is_some())
        };
        self.own().resource(api_version, kind).filter(|_| !is_old())
    }

    /// The fields of such an API. Its defaults and rules are not known.
    pub fn old_api_shape(&self, api_version: &str, kind: &str) -> Option<&Shape> {
        Some(self.own().resource(api_version, kind)?.shape)
    }

    /// Whether a built-in kind came after the release whose rules dryrig has.
    pub fn is_newer_than_rules(&self, kind: GroupKind<'_>) -> bool {
        self.version() > KubeVersion::CATALOG && self.catalogue.kind(kind).is_none()
    }

    /// Any one version of a kind that the catalogue or the target has, for what its versions have in common.
    pub fn kind(&self, wanted: GroupKind<'_>) -> Option<&BuiltinKind> {
        let is_newer = self.version() > KubeVersion::CATALOG;
        self.catalogue
            .kind(wanted)
            .or_else(|| is_newer.then(|| self.own().kind(wanted))?)
    }
}

/// The catalogue's schemas.
impl Release {
    /// A built-in type such as `core.v1.Container`; an unknown name gives [`Shape::Any`].
    pub fn shape_named(&self, name: &str) -> &Shape {
        self.catalogue.shape_named(name)
    }

    /// The shape of every resource's `metadata`.
    pub fn object_meta(&self) -> &Shape {
        &self.catalogue.object_meta
    }

    /// Sorted by name, with the versions of one kind oldest first.
    pub fn kinds(&self) -> &[BuiltinKind] {
        &self.catalogue.kinds
    }

    pub fn resource(&self, api_version: &str, kind: &str) -> Option<Resource<'_>> {
        self.catalogue.resource(api_version, kind)
    }

    /// Stands in for a kind whose schema is not at hand: all but its `metadata` is free-form.
    pub fn schemaless(&self) -> Resource<'_> {
        Resource {
            shape: &self.catalogue.schemaless,
            has_status: true,
            custom: None,
        }
    }
}

impl Default for Release {
    fn default() -> Self {
        Self {
            features: Features::default(),
            catalogue: Arc::new(LazyLock::new(|| {
                ReleaseSchemas::embedded(Features::default())
            })),
            own: Arc::default(),
            published: None,
        }
    }
}

impl std::fmt::Debug for Release {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.features.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_every_release_each_type_parses_and_each_reference_resolves() {
        for version in KubeVersion::all_known() {
            let schemas = ReleaseSchemas::embedded(Features::default().at_version(version));
            for index in 0..schemas.types.count() {
                let name = schemas.types.name(index);
                assert_eq!(
                    schemas.shape_named(name).object().unwrap().type_name(),
                    name
                );
                for reference in schemas
                    .types
                    .json(index)
                    .to_string()
                    .split(r#""$ref":""#)
                    .skip(1)
                {
                    let name = reference.split('"').next().unwrap();
                    assert!(
                        schemas.types.index_of(name).is_some(),
                        "{name} in {version}"
                    );
                }
            }
        }
    }

    #[test]
    fn the_table_of_apis_agrees_with_the_kinds_of_each_release() {
        for version in KubeVersion::all_known() {
            for row in differences::kinds_of(version) {
                let columns: Vec<&str> = row.split('\t').collect();
                let api = lifecycle::find(columns[0], columns[1]);
                assert!(
                    api.is_some_and(|api| api.is_served_by(version)),
                    "{row} in {version}"
                );
            }
        }
    }

    #[test]
    fn the_table_of_apis_knows_every_served_group() {
        for kind in Release::default().kinds() {
            assert!(lifecycle::is_builtin_group(kind.group()), "{}", kind.name);
        }
    }

    #[test]
    fn schemas_are_freed_with_their_release_even_where_types_hold_themselves() {
        let release = Release::default();
        let schema = release.shape_named(crate::schema::SCHEMA_TYPE);
        assert!(schema.child("not").child("not").object().is_some());
        let types = Arc::downgrade(&release.catalogue.types);
        drop(release);
        assert!(types.upgrade().is_none());
    }

    #[test]
    fn a_fields_map_type_wins_in_both_directions() {
        let types = concat!(
            "Holder\t",
            r#"{"properties":{"#,
            r#""joined":{"$ref":"Parts","x-kubernetes-map-type":"atomic"},"parts":{"$ref":"Parts"},"#,
            r#""split":{"$ref":"Whole","x-kubernetes-map-type":"granular"},"whole":{"$ref":"Whole"}}}"#,
            "\nParts\t{}\nWhole\t",
            r#"{"x-kubernetes-map-type":"atomic"}"#,
            "\n",
        );
        let types = TypeTable::new(types.into(), Vec::new(), Features::default());
        let schemas = ReleaseSchemas::read(std::iter::empty(), types);
        let holder = schemas.shape_named("Holder");
        assert!(holder.child("joined").is_atomic_map());
        assert!(holder.child("whole").is_atomic_map());
        assert!(!holder.child("split").is_atomic_map());
        assert!(!holder.child("parts").is_atomic_map());
    }
}
