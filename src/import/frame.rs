//! What an App gives to all of its objects: its namespace, and the labels and annotations that they share.

use serde_json::{Value, json};

use crate::config::API_VERSION;
use crate::ecosystem::stamps;
use crate::kube::KubeVersion;
use crate::object::{Map, Object, ValueExt};
use crate::render::{NAME_LABEL, lead_with};

const SPEC_ORDER: &[&str] = &[
    "kubeVersion",
    "standardLabels",
    "labels",
    "defaults",
    "workload",
    "workloads",
    "configMaps",
    "secrets",
    "crds",
    "externalCrds",
    "resources",
    "transforms",
];

pub struct Frame<'o> {
    pub name: &'o str,
    pub namespace: Option<&'o str>,
    /// The target release, if the user has named one.
    kube_version: Option<KubeVersion>,
    /// Whether the objects have dryrig's own labels, as when dryrig has rendered them.
    pub has_standard_labels: bool,
    /// dryrig's own labels are among these if the objects have them.
    pub labels: Map,
    pub annotations: Map,
}

impl<'o> Frame<'o> {
    pub fn of(
        name: &'o str,
        namespace: Option<&'o str>,
        objects: &[&Object],
        kube_version: Option<KubeVersion>,
    ) -> Self {
        let labels = shared_metadata(objects, "metadata.labels");
        let has_label = |key: &str, value: &str| labels.get(key).is_some_and(|own| own == value);
        Self {
            name,
            namespace,
            kube_version,
            has_standard_labels: has_label(stamps::MANAGED_BY, "dryrig")
                && has_label(NAME_LABEL, name),
            annotations: shared_metadata(objects, "metadata.annotations"),
            labels,
        }
    }

    /// An App with these keys under `spec`, and with those that keep dryrig from adding anything of its own.
    pub fn around(&self, keys: Map) -> Value {
        let mut spec = Value::Object(keys);
        if let Some(version) = self.kube_version {
            spec["kubeVersion"] = version.to_string().into();
        }
        let mut labels = self.labels.clone();
        if self.has_standard_labels {
            labels.shift_remove(stamps::MANAGED_BY);
            labels.shift_remove(NAME_LABEL);
        } else {
            spec["standardLabels"] = false.into();
        }
        if !labels.is_empty() {
            spec["labels"] = labels.into();
        }
        if !self.annotations.is_empty() {
            spec["transforms"]["annotations"] = self.annotations.clone().into();
        }
        spec["transforms"]["checksums"] = false.into();
        order_spec(&mut spec);

        let mut metadata = json!({"name": self.name});
        if let Some(namespace) = self.namespace {
            metadata["namespace"] = namespace.into();
        }
        json!({"apiVersion": API_VERSION, "kind": "App", "metadata": metadata, "spec": spec})
    }

    /// The `labels` and `annotations` that an object needs beyond the App's, and beyond the labels of its part.
    pub fn own_metadata(&self, object: &Object, part_labels: &Value) -> Map {
        let mut inherited = self.labels.clone();
        inherited.extend(part_labels.as_object().cloned().unwrap_or_default());
        let metadata = &object.body()["metadata"];
        let mut keys = Map::new();
        put(
            &mut keys,
            "labels",
            without(&metadata["labels"], &inherited),
        );
        put(
            &mut keys,
            "annotations",
            without(&metadata["annotations"], &self.annotations),
        );
        keys
    }
}

pub fn order_spec(spec: &mut Value) {
    lead_with(spec, SPEC_ORDER);
}

/// The entries that all objects have. One object shares nothing, and what only Secrets have may itself be secret.
fn shared_metadata(objects: &[&Object], path: &str) -> Map {
    if objects.len() < 2 || objects.iter().all(|object| object.is("", "Secret")) {
        return Map::new();
    }
    let mut shared = objects[0]
        .body()
        .at(path)
        .as_object()
        .cloned()
        .unwrap_or_default();
    shared.retain(|key, value| {
        value.is_string()
            && objects
                .iter()
                .all(|object| object.body().at(path)[key] == *value)
    });
    shared
}

/// The entries of a map that `given` does not have with the same value.
pub fn without(map: &Value, given: &Map) -> Map {
    let mut entries = map.as_object().cloned().unwrap_or_default();
    entries.retain(|key, value| given.get(key) != Some(value));
    entries
}

/// Sets a key, unless the value is null or an empty map or list.
pub fn put(keys: &mut Map, key: &str, value: impl Into<Value>) {
    let value = value.into();
    let is_collection = value.is_object() || value.is_array();
    if !(value.is_null() || (is_collection && value.is_zero())) {
        keys.insert(key.to_owned(), value);
    }
}
