//! What every part of one App's rendering shares: its name, its loader, and the objects and messages so far.

use std::path::Path;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;
use serde_json::Value;

use super::codes;
use super::key_order::put_leading_keys_first;
use super::names::shorten;
use super::stamp::MetadataStamp;
use crate::config::{ConfigMaps, ConfigPlace, Content};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::kube::KubeVersion;
use crate::object::{Loader, Object, Origin};

pub struct Build<'b> {
    pub app: &'b str,
    pub namespace: Option<&'b str>,
    pub kube_version: KubeVersion,
    /// The App's `spec.configMaps`.
    pub config_maps: &'b ConfigMaps,
    pub loader: &'b dyn Loader,
    pub objects: Vec<Object>,
    pub diagnostics: Diagnostics,
}

impl<'b> Build<'b> {
    /// The metadata of an object in the app's namespace, with its name shortened to `limit`.
    pub fn metadata(&self, stamp: &MetadataStamp, name: &str, limit: usize) -> ObjectMeta {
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

    /// Reports an error in place of a result.
    pub fn refuse<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    /// The app's namespace, or `None` after reporting that `what` cannot be rendered without one.
    pub fn require_namespace(&mut self, what: &str, place: &ConfigPlace<'_>) -> Option<&'b str> {
        if self.namespace.is_none() {
            let message = format!("{what} needs to know the namespace");
            let problem = place.error(codes::APP_NEEDS_NAMESPACE, message);
            self.report(problem.with_help("set `metadata.namespace`, or pass `--namespace`"));
        }
        self.namespace
    }

    /// Reports the value of this key of the map at `place`, if it is empty.
    pub fn require_value(&mut self, value: &str, place: &ConfigPlace<'_>, key: &str) {
        if value.is_empty() {
            self.report(empty_value(&place.at(key)));
        }
    }

    /// The bytes that a key stands for, or `None` after an error.
    pub fn content(&mut self, content: &Content, place: &ConfigPlace<'_>) -> Option<Vec<u8>> {
        let source = match content {
            Content::Text(text) => return Some(text.clone().into_bytes()),
            Content::From(source) => source,
        };
        match (&source.file, &source.env) {
            (Some(path), None) => self.file(path, &place.at("file")),
            (None, Some(name)) => self.variable(name, &place.at("env")),
            _ => {
                let message = "give exactly one of `file` and `env`";
                self.refuse(place.error(codes::AMBIGUOUS_SOURCE, message))
            }
        }
    }

    /// Like [`Self::content`], where only text will do.
    pub fn text(&mut self, content: &Content, place: &ConfigPlace<'_>) -> Option<String> {
        let bytes = self.content(content, place)?;
        match String::from_utf8(bytes) {
            Ok(text) => Some(text),
            Err(_) => self.refuse(place.error(codes::CONTENT_NOT_TEXT, "this must be UTF-8 text")),
        }
    }

    pub fn file(&mut self, path: &str, place: &ConfigPlace<'_>) -> Option<Vec<u8>> {
        let sources = match self.loader.load(place.file(), path) {
            Ok(sources) => sources,
            Err(cause) => return self.refuse(place.error(codes::UNREADABLE_FILE, cause)),
        };
        // A folder with one file in it also gives one source, but under another name.
        if let [source] = &sources[..]
            && Path::new(source.name()).file_name() == Path::new(path).file_name()
        {
            return Some(source.bytes().to_vec());
        }
        self.refuse(place.error(codes::UNREADABLE_FILE, "this is a folder, not a file"))
    }

    pub fn variable(&mut self, name: &str, place: &ConfigPlace<'_>) -> Option<Vec<u8>> {
        if let Some(value) = self.loader.variable(name) {
            return Some(value.into_bytes());
        }
        let name = name.escape_debug();
        let message = format!("the environment variable `{name}` is not set");
        self.refuse(place.error(codes::UNSET_VARIABLE, message))
    }
}

pub fn empty_value(key: &ConfigPlace<'_>) -> Diagnostic {
    key.error(codes::EMPTY_VALUE, "the value is empty")
}

pub fn to_value(typed: &impl Serialize) -> Value {
    serde_json::to_value(typed).expect("the config's and Kubernetes' types are plain data")
}

pub fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}
