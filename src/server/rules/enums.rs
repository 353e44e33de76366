//! The enums that the catalogue lists.
//!
//! Upstream has no one file for these: each kind's validation checks its own, and the OpenAPI document lists them.

use crate::kube::gates::Gate;
use crate::object::ValueExt;
use crate::schema::Shape;
use crate::schema::codes::UNSUPPORTED_VALUE;
use crate::schema::openapi::not_among;
use crate::server::doubt::unless_newer;
use crate::server::node::Node;

/// A field of one of the catalogue's types.
struct EnumField {
    type_name: &'static str,
    field: &'static str,
}

/// Enums that the server does not hold to as listed: their feature is off by default, or a kind's rules cover them.
const NOT_ENFORCED: &[EnumField] = &[
    EnumField {
        type_name: "core.v1.NodeSelectorRequirement",
        field: "operator",
    },
    EnumField {
        type_name: "core.v1.ServiceSpec",
        field: "externalTrafficPolicy",
    },
    EnumField {
        type_name: "resource.v1.DeviceToleration",
        field: "effect",
    },
    EnumField {
        type_name: "resource.v1.DeviceToleration",
        field: "operator",
    },
    EnumField {
        type_name: "storage.v1.StorageClass",
        field: "reclaimPolicy",
    },
];

/// A value of one of a type's enums that only a feature gate allows.
struct GatedValue {
    type_name: &'static str,
    value: &'static str,
    gate: Gate,
}

const GATED_VALUES: &[GatedValue] = &[
    GatedValue {
        type_name: "apps.v1.StatefulSetUpdateStrategy",
        value: "Recreate",
        gate: Gate::StatefulSetRecreateStrategy,
    },
    GatedValue {
        type_name: "core.v1.Toleration",
        value: "Gt",
        gate: Gate::TaintTolerationComparisonOperators,
    },
    GatedValue {
        type_name: "core.v1.Toleration",
        value: "Lt",
        gate: Gate::TaintTolerationComparisonOperators,
    },
];

fn is_enforced(type_name: &str, field: &str) -> bool {
    !NOT_ENFORCED
        .iter()
        .any(|row| row.type_name == type_name && row.field == field)
}

/// Checks every enum at or below a node.
pub fn check(node: &Node<'_>, shape: &Shape) {
    if let Some(list) = shape.list()
        && list.items.object().is_some()
    {
        for item in node.items() {
            check(&item, &list.items);
        }
        return;
    }
    let Some(object) = shape.object().filter(|object| !object.fields.is_empty()) else {
        return;
    };
    for (key, value) in node.value().entries() {
        // The server resets `status`, and a CRD's schemas have a check of their own.
        if key == "status" || key == "openAPIV3Schema" {
            continue;
        }
        let Some(field) = object.fields.get(key) else {
            continue;
        };
        let is_enum = !field.allowed.is_empty();
        if is_enum {
            let mut gated = GATED_VALUES.iter();
            if let Some(row) =
                gated.find(|row| value == row.value && row.type_name == object.type_name())
            {
                node.entry(key).needs_feature(
                    row.gate,
                    UNSUPPORTED_VALUE,
                    &format!("cannot be {}", row.value),
                );
            } else if !field.allowed.contains(value) && is_enforced(object.type_name(), key) {
                let problem = not_among(value, &field.allowed);
                node.entry(key)
                    .report(unless_newer(problem, node.versions()));
            }
        } else if value.is_object() || value.is_array() {
            check(&node.entry(key), &field.shape);
        }
    }
}
