//! ConfigMaps and Secrets as keys, with long texts and all secret values in files.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::folder::{ConfigFolder, PRIVATE_FOLDER};
use super::pool::Pool;
use super::round_trip::stored;
use super::trial::Trial;
use crate::object::{Map, Object, ValueExt};
use crate::server::Cluster;

const FILES_FOLDER: &str = "files";
/// A longer text goes to a file, even if it is one line.
const LONGEST_TEXT: usize = 100;

/// The values of a ConfigMap or a Secret by their keys, however the manifest spells them.
pub fn values_of(object: &Object, cluster: &Cluster<'_>) -> IndexMap<String, Vec<u8>> {
    let content = stored(object, cluster);
    let mut values = IndexMap::new();
    for field in ["data", "binaryData"] {
        let is_text = field == "data" && object.kind() == "ConfigMap";
        for (key, value) in content[field].entries() {
            let bytes = if is_text {
                value.text().into()
            } else {
                BASE64_STANDARD.decode(value.text()).unwrap_or_default()
            };
            values.insert(key.clone(), bytes);
        }
    }
    values
}

/// Adds `configMaps` and `secrets` to an App's `spec`.
pub fn add_keys(spec: &mut Map, pool: &mut Pool<'_>, files: &mut ConfigFolder, trial: Trial<'_>) {
    for object in [pool.free("", "ConfigMap"), pool.free("", "Secret")].concat() {
        if let Some(reason) = plain_misfit(object, trial) {
            pool.note_misfit(object, reason.to_owned());
            continue;
        }
        // The trial has files of its own, so that one which fails leaves none behind.
        let mut proposed = Map::new();
        let mut proposed_files = ConfigFolder::default();
        add_object(object, &mut proposed, &mut proposed_files, trial);
        match trial.of_keys(proposed, &proposed_files, &[object]) {
            Ok(()) => {
                add_object(object, spec, files, trial);
                pool.take(object);
            }
            Err(reason) => pool.note_misfit(object, reason),
        }
    }
}

/// The reasons that need no trial, or that a trial would not find.
fn plain_misfit(object: &Object, trial: Trial<'_>) -> Option<&'static str> {
    let metadata = Value::Object(trial.frame.own_metadata(object, &Value::Null));
    if object.kind() == "ConfigMap" {
        let reason = "`configMaps` has no labels or annotations but those of all objects";
        return (!metadata.is_zero()).then_some(reason);
    }
    let values = values_of(object, trial.cluster);
    if values.is_empty() || values.values().any(Vec::is_empty) {
        return Some("`secrets` takes no empty value");
    }
    for bytes in values.values() {
        let text = String::from_utf8_lossy(bytes);
        let annotations = metadata["annotations"].entries();
        let mut texts = annotations.map(|(_, annotation)| annotation.text());
        let encoded = BASE64_STANDARD.encode(bytes);
        if texts.any(|annotation| annotation.contains(text.trim()) || annotation.contains(&encoded))
        {
            return Some("an annotation repeats one of its values");
        }
    }
    None
}

fn add_object(object: &Object, spec: &mut Map, files: &mut ConfigFolder, trial: Trial<'_>) {
    if object.kind() == "ConfigMap" {
        let config_maps = spec.entry("configMaps").or_insert(Value::Null);
        config_maps[object.name()] = config_map_keys(object, files, trial).into();
    } else if let Value::Array(entries) = spec.entry("secrets").or_insert(json!([])) {
        entries.extend(secret_entries(object, files, trial));
    }
}

fn config_map_keys(config_map: &Object, files: &mut ConfigFolder, trial: Trial<'_>) -> Map {
    let mut folder = None;
    let mut keys = Map::new();
    for (key, bytes) in values_of(config_map, trial.cluster) {
        let value = match std::str::from_utf8(&bytes) {
            Ok(text) if text.len() <= LONGEST_TEXT && !text.contains('\n') => text.into(),
            _ => {
                let folder =
                    folder.get_or_insert_with(|| files.add_folder(FILES_FOLDER, config_map.name()));
                json!({"file": files.add_file(folder, &key, bytes)})
            }
        };
        keys.insert(key, value);
    }
    keys
}

fn secret_entries(secret: &Object, files: &mut ConfigFolder, trial: Trial<'_>) -> Vec<Value> {
    let folder = files.add_folder(PRIVATE_FOLDER, secret.name());
    let mut entries = Vec::new();
    for (key, bytes) in values_of(secret, trial.cluster) {
        let file = files.add_file(&folder, &key, bytes);
        entries.push(json!({"name": secret.name(), "key": key, "file": file}));
    }
    // One entry is enough to say what holds for the whole Secret.
    if let Some(Value::Object(first)) = entries.first_mut() {
        if let Some(secret_type) = secret.body().get("type") {
            first.insert("type".into(), secret_type.clone());
        }
        first.extend(trial.frame.own_metadata(secret, &Value::Null));
    }
    entries
}
