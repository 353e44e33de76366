//! Kubernetes' own types inside a config.

use std::borrow::Cow;
use std::ops::Deref;

use k8s_openapi::api::core::v1::Container;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::object::ValueExt;

/// A k8s-openapi type that holds exactly what was written. On its own, that crate drops the keys that it does not know
/// and makes up the required ones that are missing.
#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(transparent, inline)]
pub struct Exact<T>(T);

impl<T> Deref for Exact<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Copies of the Kubernetes values in a list.
pub fn unwrapped<T: Clone>(items: &[Exact<T>]) -> Vec<T> {
    items.iter().map(|item| T::clone(item)).collect()
}

impl<'de, T: DeserializeOwned + Serialize> Deserialize<'de> for Exact<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = Value::deserialize(deserializer)?;
        read_exactly(&written).map(Self).map_err(D::Error::custom)
    }
}

fn read_exactly<T: DeserializeOwned + Serialize>(written: &Value) -> serde_json::Result<T> {
    let typed = T::deserialize(written)?;
    let kept = serde_json::to_value(&typed)?;
    match changed_key(written, &kept) {
        Some(key) => Err(Error::custom(format!(
            "the key `{key}` is unknown or missing"
        ))),
        None => Ok(typed),
    }
}

/// A key, at any depth, that only one of the two has.
fn changed_key<'v>(written: &'v Value, kept: &'v Value) -> Option<&'v str> {
    if let Some(key) = key_only_in(written, kept).or_else(|| key_only_in(kept, written)) {
        return Some(key);
    }
    let fields = written.entries().map(|(key, value)| (value, &kept[key]));
    let items = written.items().iter().zip(kept.items());
    fields
        .chain(items)
        .find_map(|(written, kept)| changed_key(written, kept))
}

/// A key, at any depth, that was written and not kept.
pub(super) fn unknown_key<'v>(written: &'v Value, kept: &Value) -> Option<&'v str> {
    if let Some(key) = key_only_in(written, kept) {
        return Some(key);
    }
    let fields = written.entries().map(|(key, value)| (value, &kept[key]));
    let items = written.items().iter().zip(kept.items());
    fields
        .chain(items)
        .find_map(|(written, kept)| unknown_key(written, kept))
}

/// A key that has a value in `map` and none in `other`.
fn key_only_in<'v>(map: &'v Value, other: &Value) -> Option<&'v str> {
    let (key, _) = map
        .entries()
        .find(|(key, value)| !value.is_null() && other[key].is_null())?;
    Some(key)
}

/// The container fields that stand directly under `operator`, where `name` may be left out.
#[derive(Clone, Debug)]
pub struct OperatorContainer {
    pub container: Container,
    /// The keys that were written.
    pub keys: Vec<String>,
}

impl<'de> Deserialize<'de> for OperatorContainer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Map::deserialize(deserializer)?;
        if fields.get("image").is_none_or(Value::is_null) {
            return Err(D::Error::missing_field("image"));
        }
        let keys = fields.keys().cloned().collect();
        fields.entry("name").or_insert("operator".into());
        let container = read_exactly(&fields.into()).map_err(D::Error::custom)?;
        Ok(Self { container, keys })
    }
}

impl JsonSchema for OperatorContainer {
    fn schema_name() -> Cow<'static, str> {
        "OperatorContainer".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = Container::json_schema(generator);
        schema.insert("required".into(), json!(["image"]));
        if let Some(description) = schema.pointer_mut("/properties/name/description") {
            *description = "The container's name. Default: `operator`.".into();
        }
        schema
    }
}
