//! A new pod tolerates a node that has failed for five minutes, unless it says otherwise.

use serde_json::{Value, json};

use super::request::{POD, Request};
use crate::object::ValueExt;
use crate::server::carried::TOLERATED;

pub fn add_defaults(request: &Request<'_>, pod: &mut Value) {
    if !request.creates(POD) {
        return;
    }
    for taint in TOLERATED {
        let covers = |toleration: &Value| {
            matches!(toleration["effect"].text(), "" | "NoExecute")
                && ["", taint].contains(&toleration["key"].text())
        };
        if !pod.at("spec.tolerations").items().iter().any(covers) {
            append(
                pod,
                json!({"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}),
            );
        }
    }
}

pub fn append(pod: &mut Value, toleration: Value) {
    if let Some(spec) = pod.map_at("spec")
        && let Value::Array(tolerations) = spec.entry("tolerations").or_insert(json!([]))
    {
        tolerations.push(toleration);
    }
}
