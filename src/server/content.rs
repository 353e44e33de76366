//! An object's content is what a write to it can change: all but its status and the server's own metadata.

use serde_json::Value;

use crate::object::{Map, Object, ValueExt, lookup, same};
use crate::schema::Resource;

/// The server sets these whatever a manifest says. The namespace is part of the identity, and so already matched.
const SERVER_METADATA: [&str; 9] = [
    "managedFields",
    "resourceVersion",
    "uid",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "selfLink",
    "namespace",
];

fn is_content(key: &str, resource: Resource<'_>) -> bool {
    key != "status" || !(resource.has_status || resource.is_builtin())
}

fn is_own_metadata(key: &str) -> bool {
    !SERVER_METADATA.contains(&key)
}

pub fn content_of(object: &Object, resource: Resource<'_>) -> Value {
    let mut content = Map::new();
    for (key, value) in object.body().entries() {
        if key == "metadata" {
            // `managedFields` is often larger than all the rest, so it is never copied.
            let own = value.entries().filter(|(key, _)| is_own_metadata(key));
            content.insert(
                key.clone(),
                own.map(|(key, value)| (key.clone(), value.clone()))
                    .collect(),
            );
        } else if is_content(key, resource) {
            content.insert(key.clone(), value.clone());
        }
    }
    content.into()
}

/// Removes what a manifest carries from having been dumped.
pub fn keep_only_content(body: &mut Value, resource: Resource<'_>) {
    if let Value::Object(fields) = body {
        fields.retain(|key, _| is_content(key, resource));
    }
    if let Some(Value::Object(metadata)) = body.get_mut("metadata") {
        metadata.retain(|key, _| is_own_metadata(key));
    }
}

/// `*content == content_of(object)`, without the copy.
pub fn is_content_of(content: &Value, object: &Object, resource: Resource<'_>) -> bool {
    let body = object.body();
    let is_plain_field = |key: &str| key != "metadata" && is_content(key, resource);
    agree_on(content, body, is_plain_field)
        && agree_on(&content["metadata"], &body["metadata"], is_own_metadata)
}

/// Whether two maps have the same entries, counting only those with the keys that are chosen.
fn agree_on(one: &Value, other: &Value, is_chosen: impl Fn(&str) -> bool) -> bool {
    let Some(map) = one.as_object() else {
        return false;
    };
    let mut shared = 0;
    for (key, value) in other.entries().filter(|(key, _)| is_chosen(key)) {
        if !lookup(map, key).is_some_and(|own| same(own, value)) {
            return false;
        }
        shared += 1;
    }
    shared == map.keys().filter(|key| is_chosen(key)).count()
}
