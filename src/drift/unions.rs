//! Fields that exclude one another. When a manifest switches from one to another, an apply keeps the old one if the
//! deployer did not own it (a default, say), and the server then refuses the result. Drift mode clears it.

use serde_json::Value;

use crate::merge::paired;
use crate::object::Map;
use crate::schema::Shape;

/// (type, its alternatives); with none listed, every field but `name` is one.
const UNIONS: &[(&str, &[&str])] = &[
    ("core.v1.EnvFromSource", &["configMapRef", "secretRef"]),
    ("core.v1.EnvVar", &["value", "valueFrom"]),
    ("core.v1.EnvVarSource", &[]),
    ("core.v1.LifecycleHandler", &[]),
    ("core.v1.Probe", &["exec", "httpGet", "tcpSocket", "grpc"]),
    ("core.v1.Volume", &[]),
    (
        "policy.v1.PodDisruptionBudgetSpec",
        &["minAvailable", "maxUnavailable"],
    ),
];

/// Types whose `rollingUpdate` is allowed only under that `type`.
const STRATEGIES: [&str; 3] = [
    "apps.v1.DaemonSetUpdateStrategy",
    "apps.v1.DeploymentStrategy",
    "apps.v1.StatefulSetUpdateStrategy",
];

pub fn clear_displaced(predicted: &mut Value, wanted: &Value, shape: &Shape) {
    match (predicted, wanted) {
        (Value::Object(map), Value::Object(sent)) => {
            clear_in(map, wanted, shape.object().map_or("", |object| object.name));
            for (key, child) in map.iter_mut().filter(|(key, _)| sent.contains_key(*key)) {
                clear_displaced(child, &sent[key], shape.child(key));
            }
        }
        (Value::Array(items), Value::Array(sent)) => {
            for (place, counterpart) in paired(items, sent, shape).into_iter().enumerate() {
                counterpart
                    .into_iter()
                    .for_each(|at| clear_displaced(&mut items[place], &sent[at], shape.item()));
            }
        }
        _ => {}
    }
}

fn clear_in(map: &mut Map, wanted: &Value, type_name: &str) {
    let is_sent = |key: &str| !wanted[key].is_null() && wanted[key] != "";
    if STRATEGIES.contains(&type_name)
        && is_sent("type")
        && wanted["type"] != "RollingUpdate"
        && !is_sent("rollingUpdate")
    {
        map.shift_remove("rollingUpdate");
    }
    let Some((_, listed)) = UNIONS.iter().find(|(name, _)| *name == type_name) else {
        return;
    };
    let is_alternative = |key: &str| {
        if listed.is_empty() {
            key != "name"
        } else {
            listed.contains(&key)
        }
    };
    if map.keys().any(|key| is_alternative(key) && is_sent(key)) {
        map.retain(|key, _| !is_alternative(key) || is_sent(key));
    }
}
