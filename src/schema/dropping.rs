//! Takes the fields whose feature gate is off out of an object, as the server does before it validates.

use serde_json::Value;

use super::shape::Shape;
use crate::kube::KubeVersion;
use crate::kube::gates::Gate;
use crate::object::ValueExt;
use crate::path::{FieldPath, Segment, Trail};

/// A field that was sent and is not stored.
pub struct Dropped {
    pub path: FieldPath,
    pub gate: Gate,
}

/// The fields of a body whose gate is off. A feature that `old` already uses stays usable.
pub fn to_be_dropped(body: &Value, shape: &Shape, old: Option<&Value>) -> Vec<Dropped> {
    let mut dropped = gated_fields(body, shape);
    if let Some(old) = old.filter(|_| !dropped.is_empty()) {
        let in_use = gated_fields(old, shape);
        dropped.retain(|field| in_use.iter().all(|used| used.gate != field.gate));
    }
    dropped
}

/// Takes those fields out of a stored form.
pub fn drop_gated(body: &mut Value, shape: &Shape, old: Option<&Value>) -> Vec<Dropped> {
    let dropped = to_be_dropped(body, shape, old);
    // Later items go first, so that the indices of earlier ones still hold.
    for field in dropped.iter().rev() {
        remove(body, field);
    }
    dropped
}

fn gated_fields(body: &Value, shape: &Shape) -> Vec<Dropped> {
    let mut found = Vec::new();
    find(body, shape, &Trail::Root, &mut found);
    let version = shape.object().map(|object| object.features().version());
    found.retain(|field| is_dropped_here(field, body, version.unwrap_or_default()));
    found
}

fn find(value: &Value, shape: &Shape, trail: &Trail<'_>, found: &mut Vec<Dropped>) {
    match (value, shape) {
        (Value::Array(items), Shape::List(list)) => {
            for (index, item) in items.iter().enumerate() {
                find(item, &list.items, &trail.index(index), found);
            }
        }
        (Value::Object(map), Shape::Object(object)) if object.may_hold_gated_fields() => {
            for (key, child) in map {
                match object.fields.get(key).and_then(|field| field.switched_off) {
                    Some(gate) => found.push(Dropped {
                        path: trail.key(key).path(),
                        gate,
                    }),
                    None if key == "status" || !(child.is_object() || child.is_array()) => {}
                    None => find(child, shape.child(key), &trail.key(key), found),
                }
            }
        }
        _ => {}
    }
}

/// The exceptions, where a field stays although its gate is off.
fn is_dropped_here(field: &Dropped, body: &Value, version: KubeVersion) -> bool {
    let keys: Vec<&str> = field
        .path
        .segments()
        .iter()
        .filter_map(Segment::as_key)
        .collect();
    // Only a template of pods loses fields. Those of claims and of Jobs lose them later, as their objects are made.
    let is_of_claim = keys
        .iter()
        .any(|key| key.starts_with("volumeClaimTemplate"));
    if is_of_claim || (keys.contains(&"jobTemplate") && !keys.contains(&"template")) {
        return false;
    }
    let is_init_container = keys.contains(&"initContainers");
    let value = field.path.get(body).unwrap_or(&Value::Null);
    match field.gate {
        _ if value.is_null() || value.as_array().is_some_and(Vec::is_empty) => false,
        Gate::ProcMountType => value != "Default",
        Gate::DaemonSetUpdateSurge => !value.is_zero(),
        Gate::SidecarContainers => is_init_container,
        Gate::ContainerRestartRules => {
            version >= KubeVersion::v1(34) && !(is_init_container && value == "Always")
        }
        Gate::VolumeAttributesClass => {
            body["kind"] != "PersistentVolume" || version >= KubeVersion::v1(31)
        }
        _ => true,
    }
}

fn remove(body: &mut Value, field: &Dropped) {
    let steps = field.path.segments();
    let holder = &steps[..steps.len() - 1];
    match field.gate {
        Gate::ProcMountType => replace(body, &field.path, "Default".into()),
        Gate::DaemonSetUpdateSurge => replace(body, &field.path, 0.into()),
        Gate::ImageVolume => remove_volume(body, holder),
        Gate::CrossNamespaceVolumeDataSource => drop(take(body, holder)),
        Gate::ContainerStopSignals => remove_with_empty_holder(body, steps),
        _ => drop(take(body, steps)),
    }
}

fn value_at<'v>(body: &'v mut Value, steps: &[Segment]) -> Option<&'v mut Value> {
    FieldPath::root().join(steps).get_mut(body)
}

fn replace(body: &mut Value, path: &FieldPath, value: Value) {
    if let Some(place) = path.get_mut(body) {
        *place = value;
    }
}

/// Takes a field out of its map, or an item out of its list.
fn take(body: &mut Value, steps: &[Segment]) -> Option<Value> {
    let (last, holder) = steps.split_last()?;
    match (value_at(body, holder)?, last) {
        (Value::Object(map), Segment::Key(key)) => map.shift_remove(key),
        (Value::Array(items), Segment::Index(index)) if *index < items.len() => {
            Some(items.remove(*index))
        }
        _ => None,
    }
}

/// Removes a value, and the map or the list that held it if that is then empty.
fn remove_with_empty_holder(body: &mut Value, steps: &[Segment]) {
    take(body, steps);
    let holder = &steps[..steps.len() - 1];
    if value_at(body, holder).is_some_and(|value| value.is_zero()) {
        take(body, holder);
    }
}

/// The volume goes as a whole, and its mounts with it.
fn remove_volume(body: &mut Value, volume: &[Segment]) {
    let Some(name) = value_at(body, volume).map(|volume| volume["name"].clone()) else {
        return;
    };
    remove_with_empty_holder(body, volume);
    let Some(spec) = value_at(body, &volume[..volume.len() - 2]) else {
        return;
    };
    for list in ["containers", "initContainers"] {
        for container in spec.get_mut(list).map(Value::items_mut).unwrap_or_default() {
            if let Some(Value::Array(mounts)) = container.get_mut("volumeMounts") {
                mounts.retain(|mount| mount["name"] != name);
                if mounts.is_empty() {
                    container.take_at("volumeMounts");
                }
            }
        }
    }
}
