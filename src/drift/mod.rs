//! Drift: predict what the server would store, then compare that with what it holds.

use schemars::JsonSchema;
use serde::Deserialize;

/// How `dryrig diff` and `dryrig plan` compare this app with a cluster.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {}
