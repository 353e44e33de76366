//! ConfigMaps and Secrets. A Secret's `stringData` has been folded into its `data` by now.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::kube::syntax::config_key;
use crate::object::Map;
use crate::server::node::Node;

const MOST_BYTES: usize = 1 << 20;
const TOO_LARGE: &str = "must be at most 1 MiB in all";

/// The keys that each type of Secret needs.
const SECRET_KEYS: &[(&str, &[&str])] = &[
    ("kubernetes.io/dockercfg", &[".dockercfg"]),
    ("kubernetes.io/dockerconfigjson", &[".dockerconfigjson"]),
    ("kubernetes.io/ssh-auth", &["ssh-privatekey"]),
    ("kubernetes.io/tls", &["tls.crt", "tls.key"]),
];

fn decoded_length(base64: &str) -> usize {
    base64.bytes().filter(|b| !b"=\r\n".contains(b)).count() * 3 / 4
}

pub fn config_map(object: &Node<'_>) {
    let (text, mut bytes) = (object.at("data"), 0);
    for (key, value) in text.entries() {
        bytes += value.key_is(key, config_key).text().len();
    }
    for (key, value) in object.at("binaryData").entries() {
        bytes += decoded_length(value.key_is(key, config_key).text());
        value.fail_if(text.entry(key).is_set(), "the key is also in `data`");
    }
    text.fail_if(bytes > MOST_BYTES, TOO_LARGE);
}

pub fn secret(object: &Node<'_>) {
    let (data, kind) = (object.at("data"), object.text_at("type"));
    let bytes: usize = data
        .entries()
        .map(|(key, value)| decoded_length(value.key_is(key, config_key).text()))
        .sum();
    data.fail_if(bytes > MOST_BYTES, TOO_LARGE);
    let when = format!("in a Secret of type {kind}");
    for key in SECRET_KEYS
        .iter()
        .filter(|(known, _)| *known == kind)
        .flat_map(|(_, keys)| *keys)
    {
        let value = data.entry(key);
        // A certificate may be left empty for a controller to fill.
        value.required_if(!value.is_set() || kind != "kubernetes.io/tls", &when);
        if let (true, Ok(json)) = (key.starts_with(".docker"), STANDARD.decode(value.text())) {
            let is_object =
                serde_json::from_str::<Option<Map>>(&String::from_utf8_lossy(&json)).is_ok();
            value.fail_if(!is_object, "must be a JSON object");
        }
    }
    let is_anonymous =
        kind == "kubernetes.io/basic-auth" && !data.has("username") && !data.has("password");
    data.fail_if(
        is_anonymous,
        &format!("must have `username` or `password` {when}"),
    );
    let account = object
        .at("metadata.annotations")
        .entry("kubernetes.io/service-account.name");
    account.required_if(kind == "kubernetes.io/service-account-token", &when);
}
