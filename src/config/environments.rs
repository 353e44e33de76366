//! One of an App's environments, for the schema. `overlay` merges it into the App.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// It has no values, since a config whose environment has not been merged must not be rendered without it.
pub enum Environment {}

impl<'de> Deserialize<'de> for Environment {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(D::Error::custom("environments cannot be used here"))
    }
}

impl JsonSchema for Environment {
    fn schema_name() -> Cow<'static, str> {
        "Environment".into()
    }

    /// `overlay/partial.rs` adds what the two keys hold, which it derives from the App's own.
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A partial App. Maps merge by key, containers and variables by name, and `null` removes.",
            "type": "object",
            "additionalProperties": false,
            "properties": {
                "metadata": {"description": "The app's name or namespace in this environment."},
                "spec": {"description": "What differs from the App's own `spec` in this environment."},
            },
        })
    }
}
