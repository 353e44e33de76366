//! Reads the OpenAPI v3 documents that a server publishes, for a release that is newer than the embedded tables.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::type_table::TypeTable;
use crate::object::{Map, ValueExt};

const KEPT_KEYWORDS: [&str; 8] = [
    "type",
    "format",
    "enum",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-map-type",
    "x-kubernetes-patch-strategy",
    "x-kubernetes-patch-merge-key",
];

/// What only a running server shows of a field, and so is carried over from the newest release that is known.
const FOUND_BY_PROBING: [&str; 2] = ["x-fill", "x-drops-zero"];

/// A server's own account of some of its API versions.
#[derive(Debug, Default)]
pub struct Published {
    documents: Vec<Value>,
}

impl Published {
    /// `None` unless it is an OpenAPI v3 document.
    #[cfg(feature = "cli")]
    pub fn add(&mut self, document: &[u8]) -> Option<()> {
        let document: Value = serde_json::from_slice(document).ok()?;
        document.at("components.schemas").as_object()?;
        self.documents.push(document);
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.documents.is_empty()
    }

    /// The lines of a table of types: the known ones, with each that the server describes in its place.
    pub(super) fn types(&self, known: &TypeTable) -> String {
        let mut types: BTreeMap<&str, Value> = (0..known.count())
            .map(|index| (known.name(index), known.json(index)))
            .collect();
        for (full_name, schema) in self
            .documents
            .iter()
            .flat_map(|document| document.at("components.schemas").entries())
        {
            let name = short_name(full_name);
            let earlier = known
                .index_of(name)
                .map(|index| known.json(index))
                .unwrap_or_default();
            if !name.contains(char::is_control) {
                types.insert(name, trimmed(schema, &earlier));
            }
        }
        let lines = types
            .iter()
            .map(|(name, schema)| format!("{name}\t{schema}\n"));
        lines.collect()
    }

    /// Rows like those of the embedded table of kinds.
    pub(super) fn kinds(&self) -> Vec<String> {
        let mut rows = Vec::new();
        for document in &self.documents {
            let paths = &document["paths"];
            for (path, operations) in paths.entries().filter(|(path, _)| !path.contains("{name}")) {
                rows.extend(kind_row(path, &operations["post"], paths));
            }
        }
        rows
    }
}

/// The kind that is created by this operation on a collection.
fn kind_row(path: &str, create: &Value, paths: &Value) -> Option<String> {
    let served = create.get("x-kubernetes-group-version-kind")?;
    let (_, body) = create.at("requestBody.content").entries().next()?;
    let api_version = format!("{}/{}", served["group"].text(), served["version"].text());
    let columns = [
        api_version.trim_start_matches('/'),
        served["kind"].text(),
        path.rsplit('/').next()?,
        if path.contains("{namespace}") {
            "Namespaced"
        } else {
            "Cluster"
        },
        if paths.get(format!("{path}/{{name}}/status")).is_some() {
            "status"
        } else {
            "-"
        },
        short_name(body["schema"]["$ref"].as_str()?),
    ];
    let is_plain = columns
        .iter()
        .all(|column| !column.contains(char::is_control));
    is_plain.then(|| columns.join("\t"))
}

/// `core.v1.Pod` for `io.k8s.api.core.v1.Pod`.
fn short_name(reference: &str) -> &str {
    let third_dot = reference.rmatch_indices('.').nth(2);
    third_dot.map_or(reference, |(place, _)| &reference[place + 1..])
}

/// What stands for a reference to a type, some of which have a JSON form of their own.
fn referred_to(reference: &str) -> Value {
    match reference.rsplit('.').next().unwrap_or_default() {
        "Quantity" => json!({"format": "quantity"}),
        "IntOrString" => json!({"x-kubernetes-int-or-string": true}),
        "Time" => json!({"type": "string", "format": "date-time"}),
        "MicroTime" => json!({"type": "string", "format": "date-time-micro"}),
        "RawExtension" => {
            json!({"x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-map-type": "atomic"})
        }
        "FieldsV1"
        | "JSON"
        | "JSONSchemaPropsOrArray"
        | "JSONSchemaPropsOrBool"
        | "JSONSchemaPropsOrStringArray" => {
            json!({"x-kubernetes-preserve-unknown-fields": true})
        }
        _ => json!({"$ref": short_name(reference)}),
    }
}

/// Keeps what dryrig reads, as `tools/catalog.py` does. `earlier` is the same schema in the newest known release.
fn trimmed(schema: &Value, earlier: &Value) -> Value {
    let reference = schema["$ref"]
        .as_str()
        .or(schema["allOf"][0]["$ref"].as_str());
    let mut kept = reference.map_or_else(|| json!({}), referred_to);
    for (keyword, value) in schema.entries() {
        match keyword.as_str() {
            "items" | "additionalProperties" => kept[keyword] = trimmed(value, &Value::Null),
            "properties" => {
                let field = |(name, field): (&String, &Value)| {
                    (
                        name.clone(),
                        trimmed_field(field, &earlier["properties"][name]),
                    )
                };
                kept[keyword] = value.entries().map(field).collect::<Map>().into();
            }
            _ if KEPT_KEYWORDS.contains(&keyword.as_str()) => kept[keyword] = value.clone(),
            _ => {}
        }
    }
    kept
}

fn trimmed_field(field: &Value, earlier: &Value) -> Value {
    let mut kept = trimmed(field, earlier);
    match field.get("default") {
        Some(default) if default.is_object() && kept.get("$ref").is_none() => {}
        Some(default) => {
            if !default.is_object() {
                kept["default"] = default.clone();
            }
            if earlier.is_null() {
                kept["x-fill"] = default.clone();
            }
        }
        None => {}
    }
    for keyword in FOUND_BY_PROBING {
        if let Some(finding) = earlier.get(keyword) {
            kept[keyword] = finding.clone();
        }
    }
    kept
}
