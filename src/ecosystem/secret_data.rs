//! The values that a ConfigMap or a Secret holds, as its readers get them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// A value of a Secret's `data`. kustomize breaks a long one into lines.
pub fn decoded(value: &Value) -> Option<String> {
    let bytes = STANDARD.decode(value.as_str()?.replace(['\n', '\r'], ""));
    Some(String::from_utf8_lossy(&bytes.ok()?).into_owned())
}
