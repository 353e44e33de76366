//! Kubernetes' own schema keywords, and ways through a schema as it is written.

use serde_json::Value;

use crate::object::ValueExt;
use crate::path::Trail;

pub const KEEP: &str = "x-kubernetes-preserve-unknown-fields";
pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const LIST_TYPE: &str = "x-kubernetes-list-type";
pub const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
pub const MAP_TYPE: &str = "x-kubernetes-map-type";
pub const CEL_RULES: &str = "x-kubernetes-validations";
pub const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
/// The fields that every resource has, whatever its schema says.
pub const ENVELOPE: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// Visits the schemas directly inside `allOf`, `anyOf`, `oneOf` and `not`.
pub fn each_branch(schema: &Value, trail: &Trail<'_>, mut visit: impl FnMut(&Value, &Trail<'_>)) {
    for junctor in ["allOf", "anyOf", "oneOf"] {
        for (index, branch) in schema[junctor].items().iter().enumerate() {
            visit(branch, &trail.key(junctor).index(index));
        }
    }
    if schema["not"].is_object() {
        visit(&schema["not"], &trail.key("not"));
    }
}

/// The schema of an object's field or entry; null if it has none.
pub fn field_schema<'s>(schema: &'s Value, key: &str) -> &'s Value {
    if let Some(field) = schema["properties"].get(key) {
        return field;
    }
    match &schema["additionalProperties"] {
        entries @ Value::Object(_) => entries,
        _ => &Value::Null,
    }
}
