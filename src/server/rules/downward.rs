//! The downward API, through which a variable or a file takes its value from the pod.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use super::codes;
use super::text::caseless_qualified_name;
use crate::kube::syntax::qualified_name;
use crate::server::node::Node;

const CPU_DIVISORS: [&str; 2] = ["1m", "1"];
const SIZE_DIVISORS: [&str; 13] = [
    "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei",
];

/// The `fieldRef` and `resourceFieldRef` of a variable or a file. `fields` are those of the pod that it may name.
pub fn references(source: &Node<'_>, fields: &[&str]) {
    if let Some(reference) = source.get("fieldRef") {
        field_reference(&reference, fields);
    }
    if let Some(reference) = source.get("resourceFieldRef") {
        resource_reference(&reference);
    }
}

/// Follows `validateObjectFieldSelector`.
fn field_reference(reference: &Node<'_>, fields: &[&str]) {
    reference.at("apiVersion").nonzero().one_of(&["v1"]);
    let path = reference.at("fieldPath");
    match split_subscript(path.text()) {
        Some(("metadata.labels", key)) => path.key_is(key, qualified_name),
        Some(("metadata.annotations", key)) => path.key_is(key, caseless_qualified_name),
        _ => path.required().one_of(fields),
    };
}

/// Splits `map['key']` into the map and the key.
fn split_subscript(path: &str) -> Option<(&str, &str)> {
    path.strip_suffix("']")?.split_once("['")
}

/// Follows `validateContainerResourceFieldSelector` and `validateContainerResourceDivisor`.
fn resource_reference(reference: &Node<'_>) {
    let resource = reference.at("resource");
    resource.required();
    let name = match resource.text().split_once('.') {
        Some(("limits" | "requests", name)) => name,
        _ => "",
    };
    let is_known =
        matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-");
    if !is_known {
        let rule = "must be `limits.` or `requests.` followed by cpu, memory, ephemeral-storage or hugepages-SIZE";
        resource.fail_as(codes::UNSUPPORTED_VALUE, rule);
    }

    // A divisor of 0 is how the stored form says that there is none.
    let divisor = reference.at("divisor");
    if divisor.amount() != Some(0) {
        let allowed: &[&str] = match name {
            "cpu" => &CPU_DIVISORS,
            _ => &SIZE_DIVISORS,
        };
        divisor.one_of(allowed);
    }
}
