//! Finds the values of Secrets in places that are not private.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::codes;
use super::data::values_of;
use crate::diagnostic::{Diagnostic, secrecy};
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::server::Cluster;

/// Secrets also hold the names of users, hosts and databases, which other objects rightly repeat.
const CONFIDENTIAL_KEYS: [&str; 9] = [
    "auth",
    "credential",
    "dsn",
    "key",
    "pass",
    "pw",
    "secret",
    "token",
    "webhook",
];
/// A shorter value turns up inside other texts by chance.
const SHORTEST_INSIDE: usize = 8;
/// A shorter value is more likely a switch, such as `true`, than a password.
const SHORTEST_ALONE: usize = 6;

/// A warning for each password or the like that an object other than a Secret holds too, and for each Secret inside one.
pub fn warnings(objects: &[Object], cluster: &Cluster<'_>) -> Vec<Diagnostic> {
    let is_secret = |object: &&Object| object.is("", "Secret");
    let is_open = |object: &&Object| !is_secret(object) && !object.is_crd();
    let open_objects: Vec<&Object> = objects.iter().filter(is_open).collect();
    // A message points at a name, since an excerpt of anything else might show the value.
    let name = FieldPath::of("metadata.name");
    let mut warnings = Vec::new();
    for secret in objects.iter().filter(is_secret) {
        for (key, bytes) in values_of(secret, cluster) {
            let text = String::from_utf8_lossy(&bytes);
            let telling = telling_texts(&key, text.trim());
            let holds_any =
                |object: &&&Object| telling.iter().any(|text| holds(object.body(), text));
            let Some(holder) = open_objects.iter().find(holds_any) else {
                continue;
            };
            let message = format!(
                "the value of `{}` also stands in {}, which is not written to a private file",
                key.escape_debug(),
                holder.subject()
            );
            warnings.push(secret.warning(codes::SECRET_VALUE_COPIED, &name, message));
        }
    }
    for object in open_objects {
        if holds_secret(object.body()) {
            let message = "this object holds a Secret, and is not written to a private file";
            warnings.push(object.warning(codes::SECRET_VALUE_COPIED, &name, message));
        }
    }
    warnings
}

/// The texts that would give away the value at this key of a Secret.
fn telling_texts(key: &str, value: &str) -> Vec<String> {
    let password = password_in_url(value);
    let mut texts = Vec::from_iter(password.map(str::to_owned));
    if password.is_some() || is_confidential(key) || secrecy::looks_random(value) {
        texts.push(value.to_owned());
    }
    texts.retain(|text| text.len() >= SHORTEST_ALONE);
    let encoded: Vec<String> = texts
        .iter()
        .map(|text| BASE64_STANDARD.encode(text))
        .collect();
    texts.extend(encoded);
    texts
}

fn is_confidential(key: &str) -> bool {
    let key = key.to_lowercase();
    CONFIDENTIAL_KEYS.iter().any(|word| key.contains(word))
}

/// The password in a text such as `postgres://user:password@host`.
fn password_in_url(text: &str) -> Option<&str> {
    let (_, address) = text.split_once("://")?;
    let (login, _) = address.split_once('@')?;
    let (_, password) = login.split_once(':')?;
    Some(password)
}

/// Whether a text anywhere in the value is, or contains, the wanted one.
fn holds(value: &Value, wanted: &str) -> bool {
    let text = value.text();
    text == wanted
        || (wanted.len() >= SHORTEST_INSIDE && text.contains(wanted))
        || value.children().any(|child| holds(child, wanted))
}

/// Whether a Secret with values stands anywhere in the value, as in a template of objects.
fn holds_secret(value: &Value) -> bool {
    let has_values = !value["data"].is_zero() || !value["stringData"].is_zero();
    (value["kind"] == "Secret" && has_values) || value.children().any(holds_secret)
}
