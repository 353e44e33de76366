//! Moves the values that an App's parts or containers share into `defaults`.
//!
//! A key moves only if every one of them has it, so that none needs a `null` to be rid of it.

use serde_json::Value;

use super::frame::{order_spec, put};
use crate::object::{Map, ValueExt};

/// A key under `defaults`, and the values that it is merged under.
#[derive(Clone, Copy)]
pub enum Section {
    Container,
    Pod,
    ServiceAccount,
}

/// Maps whose entries make sense one by one. Any other map, such as a probe, moves whole or not at all.
const SPLIT_MAPS: [&str; 4] = ["annotations", "labels", "nodeSelector", "securityContext"];
/// Keys that tell one container from another.
const OWN_KEYS: [&str; 2] = ["name", "ports"];

impl Section {
    pub const ALL: [Self; 3] = [Self::Container, Self::Pod, Self::ServiceAccount];

    fn key(self) -> &'static str {
        match self {
            Self::Container => "container",
            Self::Pod => "pod",
            Self::ServiceAccount => "serviceAccount",
        }
    }
}

/// The App with one more section of `defaults`, or `None` if there is nothing to share.
pub fn with_section(app: &Value, section: Section) -> Option<Value> {
    let mut app = app.clone();
    let spec = &mut app["spec"];
    let mut parts = parts_in(spec);
    let shared = match section {
        Section::Container => share_among_containers(&mut parts),
        Section::Pod => share_key("pod", &mut parts),
        Section::ServiceAccount => share_accounts(&mut parts),
    };
    if shared.is_empty() {
        return None;
    }
    spec["defaults"][section.key()] = shared.into();
    order_spec(spec);
    Some(app)
}

/// The keys of each part in an App's `spec`.
pub fn parts_in(spec: &mut Value) -> Vec<&mut Value> {
    let mut parts = Vec::new();
    for (key, value) in spec.as_object_mut().into_iter().flatten() {
        if key == "workload" {
            parts.push(value);
        } else if let ("workloads", Value::Object(entries)) = (key.as_str(), value) {
            parts.extend(entries.values_mut());
        }
    }
    parts
}

fn share_among_containers(parts: &mut [&mut Value]) -> Map {
    let mut containers = Vec::new();
    for part in parts {
        for (key, list) in part.as_object_mut().into_iter().flatten() {
            if key == "containers" || key == "initContainers" {
                containers.extend(list.items_mut());
            }
        }
    }
    let mut shared = take_shared(&mut containers, &OWN_KEYS);
    if !shared.contains_key("env") {
        put(&mut shared, "env", take_first_variables(&mut containers));
    }
    shared
}

/// Shares among the maps that the parts have at one key.
fn share_key(key: &str, parts: &mut [&mut Value]) -> Map {
    let maps: Option<Vec<&mut Value>> = parts.iter_mut().map(|part| part.get_mut(key)).collect();
    let shared = take_shared(&mut maps.unwrap_or_default(), &["name", "create"]);
    for part in parts {
        if !shared.is_empty() && part[key].is_zero() {
            part.take_at(key);
        }
    }
    shared
}

/// One account that all parts name moves whole. Accounts that each part creates for itself share their settings.
fn share_accounts(parts: &mut [&mut Value]) -> Map {
    let accounts: Vec<Value> = parts
        .iter()
        .map(|part| part["serviceAccount"].clone())
        .collect();
    let name = accounts
        .first()
        .map_or("", |account| account["name"].text());
    let is_one_account = !name.is_empty() && accounts.iter().all(|account| account["name"] == name);
    if accounts.len() > 1 && is_one_account {
        for part in parts {
            part.take_at("serviceAccount");
        }
        let created = accounts.iter().find(|account| account["create"] != false);
        let account = created.unwrap_or(&accounts[0]);
        return account.as_object().cloned().unwrap_or_default();
    }
    share_key("serviceAccount", parts)
}

/// Takes the shared entries out of two or more maps.
fn take_shared(maps: &mut [&mut Value], own_keys: &[&str]) -> Map {
    let mut shared = Map::new();
    let [first, _, ..] = maps else {
        return shared;
    };
    let keys: Vec<String> = first.entries().map(|(key, _)| key.clone()).collect();
    for key in keys {
        if own_keys.contains(&key.as_str()) || maps.iter().any(|map| map[&key].is_null()) {
            continue;
        }
        if let Some(value) = prevailing(&key, maps) {
            for map in maps.iter_mut().filter(|map| map[&key] == value) {
                remove(map, &key);
            }
            shared.insert(key, value);
        } else if SPLIT_MAPS.contains(&key.as_str()) {
            put(&mut shared, &key, share_key(&key, maps));
        }
    }
    shared
}

/// The value that all maps have at a key. For a scalar, which the others simply override, most of them are enough.
fn prevailing(key: &str, maps: &[&mut Value]) -> Option<Value> {
    let values: Vec<&Value> = maps.iter().map(|map| &map[key]).collect();
    for &value in &values {
        let count = values.iter().filter(|other| **other == value).count();
        let is_scalar = !value.is_object() && !value.is_array();
        if count == values.len() || (is_scalar && count * 2 > values.len()) {
            return Some(value.clone());
        }
    }
    None
}

/// Default variables come before a container's own, so only those that all lists start with can move.
fn take_first_variables(containers: &mut [&mut Value]) -> Vec<Value> {
    let [first, _, ..] = containers else {
        return Vec::new();
    };
    let mut shared = first["env"].items().to_vec();
    for container in containers.iter() {
        let pairs = shared.iter().zip(container["env"].items());
        shared.truncate(pairs.take_while(|(one, other)| one == other).count());
    }
    for container in containers {
        if let Some(Value::Array(variables)) = container.get_mut("env") {
            variables.drain(..shared.len());
            if variables.is_empty() {
                remove(container, "env");
            }
        }
    }
    shared
}

/// Unlike `take_at`, this takes a key that may hold dots.
fn remove(map: &mut Value, key: &str) {
    if let Value::Object(entries) = map {
        entries.shift_remove(key);
    }
}
