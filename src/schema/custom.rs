//! A kind that a CRD defines, in either version of the CRD API.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Resource, Scope, Shape};
use crate::object::{Object, ValueExt};

#[derive(Debug)]
pub struct CustomKind<'o> {
    crd: &'o Object,
    versions: Vec<CustomVersion>,
}

#[derive(Debug)]
pub struct CustomVersion {
    pub name: String,
    pub served: bool,
    /// Its place in `spec.versions`; `None` for v1beta1's lone `spec.version`.
    index: Option<usize>,
    shape: OnceLock<Shape>,
}

impl<'o> CustomKind<'o> {
    pub(super) fn new(crd: &'o Object) -> Self {
        let spec = &crd.body()["spec"];
        let version = |name: &Value, served, index| CustomVersion {
            name: name.text().into(),
            served,
            index,
            shape: OnceLock::new(),
        };
        let versions = match spec["versions"].items() {
            [] => vec![version(&spec["version"], true, None)],
            listed => listed
                .iter()
                .enumerate()
                .map(|(at, it)| version(&it["name"], it["served"] == true, Some(at)))
                .collect(),
        };
        Self { crd, versions }
    }

    pub fn crd(&self) -> &'o Object {
        self.crd
    }

    fn spec(&self) -> &'o Value {
        &self.crd.body()["spec"]
    }

    pub fn group(&self) -> &'o str {
        self.spec()["group"].text()
    }

    pub fn kind(&self) -> &'o str {
        self.spec().at("names.kind").text()
    }

    pub fn plural(&self) -> &'o str {
        self.spec().at("names.plural").text()
    }

    pub fn scope(&self) -> Scope {
        if self.spec()["scope"] == "Cluster" {
            Scope::Cluster
        } else {
            Scope::Namespaced
        }
    }

    pub fn versions(&self) -> &[CustomVersion] {
        &self.versions
    }

    /// Whether its versions differ in name only, so that no webhook stands between them.
    pub fn converts_by_renaming(&self) -> bool {
        self.spec().at("conversion.strategy") != "Webhook"
    }

    /// A version's `openAPIV3Schema` as written; null if it has none.
    pub fn schema(&self, version: &CustomVersion) -> &'o Value {
        &self.setting(version, "schema", "validation")["openAPIV3Schema"]
    }

    /// v1beta1 may give a setting once for all versions.
    fn setting(&self, version: &CustomVersion, own: &str, shared: &str) -> &'o Value {
        let own = version
            .index
            .map(|index| &self.spec()["versions"][index][own]);
        own.filter(|setting| !setting.is_null())
            .unwrap_or(&self.spec()[shared])
    }

    fn prunes(&self) -> bool {
        !self.spec()["preserveUnknownFields"]
            .as_bool()
            .unwrap_or(self.crd.version() == "v1beta1")
    }

    pub(super) fn resource(&self, name: &str) -> Option<Resource<'_>> {
        let version = self.versions.iter().find(|version| version.name == name)?;
        let shape = version.shape.get_or_init(|| match self.schema(version) {
            schema if schema.is_object() && self.prunes() => Shape::of_custom_resource(schema),
            _ => Shape::of_open_resource(),
        });
        let has_status =
            self.setting(version, "subresources", "subresources")["status"].is_object();
        Some(Resource {
            shape,
            has_status,
            custom: Some(version),
        })
    }
}
