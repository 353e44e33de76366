//! What the API server knows: built-in kinds and schemas, plus the CRDs at hand.

mod builtin;
pub mod codes;
mod custom;
mod defaults;
pub mod lifecycle;
pub mod openapi;
pub mod order;
pub mod pods;
mod shape;
mod stored;

use std::sync::LazyLock;

use foldhash::HashMap;

pub use builtin::shape_named;
pub use custom::{CustomKind, CustomVersion};
pub use shape::{ListKind, ObjectShape, Scalar, Shape};
pub use stored::stored_form;

use crate::object::{Identity, Object, split_api_version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Namespaced,
    Cluster,
}

/// One kind at one API version whose schema is known.
#[derive(Clone, Copy, Debug)]
pub struct Resource<'c> {
    pub shape: &'c Shape,
    /// Whether `status` is a subresource, so that writes to the object leave it alone.
    pub has_status: bool,
    /// Set for a custom resource.
    pub custom: Option<&'c CustomVersion>,
}

impl Resource<'_> {
    /// Stands in for a kind whose schema is not at hand: all but its `metadata` is free-form.
    pub fn schemaless() -> Self {
        static SHAPE: LazyLock<Shape> = LazyLock::new(Shape::of_open_resource);
        Resource {
            shape: &SHAPE,
            has_status: true,
            custom: None,
        }
    }

    pub fn is_builtin(&self) -> bool {
        self.shape
            .object()
            .is_some_and(|shape| !shape.name.is_empty())
    }
}

/// Borrows its CRDs, and reads a schema only when something asks for it.
#[derive(Debug, Default)]
pub struct Catalog<'o> {
    custom: HashMap<&'o str, Vec<CustomKind<'o>>>,
}

impl<'o> Catalog<'o> {
    /// The built-in kinds and every CRD among `objects`. Of two CRDs for one kind, the first counts.
    pub fn new(objects: impl IntoIterator<Item = &'o Object>) -> Self {
        let mut custom: HashMap<&str, Vec<CustomKind<'o>>> = HashMap::default();
        for kind in objects
            .into_iter()
            .filter(|object| object.is_crd())
            .map(CustomKind::new)
        {
            custom.entry(kind.group()).or_default().push(kind);
        }
        Self { custom }
    }

    pub fn custom_kind(&self, group: &str, kind: &str) -> Option<&CustomKind<'o>> {
        self.custom
            .get(group)?
            .iter()
            .find(|custom| custom.kind() == kind)
    }

    /// `None` for a removed API, an unknown kind, or a version that its CRD does not list.
    pub fn resource(&self, api_version: &str, kind: &str) -> Option<Resource<'_>> {
        if let Some(builtin) =
            builtin::kinds_named(kind).find(|builtin| builtin.api_version == api_version)
        {
            return Some(Resource {
                shape: &builtin.shape,
                has_status: builtin.has_status,
                custom: None,
            });
        }
        let (group, version) = split_api_version(api_version);
        self.custom_kind(group, kind)?.resource(version)
    }

    /// `None` if the kind is neither built in, now or formerly, nor defined by a CRD at hand.
    pub fn scope(&self, group: &str, kind: &str) -> Option<Scope> {
        builtin::kind_in(lifecycle::current_group(group, kind), kind)
            .map(|builtin| builtin.scope)
            .or_else(|| lifecycle::scope_without_schema(group, kind))
            .or_else(|| self.custom_kind(group, kind).map(CustomKind::scope))
    }

    /// The name of a kind in URLs and for kubectl, such as `ingresses`.
    pub fn plural(&self, group: &str, kind: &str) -> Option<&str> {
        let builtin = builtin::kind_in(group, kind).map(|builtin| builtin.plural);
        builtin.or_else(|| self.custom_kind(group, kind).map(CustomKind::plural))
    }

    /// Which object a cluster takes this to be. A kind of unknown scope counts as namespaced.
    pub fn identity(&self, object: &Object, default_namespace: Option<&str>) -> Identity {
        let (group, kind) = (object.group(), object.kind());
        let is_namespaced = self.scope(group, kind) != Some(Scope::Cluster);
        Identity {
            group: lifecycle::current_group(group, kind).to_owned(),
            kind: kind.to_owned(),
            namespace: object
                .namespace()
                .or(default_namespace)
                .filter(|_| is_namespaced)
                .map(str::to_owned),
            name: object.name().to_owned(),
        }
    }
}

/// The `(apiVersion, kind)` of everything that the embedded catalogue's release serves by default.
pub fn builtin_kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    builtin::kinds()
        .iter()
        .map(|builtin| (builtin.api_version, builtin.name))
}
