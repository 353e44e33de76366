//! Finds the values of Secrets in places that are not private.

use serde_json::Value;

use super::codes;
use super::data::values_of;
use crate::diagnostic::Diagnostic;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::server::Cluster;

/// Secrets also hold the names of users, hosts and databases, which other objects rightly repeat.
const CONFIDENTIAL_KEYS: [&str; 6] = ["auth", "credential", "key", "pass", "secret", "token"];
/// A shorter value turns up by chance.
const SHORTEST_VALUE: usize = 8;

/// A warning for each password or the like that an object other than a Secret holds too.
pub fn warnings(objects: &[Object], cluster: &Cluster<'_>) -> Vec<Diagnostic> {
    let is_secret = |object: &&Object| object.is("", "Secret");
    let is_open = |object: &&Object| !is_secret(object) && !object.is_crd();
    let mut warnings = Vec::new();
    for secret in objects.iter().filter(is_secret) {
        for (key, bytes) in values_of(secret, cluster) {
            let text = String::from_utf8_lossy(&bytes);
            let value = text.trim();
            if value.len() < SHORTEST_VALUE || !is_confidential(&key) {
                continue;
            }
            let mut open_objects = objects.iter().filter(is_open);
            let Some(holder) = open_objects.find(|object| holds(object.body(), value)) else {
                continue;
            };
            // The message points at the Secret, since an excerpt of the other object would show the value.
            let message = format!(
                "the value of `{}` also stands in {}, which is not written to a private file",
                key.escape_debug(),
                holder.subject()
            );
            let name = FieldPath::of("metadata.name");
            warnings.push(secret.warning(codes::SECRET_VALUE_COPIED, &name, message));
        }
    }
    warnings
}

fn is_confidential(key: &str) -> bool {
    let key = key.to_lowercase();
    CONFIDENTIAL_KEYS.iter().any(|word| key.contains(word))
}

/// Whether a text anywhere in the value contains the wanted one.
fn holds(value: &Value, wanted: &str) -> bool {
    value.text().contains(wanted)
        || value.items().iter().any(|item| holds(item, wanted))
        || value.entries().any(|(_, child)| holds(child, wanted))
}
