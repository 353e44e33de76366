//! The enums that the catalogue lists.

use crate::object::ValueExt;
use crate::schema::Shape;
use crate::schema::openapi::not_among;
use crate::server::node::Node;
use crate::server::unless_newer;

/// Enums that the server does not hold to as listed: their feature is off by default, or a kind's rules cover them.
const NOT_ENFORCED: &[(&str, &str)] = &[
    ("core.v1.Lifecycle", "stopSignal"),
    ("core.v1.NodeSelectorRequirement", "operator"),
    ("core.v1.ImageVolumeSource", "pullPolicy"),
    ("core.v1.ServiceSpec", "externalTrafficPolicy"),
    ("resource.v1.DeviceToleration", "effect"),
    ("resource.v1.DeviceToleration", "operator"),
    ("storage.v1.StorageClass", "reclaimPolicy"),
];

pub fn check(node: &Node<'_>, shape: &Shape) {
    if let Some(list) = shape.list().filter(|list| list.items.object().is_some()) {
        return node.items().for_each(|item| check(&item, &list.items));
    }
    let Some(object) = shape.object().filter(|object| !object.fields.is_empty()) else {
        return;
    };
    // The server resets `status`, and a CRD's schemas have a check of their own.
    for (key, value) in node
        .value()
        .entries()
        .filter(|(key, _)| *key != "status" && *key != "openAPIV3Schema")
    {
        let Some(field) = object.fields.get(key) else {
            continue;
        };
        if field.allowed.is_empty() {
            if value.is_object() || value.is_array() {
                check(&node.entry(key), &field.shape);
            }
        } else if !field.allowed.contains(value) && !NOT_ENFORCED.contains(&(object.name, key)) {
            node.entry(key).report(unless_newer(
                not_among(value, &field.allowed),
                node.release(),
            ));
        }
    }
}
