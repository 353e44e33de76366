//! A kind that a CRD defines, in either version of the CRD API.

use std::sync::OnceLock;

use serde_json::Value;

use super::openapi::Schema;
use super::scope::Scope;
use super::shape::Shape;
use crate::data::View;
use crate::kube::pattern::Patterns;
use crate::object::{Object, ValueExt};

/// It borrows its CRD, since a dump has many large ones that nothing uses.
#[derive(Debug)]
pub struct CustomKind<'o> {
    crd: &'o Object,
    kind: String,
    scope: Scope,
    versions: Vec<CustomVersion>,
}

#[derive(Debug)]
pub struct CustomVersion {
    pub name: String,
    pub served: bool,
    /// Its place in `spec.versions`; `None` for v1beta1's lone `spec.version`.
    index: Option<usize>,
    compiled: OnceLock<Box<CompiledVersion>>,
}

/// All that one version of a CRD says about its resources.
#[derive(Debug)]
pub struct CompiledVersion {
    pub served: bool,
    /// `None` if the version has no `openAPIV3Schema`.
    pub schema: Option<Schema>,
    /// The field that the scale subresource reads its replicas from, such as `spec.replicas`.
    pub replicas_path: Option<String>,
    /// A keyword of the JSON schema that it was made of, which no CRD can have and which is not checked.
    pub passed_over: Option<&'static str>,
    pub(super) shape: Shape,
    pub(super) has_status: bool,
}

impl<'o> CustomKind<'o> {
    pub(super) fn new(crd: &'o Object) -> Self {
        let spec = crd.view().at("spec");
        let mut versions = Vec::new();
        for (index, version) in spec.at("versions").items().enumerate() {
            versions.push(CustomVersion {
                name: version.at("name").text().into(),
                served: version.at("served").is_true(),
                index: Some(index),
                compiled: OnceLock::new(),
            });
        }
        if versions.is_empty() {
            versions.push(CustomVersion {
                name: spec.at("version").text().into(),
                served: true,
                index: None,
                compiled: OnceLock::new(),
            });
        }
        Self {
            kind: spec.at("names.kind").text().into(),
            scope: Scope::named(spec.at("scope").text()),
            versions,
            crd,
        }
    }

    pub fn crd(&self) -> &Object {
        self.crd
    }

    pub fn kind(&self) -> &str {
        &self.kind
    }

    pub fn scope(&self) -> Scope {
        self.scope
    }

    pub fn versions(&self) -> &[CustomVersion] {
        &self.versions
    }

    /// The server's warning for a version that the CRD has deprecated.
    pub fn deprecation(&self, name: &str) -> Option<String> {
        let spec = self.crd.view().at("spec");
        let mut versions = spec.at("versions").items();
        let version = versions.find(|version| {
            version.at("name").text() == name && version.at("deprecated").is_true()
        })?;
        let usual = format!(
            "{}/{name} {} is deprecated",
            spec.at("group").text(),
            self.kind()
        );
        Some(
            version
                .at("deprecationWarning")
                .as_str()
                .map_or(usual, str::to_owned),
        )
    }

    /// Whether its versions differ in name only, so that no webhook stands between them.
    pub fn converts_by_renaming(&self) -> bool {
        self.crd.view().at("spec.conversion.strategy").text() != "Webhook"
    }

    /// `None` if the CRD does not list the version.
    pub(super) fn compiled(
        &self,
        name: &str,
        object_meta: &Shape,
        patterns: &Patterns,
    ) -> Option<&CompiledVersion> {
        let version = self.versions.iter().find(|version| version.name == name)?;
        let compile = || {
            Box::new(CompiledVersion::of(
                self.crd,
                version,
                object_meta,
                patterns,
            ))
        };
        Some(version.compiled.get_or_init(compile))
    }

    /// As [`Self::compiled`], for a caller that keeps the result longer than the CRD.
    pub(super) fn compile(
        &self,
        name: &str,
        object_meta: &Shape,
        patterns: &Patterns,
    ) -> Option<CompiledVersion> {
        let version = self.versions.iter().find(|version| version.name == name)?;
        Some(CompiledVersion::of(
            self.crd,
            version,
            object_meta,
            patterns,
        ))
    }
}

impl CompiledVersion {
    fn of(crd: &Object, version: &CustomVersion, object_meta: &Shape, patterns: &Patterns) -> Self {
        let written = &*written_schema(crd, version.index).value();
        let schema = (!written.is_null()).then(|| Schema::compile(written, patterns));
        let shape = match &schema {
            Some(schema) if written.is_object() && prunes(crd) => {
                Shape::of_custom_resource(schema, object_meta)
            }
            _ => Shape::of_open_resource(object_meta),
        };
        let own_subresources = listed_version(crd, version.index).at("subresources");
        let subresources = own_or_shared(own_subresources, crd.view().at("spec.subresources"));
        let replicas_path = own_subresources.at("scale.specReplicasPath").text();
        Self {
            served: version.served,
            schema,
            replicas_path: replicas_path.strip_prefix('.').map(str::to_owned),
            passed_over: None,
            shape,
            has_status: subresources.at("status").is_map(),
        }
    }

    /// A version of which only the schema is known, already in a CRD's own dialect.
    pub(super) fn of_json_schema(
        written: &Value,
        passed_over: Option<&'static str>,
        object_meta: &Shape,
        patterns: &Patterns,
    ) -> Self {
        let schema = Schema::compile(written, patterns);
        // Nearly every `status` is a subresource. A required one cannot be, or no resource could be created.
        let has_status = written.at("properties.status").is_object()
            && !schema.required.iter().any(|field| field == "status");
        Self {
            served: true,
            shape: Shape::of_custom_resource(&schema, object_meta),
            schema: Some(schema),
            replicas_path: None,
            passed_over,
            has_status,
        }
    }
}

fn listed_version(crd: &Object, index: Option<usize>) -> View<'_> {
    let mut versions = crd.view().at("spec.versions").items();
    index
        .and_then(|index| versions.nth(index))
        .unwrap_or(View::NULL)
}

/// v1beta1 may give a setting once for all versions.
fn own_or_shared<'v>(own: View<'v>, shared: View<'v>) -> View<'v> {
    if own.is_null() { shared } else { own }
}

/// A version's `openAPIV3Schema`; null if it has none.
fn written_schema(crd: &Object, index: Option<usize>) -> View<'_> {
    let own = listed_version(crd, index).at("schema");
    own_or_shared(own, crd.view().at("spec.validation")).at("openAPIV3Schema")
}

fn prunes(crd: &Object) -> bool {
    let preserves = crd
        .view()
        .at("spec.preserveUnknownFields")
        .value()
        .as_bool();
    !preserves.unwrap_or(crd.version() == "v1beta1")
}
