//! One Kubernetes release as a value: its version, its kinds and their schemas.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use super::resource::Resource;
use super::scope::Scope;
use super::shape::Shape;
use super::type_table::TypeTable;
use crate::kube::{GroupKind, KubeVersion};
use crate::object::split_api_version;

/// `tools/catalog.py` writes both from a real server.
const EMBEDDED_KINDS: &str = include_str!("data/kinds.tsv");
const EMBEDDED_TYPES: &str = include_str!("data/types.tsv");
const OBJECT_META: &str = "meta.v1.ObjectMeta";

/// Clones share their schemas, and with them the work of reading those, so build one for a run and pass it on.
#[derive(Clone)]
pub struct Release {
    version: KubeVersion,
    /// They are read on first use, since a build or a simple post-render needs none.
    schemas: Arc<LazyLock<ReleaseSchemas>>,
}

struct ReleaseSchemas {
    /// The release that they were taken from.
    version: KubeVersion,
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
    fn embedded() -> Self {
        let types = Cow::Borrowed(EMBEDDED_TYPES);
        Self::read(KubeVersion::CATALOG, EMBEDDED_KINDS, types)
    }

    fn read(version: KubeVersion, kinds: &str, types: Cow<'static, str>) -> Self {
        let types = Arc::new(TypeTable::new(types));
        let shapes = (0..types.count())
            .map(|index| Shape::of_named_type(&types, index))
            .collect();
        let mut schemas = Self {
            version,
            types,
            shapes,
            kinds: Vec::new(),
            object_meta: Shape::Any,
            schemaless: Shape::Any,
        };
        schemas.kinds = kinds.lines().map(|line| schemas.read_kind(line)).collect();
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
}

impl Release {
    /// The embedded schemas, with `version` as the target that decides which APIs are served.
    pub fn new(version: KubeVersion) -> Self {
        Self {
            version,
            schemas: Arc::new(LazyLock::new(ReleaseSchemas::embedded)),
        }
    }

    /// The same schemas for another target.
    #[must_use]
    pub fn with_version(&self, version: KubeVersion) -> Self {
        Self {
            version,
            schemas: Arc::clone(&self.schemas),
        }
    }

    /// The target.
    pub fn version(&self) -> KubeVersion {
        self.version
    }

    /// The release that the schemas were taken from, which need not be the target.
    pub fn schema_version(&self) -> KubeVersion {
        self.schemas.version
    }

    /// A built-in type such as `core.v1.Container`; an unknown name gives [`Shape::Any`].
    pub fn shape_named(&self, name: &str) -> &Shape {
        self.schemas.shape_named(name)
    }

    /// The shape of every resource's `metadata`.
    pub fn object_meta(&self) -> &Shape {
        &self.schemas.object_meta
    }

    /// Sorted by name, with the versions of one kind oldest first.
    pub fn kinds(&self) -> &[BuiltinKind] {
        &self.schemas.kinds
    }

    fn kinds_named(&self, name: &str) -> &[BuiltinKind] {
        let kinds = self.kinds();
        let from_name = &kinds[kinds.partition_point(|kind| kind.name.as_str() < name)..];
        let count = from_name
            .iter()
            .take_while(|kind| kind.name == name)
            .count();
        &from_name[..count]
    }

    /// Any one version of a kind, for what its versions have in common.
    pub fn kind(&self, wanted: GroupKind<'_>) -> Option<&BuiltinKind> {
        let namesakes = self.kinds_named(wanted.kind);
        namesakes.iter().find(|kind| kind.group() == wanted.group)
    }

    pub fn resource(&self, api_version: &str, kind: &str) -> Option<Resource<'_>> {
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

    /// Stands in for a kind whose schema is not at hand: all but its `metadata` is free-form.
    pub fn schemaless(&self) -> Resource<'_> {
        Resource {
            shape: &self.schemas.schemaless,
            has_status: true,
            custom: None,
        }
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::new(KubeVersion::default())
    }
}

impl std::fmt::Debug for Release {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Kubernetes {}", self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::lifecycle;

    #[test]
    fn every_type_parses_and_every_reference_resolves() {
        let release = Release::default();
        for line in EMBEDDED_TYPES.lines() {
            let (name, json) = line.split_once('\t').unwrap();
            let shape = release.shape_named(name).object().unwrap();
            assert_eq!(shape.type_name(), name);
            for reference in json.split(r#""$ref":""#).skip(1) {
                let name = reference.split('"').next().unwrap();
                assert!(release.shape_named(name).object().is_some(), "{name}");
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
        let types = Arc::downgrade(&release.schemas.types);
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
        let schemas = ReleaseSchemas::read(KubeVersion::v1(40), "", types.to_owned().into());
        let holder = schemas.shape_named("Holder");
        assert!(holder.child("joined").is_atomic_map());
        assert!(holder.child("whole").is_atomic_map());
        assert!(!holder.child("split").is_atomic_map());
        assert!(!holder.child("parts").is_atomic_map());
    }
}
