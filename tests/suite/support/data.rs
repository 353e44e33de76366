//! The repository's files, and objects as data.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The text of a file below `fixtures/`.
pub fn fixture(path: &str) -> String {
    fs::read_to_string(repository("fixtures").join(path)).unwrap()
}

/// The config of each app in `fixtures/apps`.
pub fn apps() -> Vec<String> {
    let mut configs = Vec::new();
    for entry in fs::read_dir(repository("fixtures/apps")).unwrap() {
        let name = entry.unwrap().file_name();
        configs.push(format!("fixtures/apps/{}/dryrig.yaml", name.display()));
    }
    configs.sort();
    configs
}

/// Every file in a folder and in the folders below it, sorted.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// These objects as the text of one List.
pub fn list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// The items of a value that must be an array.
#[track_caller]
pub fn items_of(array: &Value) -> &[Value] {
    array.as_array().expect("an array")
}

/// The documents of a stream according to `serde_yaml`, a YAML 1.2 reader that shares no code with dryrig's.
#[track_caller]
pub fn parse_yaml(text: &str) -> Vec<Value> {
    let mut documents = Vec::new();
    for document in serde_yaml::Deserializer::from_str(text) {
        let value = Value::deserialize(document).unwrap();
        if !value.is_null() {
            documents.push(value);
        }
    }
    documents
}

#[track_caller]
pub fn find<'o>(objects: &'o [Value], kind: &str, name: &str) -> &'o Value {
    let found = objects
        .iter()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind} {name}"))
}

pub fn is_crd(object: &Value) -> bool {
    object["kind"] == "CustomResourceDefinition"
}

/// The CRD of `example.com/v1` Widgets, with this schema for their `spec`.
pub fn widget_crd(spec: &Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}
