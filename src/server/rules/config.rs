//! ConfigMaps and Secrets. A Secret's `stringData` has been folded into its `data` by now.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::codes;
use crate::kube::syntax::config_key;
use crate::object::Map;
use crate::server::node::Node;

const MOST_BYTES: usize = 1 << 20;

/// Follows `ValidateConfigMap`.
pub fn config_map(object: &Node<'_>) {
    let data = object.at("data");
    let mut bytes = 0;
    for (key, value) in data.entries() {
        value.key_is(key, config_key);
        bytes += value.text().len();
    }
    for (key, value) in object.at("binaryData").entries() {
        value.key_is(key, config_key);
        bytes += decoded_length(value.text());
        if data.entry(key).is_set() {
            value.fail_as(codes::DUPLICATE_ITEM, "the key is also in `data`");
        }
    }
    total_size(&data, bytes);
}

/// Follows `ValidateSecret`.
pub fn secret(object: &Node<'_>) {
    let data = object.at("data");
    let mut bytes = 0;
    for (key, value) in data.entries() {
        value.key_is(key, config_key);
        bytes += decoded_length(value.text());
    }
    total_size(&data, bytes);
    needs_of_type(object, &data);
}

/// What each of the built-in types of Secret must hold.
fn needs_of_type(secret: &Node<'_>, data: &Node<'_>) {
    let secret_type = secret.text_at("type");
    let when = format!("in a Secret of type {secret_type}");
    match secret_type {
        "kubernetes.io/dockercfg" => docker_config(&data.entry(".dockercfg"), &when),
        "kubernetes.io/dockerconfigjson" => docker_config(&data.entry(".dockerconfigjson"), &when),
        "kubernetes.io/ssh-auth" => {
            data.entry("ssh-privatekey").required_here(&when);
        }
        "kubernetes.io/tls" => {
            for key in ["tls.crt", "tls.key"] {
                // A certificate may be left empty for a controller to fill.
                let value = data.entry(key);
                value.required_if(!value.is_set(), &when);
            }
        }
        "kubernetes.io/basic-auth" if !data.has("username") && !data.has("password") => {
            let message = format!("must have `username` or `password` {when}");
            data.fail_as(codes::MISSING_FIELD, message);
        }
        "kubernetes.io/service-account-token" => {
            let annotations = secret.at("metadata.annotations");
            let account = annotations.entry("kubernetes.io/service-account.name");
            account.required_here(&when);
        }
        _ => {}
    }
}

fn docker_config(value: &Node<'_>, when: &str) {
    value.required_here(when);
    let Ok(decoded) = STANDARD.decode(value.text()) else {
        return;
    };
    let json = String::from_utf8_lossy(&decoded);
    if serde_json::from_str::<Option<Map>>(&json).is_err() {
        value.fail_as(codes::WRONG_FORMAT, "must be a JSON object");
    }
}

fn total_size(data: &Node<'_>, bytes: usize) {
    if bytes > MOST_BYTES {
        data.fail_as(codes::WRONG_LENGTH, "must be at most 1 MiB in all");
    }
}

fn decoded_length(base64: &str) -> usize {
    let digits = base64.bytes().filter(|byte| !b"=\r\n".contains(byte));
    digits.count() * 3 / 4
}
