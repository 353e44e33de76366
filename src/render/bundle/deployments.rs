//! A bundle's Deployments.

use serde_json::{Value, json};

use super::csv::DeploymentEntry;
use super::installation::Installation;
use crate::config::ConfigPlace;
use crate::kube::go_json;
use crate::object::{Map, Object, ValueExt};
use crate::path::FieldPath;
use crate::render::links::FieldLinks;

const POD_ANNOTATIONS: &str = "spec.template.metadata.annotations";
pub const PROPERTIES: &str = "olm.properties";

/// The Deployment of the entry at `place`.
pub fn object(
    entry: &DeploymentEntry,
    place: &ConfigPlace<'_>,
    installation: &Installation<'_>,
) -> Object {
    let mut body = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": entry.name, "namespace": installation.namespace},
        "spec": entry.spec,
    });
    if !entry.label.is_empty() {
        body["metadata"]["labels"] = json!(entry.label);
    }
    body["spec"]["revisionHistoryLimit"] = 1.into();
    body.take_at("spec.template.metadata.creationTimestamp");

    let mut links = FieldLinks::default();
    links.add("metadata.name", &place.at("name"));
    links.add("metadata.labels", &place.at("label"));
    // Annotations of the wrong type are left for validation to report.
    if let Some(annotations) = body.map_at(POD_ANNOTATIONS) {
        for (key, value) in inherited_annotations(installation) {
            if !annotations.contains_key(&key) {
                let written = installation.root.at("metadata.annotations").key(&key);
                links.add_path(FieldPath::of(POD_ANNOTATIONS).key(&key), &written);
                annotations.insert(key, value);
            }
        }
        annotations.insert(
            "olm.targetNamespaces".into(),
            installation.watched.annotation().into(),
        );
        annotations.insert(
            "olm.operatorNamespace".into(),
            installation.namespace.into(),
        );
        annotations.sort_keys();
    }
    Object::new(body, links.into_origin(place))
}

/// The annotations of the ClusterServiceVersion, which all of its pods get.
fn inherited_annotations(installation: &Installation<'_>) -> Map {
    let mut annotations = installation.csv.metadata.annotations.clone();
    // Catalogues accept `certified: false` without quotes, and read it as text.
    for value in annotations.values_mut() {
        match value {
            Value::Null => *value = "".into(),
            Value::Bool(_) | Value::Number(_) => *value = value.to_string().into(),
            _ => {}
        }
    }
    if let Some(file) = &installation.contents.properties {
        let written = annotations.get(PROPERTIES).map_or("", Value::text);
        let mut properties: Vec<Value> = serde_json::from_str(written).unwrap_or_default();
        for property in file.value["properties"].items() {
            let mut value = property["value"].clone();
            value.sort_all_objects();
            properties.push(json!({"type": property["type"], "value": value}));
        }
        annotations.insert(
            PROPERTIES.into(),
            go_json::encode(&properties.into()).into(),
        );
    }
    annotations
}
