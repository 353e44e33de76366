//! The record that client-side `kubectl apply` keeps of the last manifest, in an annotation.

use serde_json::Value;

use crate::object::ValueExt;

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The server's limit on the keys and values of one object's annotations, taken together.
pub const ANNOTATION_BYTES: usize = 256 * 1024;

pub fn record_in(content: &Value) -> Option<&str> {
    content.at("metadata.annotations")[LAST_APPLIED].as_str()
}

pub fn remove_record(content: &mut Value) {
    let Some(Value::Object(annotations)) = content.at_mut("metadata.annotations") else {
        return;
    };
    annotations.shift_remove(LAST_APPLIED);
    if annotations.is_empty() {
        content.take_at("metadata.annotations");
    }
}

/// Gives a prediction the live object's record, or none. It is bookkeeping, and in a Secret it holds the values.
pub fn keep_record(predicted: &mut Value, live: &Value) {
    let record = record_in(live);
    if record == record_in(predicted) {
        return;
    }
    remove_record(predicted);
    if let Some(record) = record
        && let Some(annotations) = predicted.map_at("metadata.annotations")
    {
        annotations.insert(LAST_APPLIED.into(), record.into());
    }
}

/// Makes an existing record describe this manifest, or kubectl's next apply would not see what a plan added.
pub fn update_record(content: &mut Value, manifest: &Value) {
    if record_in(content).is_some() {
        write_record(content, manifest);
    }
}

/// A record that does not fit is left out, as the server does in a server-side apply.
pub fn write_record(content: &mut Value, manifest: &Value) {
    if let Some(annotations) = content.map_at("metadata.annotations") {
        annotations.insert(LAST_APPLIED.into(), format!("{manifest}\n").into());
    }
    let annotations = content.at("metadata.annotations").entries();
    let bytes: usize = annotations
        .map(|(key, value)| key.len() + value.text().len())
        .sum();
    if bytes > ANNOTATION_BYTES {
        remove_record(content);
    }
}
