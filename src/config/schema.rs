//! The JSON Schema of the config types, which editors and the reader's own checks share.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// A type's schema in draft 7, which every editor reads.
pub(super) fn of<T: JsonSchema>() -> Value {
    let generator = SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    if let Some(Value::Object(definitions)) = schema.get_mut("definitions") {
        for (name, definition) in definitions {
            if name.starts_with("io.k8s.") {
                tighten(name, definition);
            }
        }
    }
    schema
}

/// k8s-openapi's schemas allow unknown keys, and mark two types in a way that only Kubernetes understands.
fn tighten(name: &str, definition: &mut Value) {
    if name.ends_with(".Quantity") {
        *definition = json!({
            "description": "An amount such as 500m, 2 or 1.5Gi.",
            "type": ["string", "number"],
        });
    } else if name.ends_with(".IntOrString") {
        *definition = json!({
            "description": "A number or a name.",
            "type": ["string", "integer"],
            "format": "int32",
        });
    } else if definition["properties"].is_object() {
        definition["additionalProperties"] = false.into();
    }
}
