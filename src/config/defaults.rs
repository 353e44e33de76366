//! What every part of an App starts from, for the schema. `overlay` merges it into the parts.

use std::borrow::Cow;

use k8s_openapi::api::core::v1::Container;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::part::{AccountSettings, PodSettings};
use crate::object::ValueExt;

/// It has no values, since a config whose defaults have not been merged must not be rendered without them.
pub enum Defaults {}

impl<'de> Deserialize<'de> for Defaults {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(D::Error::custom("defaults cannot be used here"))
    }
}

impl JsonSchema for Defaults {
    fn schema_name() -> Cow<'static, str> {
        "Defaults".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut container = Container::json_schema(generator).to_value();
        container.take_at("properties.name");
        container.take_at("required");
        container["additionalProperties"] = false.into();
        container["description"] =
            "Fields for every container. An init container that is no sidecar gets no probes, \
            `lifecycle` or `resizePolicy`."
                .into();
        json_schema!({
            "type": "object",
            "additionalProperties": false,
            "properties": {
                "container": container,
                "pod": {
                    "description": "What goes under every part's `pod`.",
                    "allOf": [generator.subschema_for::<PodSettings>()],
                },
                "serviceAccount": {
                    "description": "What goes under every part's `serviceAccount`. With a `name`, they share one account.",
                    "allOf": [generator.subschema_for::<AccountSettings>()],
                },
            },
        })
    }
}
