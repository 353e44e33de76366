//! Objects that SOPS has encrypted. Their keys are clear text, and some or all of their values are not.
//!
//! This follows `internal/decryptor/decryptor.go` of Flux's kustomize-controller, and `aes/cipher.go` of SOPS.

use serde_json::{Value, json};

use super::secret_data;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

/// The top-level key under which SOPS keeps its own data. Decrypting removes it.
pub const BLOCK: &str = "sops";
/// What to do about an object whose identity is encrypted.
pub const IDENTITY_HELP: &str = "Flux cannot apply such a file either; encrypt it with \
                                 `--encrypted-regex '^(data|stringData)$'`, or pipe in the output of `sops -d`";

const CIPHERTEXT_START: &str = "ENC[AES256_GCM,";
const IDENTITY_FIELDS: [&str; 4] = ["kind", "apiVersion", "metadata.name", "metadata.namespace"];

/// What an encrypted value will be once it is decrypted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plaintext {
    Text,
    Number,
    Boolean,
    /// SOPS stores a comment inside a list as an item of that list.
    Comment,
}

/// Whether Flux would decrypt this object, of whatever kind.
pub fn is_encrypted(object: &Object) -> bool {
    !object.view().at("sops.mac").is_null()
}

/// Marks a Secret as encrypted if a generator has filled it from encrypted files, which Flux decrypts.
///
/// Each such value becomes one ciphertext, and the `sops_` keys of an env file go, as they do in decrypting.
pub fn mark_encrypted_files(object: &mut Object) {
    if !object.is("", "Secret") || is_encrypted(object) {
        return;
    }
    let holds_encrypted =
        |value: &Value| secret_data::decoded(value).is_some_and(|text| has_ciphertext(&text));
    if !object
        .view()
        .at("data")
        .value()
        .children()
        .any(holds_encrypted)
    {
        return;
    }
    let ciphertext = Value::from(format!("{CIPHERTEXT_START}type:str]"));
    let body = object.body_mut();
    if let Some(data) = body.map_at("data") {
        data.retain(|key, _| !key.starts_with("sops_"));
        for value in data.values_mut().filter(|value| holds_encrypted(value)) {
            *value = ciphertext.clone();
        }
    }
    body[BLOCK] = json!({"mac": ciphertext});
}

/// `None` unless the value has the form `ENC[AES256_GCM,data:...,type:TYPE]`.
pub fn plaintext_of(value: &Value) -> Option<Plaintext> {
    let parts = encrypted_parts(value.as_str()?)?;
    match parts.rsplit_once(",type:") {
        Some((_, "int" | "float")) => Some(Plaintext::Number),
        Some((_, "bool")) => Some(Plaintext::Boolean),
        Some((_, "comment")) => Some(Plaintext::Comment),
        _ => Some(Plaintext::Text),
    }
}

pub fn is_ciphertext(text: &str) -> bool {
    encrypted_parts(text).is_some()
}

/// Whether a text is an encrypted value, or a file that holds one.
pub fn has_ciphertext(text: &str) -> bool {
    text.contains(CIPHERTEXT_START)
}

fn encrypted_parts(text: &str) -> Option<&str> {
    text.strip_prefix(CIPHERTEXT_START)?.strip_suffix(']')
}

/// Whether this value, or any below it, is encrypted.
pub fn holds_ciphertext(value: &Value) -> bool {
    is_ciphertext(value.text()) || value.children().any(holds_ciphertext)
}

/// The first encrypted one of the fields that say which object this is.
pub fn encrypted_identity(object: &Object) -> Option<FieldPath> {
    if !is_encrypted(object) {
        return None;
    }
    IDENTITY_FIELDS
        .into_iter()
        .find(|field| is_ciphertext(object.view().at(field).text()))
        .map(FieldPath::of)
}

/// The object with the keys and items that it will have once it is decrypted. Its values are still encrypted.
pub fn without_bookkeeping(object: &Object) -> Object {
    let mut body = object.body().clone();
    body.take_at(BLOCK);
    let mut moved = Vec::new();
    let root = FieldPath::root();
    drop_comments(&mut body, &root, &root, &mut moved);
    let mut bare = Object::new(body, object.origin().clone());
    for MovedItem { path, written } in moved {
        bare.borrow_field(path, object.origin().inside(&written));
    }
    bare
}

/// A list's item that stood behind a comment.
struct MovedItem {
    path: FieldPath,
    written: FieldPath,
}

fn drop_comments(
    value: &mut Value,
    path: &FieldPath,
    written: &FieldPath,
    moved: &mut Vec<MovedItem>,
) {
    match value {
        Value::Object(map) => {
            for (key, child) in map {
                drop_comments(child, &path.key(key), &written.key(key), moved);
            }
        }
        Value::Array(items) => {
            for (written_index, mut item) in std::mem::take(items).into_iter().enumerate() {
                if plaintext_of(&item) == Some(Plaintext::Comment) {
                    continue;
                }
                let path = path.index(items.len());
                let written = written.index(written_index);
                if written_index != items.len() {
                    moved.push(MovedItem {
                        path: path.clone(),
                        written: written.clone(),
                    });
                }
                drop_comments(&mut item, &path, &written, moved);
                items.push(item);
            }
        }
        _ => {}
    }
}
