//! Gives a manifest that SOPS has encrypted the live object's values, so that only keys and clear text can differ.

use serde_json::Value;

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::ecosystem::sops::{self, Plaintext};
use crate::merge::{Layout, paired};
use crate::object::{Map, Object, ValueExt};
use crate::schema::Shape;

/// It stands for an encrypted value that the live object does not have yet.
pub const PLACEHOLDER: &str = "(encrypted)";
pub const NOTE: &str =
    "SOPS has encrypted it, so only its keys and clear-text values were compared";

/// The error for a manifest that does not say which object it is, whose live counterpart would seem unwanted.
pub fn unidentified(manifest: &Object) -> Option<Diagnostic> {
    let field = sops::encrypted_identity(manifest)?;
    let message = "SOPS has encrypted even this field, so the object cannot be found in a dump";
    let origin = manifest.origin();
    let problem = origin.error(codes::ENCRYPTED_IDENTITY, &field, message);
    Some(problem.with_help(sops::IDENTITY_HELP))
}

/// The manifest as if each encrypted value were the live one. It holds no ciphertext of its own.
pub fn with_live_values(manifest: &Object, live: &Object, shape: &Shape) -> Object {
    let mut readable = sops::without_bookkeeping(manifest);
    let body = readable.body_mut();
    if manifest.is("", "Secret") {
        move_to_data(body);
    }
    borrow_values(body, live.body(), shape);
    // An operator that decrypts its own resources has the block stored with them.
    if let Some(block) = live.body().get(sops::BLOCK) {
        body[sops::BLOCK] = block.clone();
    }
    readable
}

/// The live counterparts of a Secret's `stringData` are in `data`.
fn move_to_data(secret: &mut Value) {
    let Some(Value::Object(texts)) = secret.get_mut("stringData") else {
        return;
    };
    let (encrypted, clear): (Map, Map) = std::mem::take(texts)
        .into_iter()
        .partition(|(_, value)| sops::plaintext_of(value).is_some());
    *texts = clear;
    if !encrypted.is_empty()
        && let Some(data) = secret.map_at("data")
    {
        data.extend(encrypted);
    }
}

fn borrow_values(value: &mut Value, live: &Value, shape: &Shape) {
    match value {
        Value::Object(map) => {
            map.retain(|key, child| !may_be_dropped_zero(key, child, live, shape));
            for (key, child) in map {
                borrow_values(child, &live[key], shape.child(key));
            }
        }
        Value::Array(items) => {
            let counterparts = counterparts(items, live.items(), shape);
            for (item, counterpart) in items.iter_mut().zip(counterparts) {
                let live_item = counterpart.map_or(&Value::Null, |index| &live[index]);
                borrow_values(item, live_item, shape.item());
            }
        }
        _ if sops::plaintext_of(value).is_none() => {}
        _ if live.is_null() || live.is_object() || live.is_array() => *value = PLACEHOLDER.into(),
        _ => value.clone_from(live),
    }
}

/// The server does not store some fields that are `false` or `0`. SOPS leaves an empty string as it is.
fn may_be_dropped_zero(key: &str, value: &Value, live: &Value, holder: &Shape) -> bool {
    let may_be_zero = matches!(
        sops::plaintext_of(value),
        Some(Plaintext::Number | Plaintext::Boolean)
    );
    may_be_zero && live[key].is_null() && holder.field(key).is_some_and(|field| field.drops_zero)
}

/// The place of each item among the live ones. One whose name is encrypted takes the first that it could be.
fn counterparts(items: &[Value], live: &[Value], shape: &Shape) -> Vec<Option<usize>> {
    let mut places = paired(items, live, shape);
    let mut free: Vec<usize> = (0..live.len()).collect();
    free.retain(|index| !places.contains(&Some(*index)));
    for (item, place) in items.iter().zip(&mut places) {
        if place.is_some() || !has_encrypted_name(item, shape) {
            continue;
        }
        let fitting = free.iter().position(|index| could_be(item, &live[*index]));
        let first = (!free.is_empty()).then_some(0);
        *place = fitting.or(first).map(|position| free.remove(position));
    }
    places
}

fn has_encrypted_name(item: &Value, list_shape: &Shape) -> bool {
    match Layout::of(list_shape, &[]) {
        Layout::Keyed(keys) => keys.iter().any(|key| sops::holds_ciphertext(&item[key])),
        Layout::Set => sops::holds_ciphertext(item),
        Layout::Atomic => sops::holds_ciphertext(&item["name"]),
    }
}

/// Whether the live value has all the keys and the clear text of this one.
fn could_be(value: &Value, live: &Value) -> bool {
    match value {
        Value::Object(map) => map.iter().all(|(key, child)| could_be(child, &live[key])),
        Value::Array(items) => items.len() <= live.items().len(),
        _ if sops::plaintext_of(value).is_some() => !live.is_null(),
        _ => value == live,
    }
}
