//! The fields in which two revisions of an object differ, once each is as the server would store it.

use serde_json::Value;

use crate::ecosystem::{protections, sops};
use crate::merge::{self, Change, Respelling};
use crate::object::{Object, ValueExt};
use crate::schema::Shape;
use crate::server::{Cluster, Previous};

pub fn changes(old: &Object, new: &Object, cluster: &Cluster<'_>) -> Vec<Change> {
    if old.has_same_body(new) {
        return Vec::new();
    }
    let (old, new) = (&*old.opened(), &*new.opened());
    let resource = cluster.resource_or_schemaless(new.api_version(), new.kind());
    let shape = resource.shape;
    if [old, new]
        .iter()
        .any(|side| cluster.has_too_many_defaults(side, resource))
    {
        return merge::compare_values(old.body(), new.body(), shape);
    }
    let before = stored(old, cluster);
    let mut after = stored(new, cluster);
    merge::keep_spelling(&mut after, &before, shape, Respelling::Quantities);
    let mut shown = [before.clone(), after.clone()];
    drop_defaults_of_own_parts(&mut shown[0], old.body(), Some(&after), shape);
    drop_defaults_of_own_parts(&mut shown[1], new.body(), Some(&before), shape);
    let mut changes = merge::compare_values(&shown[0], &shown[1], shape);
    // The block changes with each encrypted value, and is news only by itself.
    let is_in_block = |change: &Change| {
        change
            .path
            .segments()
            .first()
            .and_then(|first| first.as_key())
            == Some(sops::BLOCK)
    };
    if !changes.iter().all(is_in_block) {
        changes.retain(|change| !is_in_block(change));
    }
    // A hook is made anew each time, and so is an object with another name.
    if !protections::is_transient_hook(new) && old.name() == new.name() {
        let deployed = cluster.stored_before(Previous::Manifest(old));
        cluster.mark_immutable(
            &mut changes,
            deployed.as_ref().unwrap_or(old),
            &before,
            &after,
        );
    }
    changes
}

/// The name and the namespace are left out, since they have decided that the two are one object.
fn stored(object: &Object, cluster: &Cluster<'_>) -> Value {
    let resource = cluster.resource_or_schemaless(object.api_version(), object.kind());
    let mut body = object.body().clone();
    if !sops::is_encrypted(object) {
        body = cluster.store(body, None, resource);
    }
    if !resource.is_builtin() {
        for (key, written) in object
            .body()
            .entries()
            .filter(|(key, _)| !matches!(key.as_str(), "metadata" | "status"))
        {
            restore_pruned(&mut body, key, written);
        }
    }
    body.take_at("metadata.name");
    body.take_at("metadata.namespace");
    body
}

/// The CRD at hand may be older than the cluster's, so a field that it would prune still counts.
fn restore_pruned(parent: &mut Value, key: &str, written: &Value) {
    let Some(map) = parent.as_object_mut().filter(|_| !written.is_null()) else {
        return;
    };
    let stored = map.entry(key).or_insert_with(|| written.clone());
    for (key, child) in written.entries() {
        restore_pruned(stored, key, child);
    }
    for (item, written_item) in stored.items_mut().iter_mut().zip(written.items()) {
        for (key, child) in written_item.entries() {
            restore_pruned(item, key, child);
        }
    }
}

/// A part that only one side has, such as a new container, is shown as it was written.
fn drop_defaults_of_own_parts(
    stored: &mut Value,
    written: &Value,
    other: Option<&Value>,
    shape: &Shape,
) {
    match stored {
        Value::Object(map) if written.is_object() => {
            map.retain(|key, _| other.is_some() || written.get(key).is_some());
            for (key, child) in map {
                drop_defaults_of_own_parts(
                    child,
                    &written[key],
                    other.and_then(|other| other.get(key)),
                    shape.child(key),
                );
            }
        }
        Value::Array(items) => {
            let others = other.map_or(&[][..], Value::items);
            let counterparts = merge::paired(items, others, shape);
            for ((item, written), counterpart) in
                items.iter_mut().zip(written.items()).zip(counterparts)
            {
                drop_defaults_of_own_parts(
                    item,
                    written,
                    counterpart.map(|index| &others[index]),
                    shape.item(),
                );
            }
        }
        _ => {}
    }
}
