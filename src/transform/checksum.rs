//! Checksums of the config that pods use. A change to how they are worked out would restart every user's pods.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashMap;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::metadata;
use crate::ecosystem::markers;
use crate::hex;
use crate::object::{Object, ValueExt};
use crate::schema::pods::{self, Usage};

const ANNOTATION: &str = "dryrig/config-checksum";

type Hash = [u8; 32];
/// A ConfigMap or Secret by its kind, namespace and name.
type Sources<'o> = HashMap<(&'o str, Option<&'o str>, &'o str), (&'o Object, OnceCell<Hashes<'o>>)>;

struct Hashes<'o> {
    keys: BTreeMap<&'o str, Hash>,
    whole: Hash,
}

/// Stamps each pod template with a checksum of the ConfigMaps and Secrets among `objects` that it uses.
///
/// Only the values that the pod can see count, however they are spelt, and never metadata.
pub fn add_checksums(objects: &mut [Object], namespace: Option<&str>) {
    let mut sources = Sources::default();
    for object in objects
        .iter()
        .filter(|object| object.is("", "ConfigMap") || object.is("", "Secret"))
    {
        let key = (
            object.kind(),
            object.namespace().or(namespace),
            object.name(),
        );
        // Hooks come and go, so an ordinary object of the same name is what pods see.
        if !(markers::is_hook(object) && sources.contains_key(&key)) {
            sources.insert(key, (object, OnceCell::new()));
        }
    }
    let stamp = |object| {
        let workload = metadata::pod_template(object).filter(|workload| workload.rolls)?;
        Some((
            workload.template,
            checksum(object, object.namespace().or(namespace), &sources)?,
        ))
    };
    let stamps: Vec<_> = objects.iter().map(stamp).collect();
    for (object, stamp) in objects.iter_mut().zip(stamps) {
        if let Some((template, checksum)) = stamp {
            // A template whose annotations are not a map is refused by the server, so it starts no pods to restart.
            let _ = metadata::set(
                object,
                template,
                metadata::ANNOTATIONS,
                ANNOTATION,
                &checksum,
            );
        }
    }
}

fn checksum<'o>(
    workload: &'o Object,
    namespace: Option<&'o str>,
    sources: &Sources<'o>,
) -> Option<String> {
    let mut seen: BTreeSet<(&str, &str, &str, Hash)> = BTreeSet::new();
    for reference in pods::references(workload)
        .into_iter()
        .filter(|it| it.usage != Usage::Credentials)
    {
        let (kind, name) = (reference.target.kind(), reference.name);
        let Some((source, hashes)) = sources.get(&(kind, namespace, name)) else {
            continue;
        };
        let hashes = hashes.get_or_init(|| Hashes::of(source));
        if reference.keys.is_empty() {
            seen.insert((kind, name, "", hashes.whole));
        }
        seen.extend(
            reference
                .keys
                .iter()
                .filter_map(|key| Some((kind, name, *key, *hashes.keys.get(key)?))),
        );
    }
    let parts = seen.iter().flat_map(|(kind, name, key, hash)| {
        [kind.as_bytes(), name.as_bytes(), key.as_bytes(), hash]
    });
    (!seen.is_empty()).then(|| hex::encode(&hash_of(parts)))
}

impl<'o> Hashes<'o> {
    fn of(source: &'o Object) -> Self {
        // In the second field, a key replaces the same key of the first.
        let [encoded, plain] = if source.kind() == "Secret" {
            ["data", "stringData"]
        } else {
            ["binaryData", "data"]
        };
        let decoded = source.body()[encoded].entries().map(|(key, value)| {
            let bytes = STANDARD
                .decode(value.text().replace(['\n', '\r'], ""))
                .ok()
                .filter(|_| value.is_string());
            (key, bytes.map_or_else(|| spelling(value), Cow::Owned))
        });
        let values = decoded.chain(
            source.body()[plain]
                .entries()
                .map(|(key, value)| (key, spelling(value))),
        );
        let mut keys = BTreeMap::new();
        keys.extend(values.map(|(key, bytes)| (key.as_str(), hash_of([&*bytes]))));
        Self {
            whole: hash_of(keys.iter().flat_map(|(key, hash)| [key.as_bytes(), hash])),
            keys,
        }
    }
}

fn spelling(value: &Value) -> Cow<'_, [u8]> {
    match value {
        Value::Null | Value::String(_) => value.text().as_bytes().into(),
        other => other.to_string().into_bytes().into(),
    }
}

/// Each part follows its length, so that no two lists of parts read alike.
fn hash_of<'p>(parts: impl IntoIterator<Item = &'p [u8]>) -> Hash {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}
