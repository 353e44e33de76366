//! Checksums of the config that pods use. A change to how they are worked out would restart every user's pods.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashMap;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::metadata::{self, ANNOTATIONS};
use super::step::{Batch, Reach, Tally, TransformStep};
use crate::diagnostic::Diagnostics;
use crate::ecosystem::markers;
use crate::hex;
use crate::object::{Object, ValueExt};
use crate::schema::pods::{self, Usage};

pub const CHECKSUM_ANNOTATION: &str = "dryrig/config-checksum";

type Sha256Sum = [u8; 32];
type ConfigIndex<'o> = HashMap<ConfigName<'o>, IndexedConfig<'o>>;

#[derive(PartialEq, Eq, Hash)]
struct ConfigName<'o> {
    kind: &'o str,
    namespace: Option<&'o str>,
    name: &'o str,
}

/// A ConfigMap or Secret, which is hashed only if a pod uses it.
struct IndexedConfig<'o> {
    object: &'o Object,
    hashes: OnceCell<ConfigHashes>,
}

struct ConfigHashes {
    keys: BTreeMap<String, Sha256Sum>,
    whole: Sha256Sum,
}

/// A value that a pod sees. Values are hashed in the order that these fields give, so the fields must keep theirs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SeenValue<'o> {
    kind: &'o str,
    name: &'o str,
    /// Empty if the pod sees every key.
    key: &'o str,
    hash: Sha256Sum,
}

struct TemplateChecksum {
    template: &'static str,
    checksum: String,
}

pub struct StampChecksums;

impl TransformStep for StampChecksums {
    fn reach(&self) -> Reach {
        Reach::AllObjects
    }

    fn apply(&self, batch: &mut Batch<'_>, _: &mut Tally, _: &mut Diagnostics) {
        add_checksums(batch.objects, batch.cluster.namespace());
    }
}

/// Stamps each pod template with a checksum of the ConfigMaps and Secrets among `objects` that it uses.
///
/// Only the values that the pod can see count, however they are spelt, and never metadata.
pub fn add_checksums(objects: &mut [Object], namespace: Option<&str>) {
    let configs = index_configs(objects, namespace);
    let stamps: Vec<_> = objects
        .iter()
        .map(|object| template_checksum(object, namespace, &configs))
        .collect();
    for (object, stamp) in objects.iter_mut().zip(stamps) {
        if let Some(TemplateChecksum { template, checksum }) = stamp {
            let stamp = |object: &mut Object| {
                metadata::set(
                    object,
                    template,
                    ANNOTATIONS,
                    CHECKSUM_ANNOTATION,
                    &checksum,
                )
            };
            // A template whose annotations are not a map is refused by the server, so it starts no pods to restart.
            object.edit(stamp).ok();
        }
    }
}

fn index_configs<'o>(objects: &'o [Object], namespace: Option<&'o str>) -> ConfigIndex<'o> {
    let mut configs = ConfigIndex::default();
    for object in objects {
        if !object.is("", "ConfigMap") && !object.is("", "Secret") {
            continue;
        }
        let name = ConfigName {
            kind: object.kind(),
            namespace: object.namespace().or(namespace),
            name: object.name(),
        };
        // Hooks come and go, so an ordinary object of the same name is what pods see.
        if markers::is_hook(object) && configs.contains_key(&name) {
            continue;
        }
        let hashes = OnceCell::new();
        configs.insert(name, IndexedConfig { object, hashes });
    }
    configs
}

/// `None` unless the object replaces its pods when its template changes, and they use some of `configs`.
fn template_checksum<'o>(
    object: &'o Object,
    default_namespace: Option<&'o str>,
    configs: &ConfigIndex<'o>,
) -> Option<TemplateChecksum> {
    let workload = metadata::pod_template(object).filter(|workload| workload.rolls)?;
    let object = &*object.opened();
    let seen = seen_values(object, object.namespace().or(default_namespace), configs);
    if seen.is_empty() {
        return None;
    }
    let parts = seen.iter().flat_map(|value| {
        [
            value.kind.as_bytes(),
            value.name.as_bytes(),
            value.key.as_bytes(),
            &value.hash,
        ]
    });
    Some(TemplateChecksum {
        template: workload.template,
        checksum: hex::encode(&hash_of(parts)),
    })
}

fn seen_values<'o>(
    workload: &'o Object,
    namespace: Option<&'o str>,
    configs: &'o ConfigIndex<'o>,
) -> BTreeSet<SeenValue<'o>> {
    let mut seen = BTreeSet::new();
    for reference in pods::references(workload) {
        if reference.usage == Usage::Credentials {
            continue;
        }
        let kind = reference.target.kind();
        let name = reference.name;
        let Some(config) = configs.get(&ConfigName {
            kind,
            namespace,
            name,
        }) else {
            continue;
        };
        let hashes = config
            .hashes
            .get_or_init(|| ConfigHashes::of(config.object));
        let value = |key, hash| SeenValue {
            kind,
            name,
            key,
            hash,
        };
        if reference.keys.is_empty() {
            seen.insert(value("", hashes.whole));
        }
        for key in reference.keys {
            if let Some(hash) = hashes.keys.get(key) {
                seen.insert(value(key, *hash));
            }
        }
    }
    seen
}

impl ConfigHashes {
    fn of(config: &Object) -> Self {
        let config = config.opened();
        let is_secret = config.kind() == "Secret";
        let encoded_field = if is_secret { "data" } else { "binaryData" };
        let plain_field = if is_secret { "stringData" } else { "data" };
        let mut keys = BTreeMap::new();
        for (key, value) in config.body()[encoded_field].entries() {
            keys.insert(key.clone(), hash_of([&*decoded(value)]));
        }
        // A plain value replaces the encoded one of the same key.
        for (key, value) in config.body()[plain_field].entries() {
            keys.insert(key.clone(), hash_of([&*spelling(value)]));
        }
        Self {
            whole: hash_of(keys.iter().flat_map(|(key, hash)| [key.as_bytes(), hash])),
            keys,
        }
    }
}

/// A value that is not base64 counts as it is spelt.
fn decoded(value: &Value) -> Cow<'_, [u8]> {
    if let Value::String(text) = value
        && let Ok(bytes) = STANDARD.decode(text.replace(['\n', '\r'], ""))
    {
        return bytes.into();
    }
    spelling(value)
}

fn spelling(value: &Value) -> Cow<'_, [u8]> {
    match value {
        Value::Null | Value::String(_) => value.text().as_bytes().into(),
        other => other.to_string().into_bytes().into(),
    }
}

/// Each part follows its length, so that no two lists of parts read alike.
fn hash_of<'p>(parts: impl IntoIterator<Item = &'p [u8]>) -> Sha256Sum {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}
