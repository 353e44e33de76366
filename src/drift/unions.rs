//! Fields that exclude one another. When a manifest switches from one to another, an apply keeps the old one if the
//! deployer did not own it (a default, say), and the server then refuses the result. Drift mode clears it.

use serde_json::Value;

use crate::merge::paired;
use crate::object::Map;
use crate::schema::Shape;

struct Union {
    type_name: &'static str,
    alternatives: Alternatives,
}

enum Alternatives {
    Listed(&'static [&'static str]),
    AllButName,
}

const UNIONS: &[Union] = &[
    Union {
        type_name: "core.v1.EnvFromSource",
        alternatives: Alternatives::Listed(&["configMapRef", "secretRef"]),
    },
    Union {
        type_name: "core.v1.EnvVar",
        alternatives: Alternatives::Listed(&["value", "valueFrom"]),
    },
    Union {
        type_name: "core.v1.EnvVarSource",
        alternatives: Alternatives::AllButName,
    },
    Union {
        type_name: "core.v1.LifecycleHandler",
        alternatives: Alternatives::AllButName,
    },
    Union {
        type_name: "core.v1.Probe",
        alternatives: Alternatives::Listed(&["exec", "httpGet", "tcpSocket", "grpc"]),
    },
    Union {
        type_name: "core.v1.Volume",
        alternatives: Alternatives::AllButName,
    },
    Union {
        type_name: "policy.v1.PodDisruptionBudgetSpec",
        alternatives: Alternatives::Listed(&["minAvailable", "maxUnavailable"]),
    },
];

/// Types whose `rollingUpdate` is allowed only under that `type`.
const STRATEGIES: [&str; 3] = [
    "apps.v1.DaemonSetUpdateStrategy",
    "apps.v1.DeploymentStrategy",
    "apps.v1.StatefulSetUpdateStrategy",
];

impl Alternatives {
    fn include(&self, key: &str) -> bool {
        match self {
            Self::Listed(keys) => keys.contains(&key),
            Self::AllButName => key != "name",
        }
    }
}

/// The types in which a strategic merge patch itself keeps only the fields that are sent.
const RETAINING: [&str; 2] = ["apps.v1.DeploymentStrategy", "core.v1.Volume"];

pub fn clear_displaced(predicted: &mut Value, wanted: &Value, shape: &Shape) {
    clear(predicted, wanted, shape, |_| true);
}

pub fn clear_as_patch_does(merged: &mut Value, wanted: &Value, shape: &Shape) {
    clear(merged, wanted, shape, |type_name| {
        RETAINING.contains(&type_name)
    });
}

fn clear(predicted: &mut Value, wanted: &Value, shape: &Shape, is_cleared: fn(&str) -> bool) {
    match (predicted, wanted) {
        (Value::Object(map), Value::Object(sent)) => {
            if let Some(object) = shape
                .object()
                .filter(|object| is_cleared(object.type_name()))
            {
                clear_in_struct(map, wanted, object.type_name());
            }
            for (key, child) in map {
                if let Some(sent_child) = sent.get(key) {
                    clear(child, sent_child, shape.child(key), is_cleared);
                }
            }
        }
        (Value::Array(items), Value::Array(sent)) => {
            let counterparts = paired(items, sent, shape);
            for (item, counterpart) in items.iter_mut().zip(counterparts) {
                if let Some(position) = counterpart {
                    clear(item, &sent[position], shape.item(), is_cleared);
                }
            }
        }
        _ => {}
    }
}

fn clear_in_struct(map: &mut Map, wanted: &Value, type_name: &str) {
    let is_sent = |key: &str| !wanted[key].is_null() && wanted[key] != "";
    if STRATEGIES.contains(&type_name) {
        let stops_rolling = is_sent("type") && wanted["type"] != "RollingUpdate";
        if stops_rolling && !is_sent("rollingUpdate") {
            map.shift_remove("rollingUpdate");
        }
    }
    let Some(union) = UNIONS.iter().find(|union| union.type_name == type_name) else {
        return;
    };
    if map
        .keys()
        .any(|key| union.alternatives.include(key) && is_sent(key))
    {
        map.retain(|key, _| !union.alternatives.include(key) || is_sent(key));
    }
}
