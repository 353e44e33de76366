//! What a pod asks for as a whole. It follows `PodRequests` and `PodLimits` in `k8s.io/component-helpers/resource`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::kube::quantity::Quantity;
use crate::object::ValueExt;
use crate::schema::pods::is_native_sidecar;

/// Billionths of each resource, by its name.
pub type Amounts = BTreeMap<String, i128>;

/// The lists of containers that have resources.
pub const SIZED_CONTAINERS: [&str; 2] = ["initContainers", "containers"];

pub fn amount(value: &Value) -> Option<i128> {
    Quantity::from_value(value).ok().map(Quantity::nanos)
}

pub fn amounts(list: &Value) -> Amounts {
    list.entries()
        .filter_map(|(name, value)| Some((name.clone(), amount(value)?)))
        .collect()
}

pub fn add(total: &mut Amounts, more: Amounts) {
    for (name, amount) in more {
        let sum = total.entry(name).or_default();
        *sum = sum.saturating_add(amount);
    }
}

fn raise(total: &mut Amounts, floor: Amounts) {
    for (name, amount) in floor {
        let highest = total.entry(name).or_default();
        *highest = amount.max(*highest);
    }
}

/// The pod's `requests` or `limits`, without its overhead.
pub fn total(spec: &Value, side: &str) -> Amounts {
    let own = |container: &Value| amounts(&container["resources"][side]);
    let mut sidecars = Amounts::new();
    let mut while_starting = Amounts::new();
    for container in spec["initContainers"].items() {
        let mut at_once = sidecars.clone();
        add(&mut at_once, own(container));
        if is_native_sidecar(container) {
            sidecars.clone_from(&at_once);
        }
        raise(&mut while_starting, at_once);
    }
    let mut total = sidecars;
    for container in spec["containers"].items() {
        add(&mut total, own(container));
    }
    raise(&mut total, while_starting);

    // A limit of the pod itself is also its request, unless something else asks for that resource.
    for (name, limit) in amounts(spec.at("resources.limits")) {
        total.entry(name).or_insert(limit);
    }
    total.extend(own(spec));
    total
}

pub fn has_own_resources(spec: &Value) -> bool {
    !spec.at("resources.requests").is_zero() || !spec.at("resources.limits").is_zero()
}

pub fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    SIZED_CONTAINERS
        .into_iter()
        .flat_map(|list| spec[list].items())
}

/// The pod's quality of service. It follows `ComputePodQOS`.
pub fn quality_of_service(spec: &Value) -> &'static str {
    let holders: Vec<&Value> = if has_own_resources(spec) {
        vec![spec]
    } else {
        containers(spec).collect()
    };
    let mut asks_for_any = false;
    let mut is_guaranteed = true;
    for holder in holders {
        for name in ["cpu", "memory"] {
            let positive =
                |side: &str| amount(&holder["resources"][side][name]).filter(|amount| *amount > 0);
            let limit = positive("limits");
            let request = positive("requests");
            asks_for_any |= limit.or(request).is_some();
            is_guaranteed &= limit.is_some() && request == limit;
        }
    }
    match (asks_for_any, is_guaranteed) {
        (false, _) => "BestEffort",
        (true, true) => "Guaranteed",
        (true, false) => "Burstable",
    }
}
