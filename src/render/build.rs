//! What every part of one App's rendering shares: its name, its loader, and the objects and messages so far.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;
use serde_json::Value;

use super::names::shorten;
use crate::config::{Content, Place, StringMap};
use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::kube::KubeVersion;
use crate::object::{Loader, Map, Object, Origin, ValueExt};
use crate::path::FieldPath;

pub struct Build<'b> {
    pub app: &'b str,
    pub namespace: Option<&'b str>,
    pub kube_version: KubeVersion,
    pub loader: &'b dyn Loader,
    pub objects: Vec<Object>,
    pub diagnostics: Diagnostics,
}

/// The labels and annotations of a group of objects.
#[derive(Clone, Default)]
pub struct Stamp {
    pub labels: StringMap,
    pub annotations: StringMap,
}

impl Stamp {
    pub fn of_labels(labels: StringMap) -> Self {
        Self {
            labels,
            annotations: StringMap::new(),
        }
    }

    /// With more annotations, which win a clash.
    #[must_use]
    pub fn annotated(&self, annotations: &StringMap) -> Self {
        Self {
            labels: self.labels.clone(),
            annotations: merged(&[&self.annotations, annotations]),
        }
    }

    /// The metadata of a pod template.
    pub fn unnamed(&self) -> ObjectMeta {
        let unless_empty = |map: &StringMap| (!map.is_empty()).then(|| map.clone());
        ObjectMeta {
            labels: unless_empty(&self.labels),
            annotations: unless_empty(&self.annotations),
            ..ObjectMeta::default()
        }
    }

    /// The metadata of a claim template or a cluster-scoped object.
    pub fn named(&self, name: &str) -> ObjectMeta {
        ObjectMeta {
            name: Some(name.to_owned()),
            ..self.unnamed()
        }
    }
}

impl Build<'_> {
    /// The metadata of an object in the app's namespace, with its name shortened to `limit`.
    pub fn metadata(&self, stamp: &Stamp, name: &str, limit: usize) -> ObjectMeta {
        ObjectMeta {
            namespace: self.namespace.map(str::to_owned),
            ..stamp.named(&shorten(name, limit))
        }
    }

    /// Adds a k8s-openapi object, and returns its body for what that crate's types do not cover.
    pub fn add(&mut self, object: &impl Serialize, origin: Origin) -> &mut Value {
        let mut body = to_value(object);
        put_leading_keys_first(&mut body);
        self.objects.push_mut(Object::new(body, origin)).body_mut()
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// The bytes that a key stands for; `None` after an error.
    pub fn content(&mut self, content: &Content, place: &Place<'_>) -> Option<Vec<u8>> {
        match content {
            Content::Text(text) => Some(text.clone().into_bytes()),
            Content::From(source) => match (&source.file, &source.env) {
                (Some(path), None) => self.file(path, &place.at("file")),
                (None, Some(name)) => self.variable(name, &place.at("env")),
                _ => {
                    self.refuse(place.error(Code::UNSORTED, "give exactly one of `file` and `env`"))
                }
            },
        }
    }

    /// Like [`Self::content`], where only text will do.
    pub fn text(&mut self, content: &Content, place: &Place<'_>) -> Option<String> {
        let bytes = self.content(content, place)?;
        String::from_utf8(bytes)
            .ok()
            .or_else(|| self.refuse(place.error(Code::UNSORTED, "this must be UTF-8 text")))
    }

    pub fn file(&mut self, path: &str, place: &Place<'_>) -> Option<Vec<u8>> {
        let file_name = |path| std::path::Path::new(path).file_name();
        match self.loader.load(place.file(), path).as_deref() {
            Ok([source]) if file_name(source.name()) == file_name(path) => {
                Some(source.bytes().to_vec())
            }
            Ok(_) => self.refuse(place.error(Code::UNSORTED, "this is a folder, not a file")),
            Err(cause) => self.refuse(place.error(Code::UNSORTED, cause)),
        }
    }

    pub fn variable(&mut self, name: &str, place: &Place<'_>) -> Option<Vec<u8>> {
        let unset = || {
            place.error(
                Code::UNSORTED,
                format!(
                    "the environment variable `{}` is not set",
                    name.escape_debug()
                ),
            )
        };
        self.loader
            .variable(name)
            .map(String::into_bytes)
            .or_else(|| self.refuse(unset()))
    }

    /// Reports an error in place of a result.
    pub fn refuse<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }
}

pub fn to_value(typed: &impl Serialize) -> Value {
    serde_json::to_value(typed).expect("the config's and Kubernetes' types are plain data")
}

/// k8s-openapi writes keys alphabetically; people look for these first.
fn put_leading_keys_first(value: &mut Value) {
    const LEADING: [&str; 8] = [
        "apiVersion",
        "kind",
        "name",
        "namespace",
        "labels",
        "metadata",
        "image",
        "command",
    ];
    value
        .items_mut()
        .iter_mut()
        .for_each(put_leading_keys_first);
    lead_with(value, &LEADING);
    value
        .as_object_mut()
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(put_leading_keys_first);
}

/// Moves those of these keys that a map has to its start.
pub fn lead_with(value: &mut Value, keys: &[&str]) {
    let Some(map) = value.as_object_mut() else {
        return;
    };
    for key in keys.iter().rev() {
        if let Some((key, value)) = map.shift_remove_entry(*key) {
            map.shift_insert(0, key, value);
        }
    }
}

/// The origin of an object made from the map at `place`, given which of its keys each field came from.
pub fn made_from(place: &Place<'_>, fields_and_keys: &[(&str, &str)]) -> Origin {
    linked(
        place,
        fields_and_keys
            .iter()
            .map(|(field, key)| (FieldPath::of(field), place.at(key))),
    )
}

/// The origin of an object that is about `place`, and whose fields came from these other places.
pub fn linked<'o>(
    place: &Place<'o>,
    links: impl IntoIterator<Item = (FieldPath, Place<'o>)>,
) -> Origin {
    let link = |origin: Origin, (field, from): (FieldPath, Place<'_>)| {
        origin.linking(field, from.origin().base().clone())
    };
    links.into_iter().fold(place.origin(), link)
}

pub fn map_of(pairs: &[(&str, &str)]) -> StringMap {
    pairs
        .iter()
        .map(|(key, value)| ((*key).to_owned(), (*value).to_owned()))
        .collect()
}

/// Later maps win a clash.
pub fn merged(maps: &[&StringMap]) -> StringMap {
    maps.iter()
        .copied()
        .flatten()
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

pub fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}
