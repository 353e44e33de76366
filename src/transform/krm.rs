//! The `ResourceList` in which kustomize and kpt pass objects to a function and take them back.

use memchr::memmem;
use serde_json::Value;

use crate::diagnostic::Diagnostic;
use crate::object::{self, Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::yaml::{Parsed, Source};

pub struct Call {
    pub items: Vec<Object>,
    /// The object that configures the function.
    pub config: Option<Object>,
}

/// A quick look at the bytes, for a caller that has not parsed them. It may say yes to an ordinary stream.
pub fn may_hold_resource_list(source: &Source) -> bool {
    let holds = |word: &str| memmem::find(source.bytes(), word.as_bytes()).is_some();
    holds("ResourceList") && holds("config.kubernetes.io/v")
}

pub fn is_resource_list(document: &Value) -> bool {
    document["kind"] == "ResourceList"
        && document["apiVersion"]
            .text()
            .starts_with("config.kubernetes.io/")
}

pub fn read(mut list: Parsed) -> Result<Call, Diagnostic> {
    let written = Origin::new(list.document.clone()).inside(&FieldPath::of("functionConfig"));
    let config = list
        .value
        .take_at("functionConfig")
        .filter(|config| !config.is_zero());
    let items = if list.value.get("items").is_some() {
        object::from_parsed(list)?
    } else {
        Vec::new()
    };
    Ok(Call {
        items,
        config: config.map(|config| Object::new(config, written)),
    })
}

#[cfg(feature = "cli")]
pub fn reply(items: Vec<Object>) -> Value {
    let mut list =
        serde_json::json!({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList"});
    list["items"] = items.into_iter().map(Object::into_body).collect();
    list
}
