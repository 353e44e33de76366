//! The `dryrig/v1` App config.

/// The config's JSON Schema.
pub fn json_schema() -> serde_json::Value {
    serde_json::Value::Null
}
