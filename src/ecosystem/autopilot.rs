//! GKE Autopilot raises the resources of a workload as it is admitted, and records in an annotation what it has done.

use serde_json::Value;

use crate::kube::quantity::Quantity;
use crate::object::ValueExt;

const RECORD: &str = "autopilot.gke.io/resource-adjustment";
const ANNOTATIONS: [&str; 2] = [RECORD, "autopilot.gke.io/warden-version"];
const SIDES: [&str; 2] = ["requests", "limits"];

/// Gives each container its live resources, if it asks for what Autopilot was given and has what Autopilot made of that.
pub fn keep_adjustments(predicted: &mut Value, live: &Value, template: &str) {
    let annotations = live.at("metadata.annotations");
    let Ok(record) = serde_json::from_str::<Value>(annotations[RECORD].text()) else {
        return;
    };
    for key in ANNOTATIONS {
        if let Some(value) = annotations.get(key)
            && let Some(kept) = predicted.map_at("metadata.annotations")
        {
            kept.insert(key.into(), value.clone());
        }
    }
    let Some(spec) = predicted
        .at_mut(template)
        .and_then(|template| template.get_mut("spec"))
    else {
        return;
    };
    for list in ["containers", "initContainers"] {
        for container in spec.get_mut(list).map(Value::items_mut).unwrap_or_default() {
            let namesake = |holder| named(holder, list, &container["name"]);
            let (given, made) = (namesake(&record["input"]), namesake(&record["output"]));
            let resources = &namesake(&live.at(template)["spec"])["resources"];
            if asks_for(&container["resources"], given, made)
                && has_same_amounts(resources, made)
                && resources.is_object()
            {
                container["resources"] = with_amounts_of(&container["resources"], resources);
            }
        }
    }
}

fn named<'v>(holder: &'v Value, list: &str, name: &Value) -> &'v Value {
    let mut containers = holder[list].items().iter();
    containers
        .find(|container| container["name"] == *name)
        .unwrap_or(&Value::Null)
}

fn is_same_amount(one: &Value, other: &Value) -> bool {
    let amount = |value| Quantity::from_value(value).map(Quantity::nanos).ok();
    amount(one).is_some() && amount(one) == amount(other)
}

/// What Autopilot has added may still be in a prediction, since nobody owns it.
fn asks_for(resources: &Value, given: &Value, made: &Value) -> bool {
    SIDES.iter().all(|side| {
        let is_expected = |(name, amount): (&String, &Value)| {
            is_same_amount(amount, given[side].get(name).unwrap_or(&made[side][name]))
        };
        resources[side].entries().all(is_expected)
            && given[side]
                .entries()
                .all(|(name, _)| resources[side].get(name).is_some())
    })
}

fn has_same_amounts(one: &Value, other: &Value) -> bool {
    SIDES.iter().all(|side| {
        one[side].entries().count() == other[side].entries().count()
            && one[side]
                .entries()
                .all(|(name, amount)| is_same_amount(amount, &other[side][name]))
    })
}

fn with_amounts_of(wanted: &Value, live: &Value) -> Value {
    let is_side = |(key, _): &(&String, &Value)| SIDES.contains(&key.as_str());
    let others = wanted.entries().filter(|entry| !is_side(entry));
    let entries = live.entries().filter(is_side).chain(others);
    entries
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}
