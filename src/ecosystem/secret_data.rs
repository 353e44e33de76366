//! The values that a ConfigMap or a Secret holds, as its readers get them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// A value of a Secret's `data`. kustomize breaks a long one into lines.
pub fn decoded(value: &Value) -> Option<String> {
    let bytes = STANDARD.decode(value.as_str()?.replace(['\n', '\r'], ""));
    Some(String::from_utf8_lossy(&bytes.ok()?).into_owned())
}

/// A value that is not base64, such as an encrypted one, is given as it is written.
#[cfg(feature = "cli")]
pub fn texts(body: &Value) -> std::collections::BTreeMap<&str, String> {
    use crate::object::ValueExt;

    let is_secret = body["kind"] == "Secret";
    let mut texts = std::collections::BTreeMap::new();
    for (key, value) in body["data"].entries() {
        let text = decoded(value).filter(|_| is_secret);
        texts.insert(
            key.as_str(),
            text.unwrap_or_else(|| value.text().to_owned()),
        );
    }
    for (key, value) in body["stringData"].entries() {
        texts.insert(key.as_str(), value.text().to_owned());
    }
    texts
}
