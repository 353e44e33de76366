//! Generated manifests, shaped like a fleet's Helm output: many small objects and a few large CRDs.

use serde_json::{Value, json};

/// Objects per app.
pub const APP_SIZE: usize = 5;

/// As long as the descriptions of generated schemas are.
const DESCRIPTION: &str = "What this field means, at the length that generated schemas tend to have.\n\
                           It goes on for a second line.";

fn labels(name: &str) -> Value {
    json!({
        "app.kubernetes.io/name": name,
        "app.kubernetes.io/version": "1.2.3",
        "helm.sh/chart": "service-4.5.6",
    })
}

fn metadata(name: &str) -> Value {
    json!({"name": name, "namespace": "demo", "labels": labels(name)})
}

pub fn env(count: usize) -> Value {
    (0..count)
        .map(|number| json!({"name": format!("SETTING_{number}"), "value": number.to_string()}))
        .collect()
}

/// The variables of [`env`] in reverse order, each with another value.
pub fn reversed_env(count: usize) -> Value {
    (0..count)
        .rev()
        .map(|number| json!({"name": format!("SETTING_{number}"), "value": "old"}))
        .collect()
}

pub fn deployment(name: &str, env: Value) -> Value {
    let probe = json!({"httpGet": {"path": "/healthz", "port": "http"}, "periodSeconds": 20});
    let container = json!({
        "name": "main",
        "image": "registry.example.com/service:1.2.3",
        "args": ["--config=/etc/service/service.conf"],
        "env": env,
        "ports": [{"name": "http", "containerPort": 8080}],
        "livenessProbe": probe,
        "readinessProbe": probe,
        "resources": {
            "requests": {"cpu": "250m", "memory": "256Mi"},
            "limits": {"memory": "1024Mi"},
        },
        "securityContext": {"runAsNonRoot": true, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/service"}],
    });
    let pod = json!({
        "serviceAccountName": name,
        "containers": [container],
        "volumes": [{"name": "config", "configMap": {"name": name}}],
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": metadata(name),
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": {"app.kubernetes.io/name": name}},
            "template": {"metadata": {"labels": labels(name)}, "spec": pod},
        },
    })
}

fn config_map(name: &str) -> Value {
    let config: String = (0..60)
        .map(|number| format!("option_{number} = value number {number}\n"))
        .collect();
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": metadata(name),
        "data": {"service.conf": config},
    })
}

fn role(name: &str) -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "Role",
        "metadata": metadata(name),
        "rules": [{
            "apiGroups": [""],
            "resources": ["pods", "configmaps"],
            "verbs": ["get", "list", "watch"],
        }],
    })
}

fn service(name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": metadata(name),
        "spec": {
            "selector": {"app.kubernetes.io/name": name},
            "ports": [{"name": "http", "port": 80, "targetPort": "http"}],
        },
    })
}

pub fn app(name: &str) -> [Value; APP_SIZE] {
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata(name)});
    [
        account,
        config_map(name),
        role(name),
        service(name),
        deployment(name, env(12)),
    ]
}

/// A schema with five fields at each of `depth` levels.
fn schema(depth: u8) -> Value {
    if depth == 0 {
        return json!({"type": "string", "description": DESCRIPTION});
    }
    let fields: Value = (0..5)
        .map(|field| (format!("field{field}"), schema(depth - 1)))
        .collect();
    json!({"type": "object", "description": DESCRIPTION, "properties": fields})
}

pub fn crd(number: usize) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("thing{number}s.example.com")},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": format!("Thing{number}"), "plural": format!("thing{number}s")},
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": schema(4)},
            }],
        },
    })
}

pub fn stream<'o>(objects: impl IntoIterator<Item = &'o Value>) -> String {
    objects
        .into_iter()
        .map(|object| format!("---\n{}", serde_yaml::to_string(object).unwrap()))
        .collect()
}

/// The text of the app `app-0`, repeated under other names until it holds this many objects.
pub fn copies(first_app: &str, objects: usize) -> String {
    (0..objects / APP_SIZE)
        .map(|copy| first_app.replace("app-0", &format!("app-{copy}")))
        .collect()
}
