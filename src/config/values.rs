//! Small types that several keys share.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::read::ConfigPlace;
use super::strict::Strict;

pub type StringMap = BTreeMap<String, String>;

/// The keys of each ConfigMap, by its name.
pub type ConfigMaps = BTreeMap<String, BTreeMap<String, Content>>;

/// Reads a key of a flattened struct by the config's own rules, which serde's buffer would otherwise replace.
pub(super) fn strictly<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    let written = Value::deserialize(deserializer)?;
    T::deserialize(Strict(&written)).map_err(D::Error::custom)
}

/// Text, given in place or taken from a file or an environment variable.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    From(ValueSource),
}

/// Where a value comes from: exactly one of these keys.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ValueSource {
    /// A file, relative to the config. Its bytes are used as they are, a last newline included.
    pub file: Option<String>,
    /// An environment variable.
    pub env: Option<String>,
}

/// One item, or a list of them.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum OneOrMany<T> {
    Many(Vec<T>),
    One(T),
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl<T> OneOrMany<T> {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Many(items) if items.is_empty())
    }

    /// The items, each with its place, given the place of the whole.
    pub fn placed<'o>(&self, place: &ConfigPlace<'o>) -> Vec<(&T, ConfigPlace<'o>)> {
        match self {
            Self::Many(items) => place.each(items).collect(),
            Self::One(item) => vec![(item, place.clone())],
        }
    }
}
