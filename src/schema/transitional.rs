//! Stand-ins for callers that are not handed a [`Release`] yet. This file goes when the last of them is.

use std::sync::LazyLock;

use serde_json::Value;

use super::catalog::Catalog;
use super::custom::{CompiledVersion, Crd, CustomKind, written_schema};
use super::release::Release;
use super::resource::Resource;
use super::shape::Shape;
use crate::object::Object;

pub use super::pods::{ConfigKind as Target, WorkloadKind as Workload};

static RELEASE: LazyLock<Release> = LazyLock::new(Release::default);

/// Use [`Release::shape_named`].
pub fn shape_named(name: &str) -> Shape {
    RELEASE.shape_named(name).clone()
}

/// Use [`Release::kinds`].
pub fn builtin_kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    let kinds = RELEASE.kinds().iter();
    kinds.map(|kind| (kind.api_version.as_str(), kind.name.as_str()))
}

/// Fills the field `ObjectShape::name`. Use `ObjectShape::type_name`.
pub(super) fn embedded_type_name(name: &str) -> &'static str {
    let types = RELEASE.types();
    types.index_of(name).map_or("", |index| types.name(index))
}

impl Resource<'_> {
    /// Use [`Release::schemaless`].
    pub fn schemaless() -> Self {
        RELEASE.schemaless()
    }
}

impl<'o> Catalog<'o> {
    /// Use [`Catalog::of`].
    pub fn new(objects: impl IntoIterator<Item = &'o Object>) -> Self {
        Self::of(&RELEASE, objects)
    }
}

impl Default for Catalog<'_> {
    fn default() -> Self {
        Self::new([])
    }
}

impl<'o> CustomKind<'o> {
    /// Use [`CompiledVersion::pins`].
    pub fn schema(&self, version: &CompiledVersion) -> &'o Value {
        match self.crd {
            Crd::Borrowed(crd) => written_schema(crd, version.index),
            Crd::Shared(_) => unreachable!("this is only for a catalogue from `Catalog::new`"),
        }
    }
}
