//! LimitRanges.
//!
//! These rules follow `ValidateLimitRange` in `pkg/apis/core/validation/validation.go`.

use super::codes;
use super::resources::{ONE, can_be_overcommitted, container_resource, not_above, quota_resource};
use crate::kube::syntax::{Verdict, qualified_name};
use crate::server::node::Node;

/// The fields of a limit that map resources to amounts.
const BOUNDS: [&str; 5] = [
    "max",
    "min",
    "default",
    "defaultRequest",
    "maxLimitRequestRatio",
];

pub fn limit_range(range: &Node<'_>) {
    let limits = range.at("spec.limits");
    limits.unique("type");
    for limit in limits.items() {
        type_and_resources(&limit);
        bounds_ascend(&limit);
        ratios(&limit);
        defaults_agree(&limit);
    }
}

fn type_and_resources(limit: &Node<'_>) {
    let type_field = limit.at("type");
    let limit_type = type_field.text();
    type_field.required().is(qualified_name);
    if !limit_type.contains('/') {
        type_field.one_of(&["Pod", "Container", "PersistentVolumeClaim"]);
    }

    for field in BOUNDS {
        let bound = limit.at(field).nonzero();
        if limit_type == "Pod" && field.starts_with("default") {
            bound.forbidden("for `type: Pod`");
        }
        for (name, amount) in bound.entries() {
            amount.key_is(name, |name| limited_resource(name, limit_type));
        }
    }

    let bounds_storage = limit.has("min.storage") || limit.has("max.storage");
    if limit_type == "PersistentVolumeClaim" && !bounds_storage {
        limit.fail_as(
            codes::MISSING_FIELD,
            "must have a `min` or `max` for storage",
        );
    }
}

/// Follows `validateLimitRangeResourceName`.
fn limited_resource(name: &str, limit_type: &str) -> Verdict {
    if matches!(limit_type, "Pod" | "Container") {
        container_resource(name)
    } else if name == "storage" {
        Ok(())
    } else {
        quota_resource(name)
    }
}

fn bounds_ascend(limit: &Node<'_>) {
    const ASCENDING: [&str; 4] = ["min", "defaultRequest", "default", "max"];
    for (position, lower) in ASCENDING.into_iter().enumerate() {
        let higher = &ASCENDING[position + 1..];
        for (name, amount) in limit.at(lower).entries() {
            // Only a field's first error is kept, and it should name the highest bound that is broken.
            for upper in higher.iter().rev() {
                not_above(&amount, &limit.at(upper).entry(name), &format!("`{upper}`"));
            }
        }
    }
}

fn ratios(limit: &Node<'_>) {
    for (name, ratio) in limit.at("maxLimitRequestRatio").entries() {
        if ratio.amount() < Some(ONE) {
            ratio.fail_as(codes::OUT_OF_RANGE, "must be at least 1");
        }
        if let Some(least) = limit.at("min").entry(name).amount()
            && let Some(most) = limit.at("max").entry(name).amount()
            && let Some(nanos) = ratio.amount()
        {
            let allowed = nanos as f64 / ONE as f64;
            let possible = most as f64 / least as f64;
            if allowed > possible {
                ratio.fail_as(codes::OUT_OF_RANGE, "must not be more than max / min");
            }
        }
    }
}

/// A resource that cannot be overcommitted must be requested at its limit, by default too.
fn defaults_agree(limit: &Node<'_>) {
    for (name, request) in limit.at("defaultRequest").entries() {
        if can_be_overcommitted(name) {
            continue;
        }
        let default = limit.at("default").entry(name).amount();
        if default.is_some() && default != request.amount() {
            request.fail("must equal `default` for this resource");
        }
    }
}
