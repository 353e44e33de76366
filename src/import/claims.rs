//! Spells a StatefulSet's claim templates as `storage`.

use serde_json::{Value, json};

use super::frame::put;
use crate::object::ValueExt;

/// The part with `storage` in place of its claim templates and their mounts, if it looks as if that could do.
///
/// `storage` mounts after a container's own mounts, and another order would replace the pods. So only last mounts fit.
pub fn as_storage(part: &Value) -> Option<Value> {
    let mut part = part.clone();
    let templates = part.take_at("controller.volumeClaimTemplates")?;
    if part["controller"].is_zero() {
        part.take_at("controller");
    }
    let mut storage = Vec::new();
    for template in templates.items().iter().rev() {
        storage.insert(0, take_entry(template, &mut part)?);
    }
    part["storage"] = storage.into();
    Some(part)
}

fn take_entry(template: &Value, part: &mut Value) -> Option<Value> {
    let name = template.at("metadata.name");
    let first_container = part["containers"][0]["name"].clone();
    let mut mounters = Vec::new();
    let mut mount = None;
    for list in ["containers", "initContainers"] {
        let containers = part.at_mut(list).map(Value::items_mut).unwrap_or_default();
        for container in containers {
            if let Some(own) = take_last_mount(container, name) {
                mounters.push(container["name"].clone());
                mount = Some(own);
            }
        }
    }
    let mount = mount?;

    let spec = &template["spec"];
    let mut entry = json!({"name": name, "size": spec.at("resources.requests.storage")});
    let keys = entry.as_object_mut()?;
    put(keys, "class", spec["storageClassName"].clone());
    if spec["accessModes"][0] != "ReadWriteOnce" {
        put(keys, "accessMode", spec["accessModes"][0].clone());
    }
    put(keys, "mountPath", mount["mountPath"].clone());
    put(keys, "readOnly", mount["readOnly"].clone());
    if mounters != [first_container] {
        put(keys, "containers", mounters);
    }
    Some(entry)
}

fn take_last_mount(container: &mut Value, volume: &Value) -> Option<Value> {
    let mounts = container.at_mut("volumeMounts")?.as_array_mut()?;
    let mount = mounts.pop_if(|mount| mount["name"] == *volume)?;
    if mounts.is_empty() {
        container.take_at("volumeMounts");
    }
    Some(mount)
}
