//! CRDs with CEL rules of the kinds that operators write, and resources that pass them.

use serde_json::{Map, Value, json};

/// How many lists of listeners each resource may have.
const LISTS: usize = 8;

fn listeners_schema() -> Value {
    json!({
        "type": "array", "maxItems": 16, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
        "x-kubernetes-validations": [{"rule": "self.all(one, self.exists_one(other, one.port == other.port))", "message": "ports must differ"}],
        "items": {
            "type": "object", "required": ["name", "port"],
            "x-kubernetes-validations": [
                {"rule": "self.protocol == 'TLS' ? has(self.host) : !has(self.host) || !self.host.startsWith('*')"},
                {"rule": "!has(self.timeout) || duration(self.timeout) <= duration('1h')"},
            ],
            "properties": {
                "name": {"type": "string", "maxLength": 63, "description": "The name of the listener, which is unique in its list."},
                "port": {"type": "integer", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "is immutable"}]},
                "protocol": {"type": "string", "enum": ["TCP", "TLS"], "default": "TCP"},
                "timeout": {"type": "string", "maxLength": 20},
                "host": {"type": "string", "maxLength": 253, "x-kubernetes-validations": [{"rule": "self.matches('^[a-z0-9*][-a-z0-9.]*$')"}]},
            },
        },
    })
}

pub fn crd(number: usize) -> Value {
    let lists: Map<String, Value> = (0..LISTS)
        .map(|list| (format!("listeners{list}"), listeners_schema()))
        .collect();
    let schema =
        json!({"type": "object", "properties": {"spec": {"type": "object", "properties": lists}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("gates.g{number}.example.com")},
        "spec": {
            "group": format!("g{number}.example.com"), "scope": "Namespaced", "names": {"kind": "Gate", "plural": "gates"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

/// A resource of one of the first `crds` kinds.
pub fn resource(number: usize, crds: usize) -> Value {
    let listener = |port: usize| json!({"name": format!("port-{port}"), "port": port, "protocol": "TLS", "host": "*.example.com", "timeout": "30s"});
    json!({
        "apiVersion": format!("g{}.example.com/v1", number % crds), "kind": "Gate",
        "metadata": {"name": format!("gate-{number}"), "namespace": "gates"},
        "spec": {"listeners0": (1..6).map(listener).collect::<Value>(), "listeners1": [listener(443)]},
    })
}
