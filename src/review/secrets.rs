//! Keeps the values of Secrets, and ciphertext, out of a review.

use serde_json::Value;

use crate::diagnostic::secrecy::{self, HIDDEN, Markers, Zone};
use crate::drift;
use crate::ecosystem::sops;
use crate::merge::Change;
use crate::object::{Object, ValueExt};

const SIDES: [&str; 2] = ["*** (before)", "*** (after)"];
/// A shorter value would hide ordinary words and numbers all over a report.
const SHORTEST_HIDDEN_TEXT: usize = 6;

struct Stars;

impl Markers for Stars {
    fn for_value(&self, _value: &Value, _counterpart: &Value) -> Value {
        HIDDEN.into()
    }

    fn for_key(&self, _key: &str, number: usize, _counterpart: &Value) -> Option<String> {
        Some(format!("{HIDDEN}{number}"))
    }
}

pub fn mask_changes(changes: &mut [Change], old: &Object, new: &Object) {
    drift::mask_between(changes, old, new, SIDES);
}

pub fn mask_content(content: &mut Value, object: &Object) {
    let zone = if object.is_disguised_secret() {
        Zone::Secret
    } else {
        object.zone()
    };
    secrecy::conceal(content, &Value::Null, zone, &Stars);
}

/// Replaces each ciphertext, which tells a reviewer nothing, and each value that has been taken from a Secret.
pub fn hide_texts(value: &mut Value, secret_texts: &[&str]) {
    match value {
        Value::String(text) if sops::is_ciphertext(text) => *text = format!("{HIDDEN} (encrypted)"),
        Value::String(text) => *text = without_secret_texts(text, secret_texts),
        Value::Object(map) => map
            .values_mut()
            .for_each(|child| hide_texts(child, secret_texts)),
        other => other
            .items_mut()
            .iter_mut()
            .for_each(|item| hide_texts(item, secret_texts)),
    }
}

pub fn without_secret_texts(text: &str, secret_texts: &[&str]) -> String {
    let long_enough = secret_texts
        .iter()
        .filter(|secret| secret.len() >= SHORTEST_HIDDEN_TEXT);
    long_enough.fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
}
