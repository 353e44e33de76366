//! Generated manifests, shaped like a fleet's Helm output: many small objects and a few large CRDs.

use serde_json::{Value, json};

/// Objects per app.
pub const APP_SIZE: usize = 5;

fn metadata(name: &str) -> Value {
    let labels = json!({"app.kubernetes.io/name": name, "app.kubernetes.io/version": "1.2.3", "helm.sh/chart": "service-4.5.6"});
    json!({"name": name, "namespace": "demo", "labels": labels})
}

pub fn env(count: usize) -> Value {
    (0..count)
        .map(|number| json!({"name": format!("SETTING_{number}"), "value": number.to_string()}))
        .collect()
}

pub fn deployment(name: &str, env: Value) -> Value {
    let probe = json!({"httpGet": {"path": "/healthz", "port": "http"}, "periodSeconds": 20});
    let container = json!({
        "name": "main", "image": "registry.example.com/service:1.2.3", "args": ["--config=/etc/service/service.conf"], "env": env,
        "ports": [{"name": "http", "containerPort": 8080}], "livenessProbe": probe, "readinessProbe": probe,
        "resources": {"requests": {"cpu": "250m", "memory": "256Mi"}, "limits": {"memory": "1024Mi"}},
        "securityContext": {"runAsNonRoot": true, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/service"}],
    });
    let pod = json!({"serviceAccountName": name, "containers": [container], "volumes": [{"name": "config", "configMap": {"name": name}}]});
    let selector = json!({"matchLabels": {"app.kubernetes.io/name": name}});
    let template = json!({"metadata": {"labels": metadata(name)["labels"]}, "spec": pod});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata(name), "spec": {"replicas": 2, "selector": selector, "template": template}})
}

pub fn app(name: &str) -> [Value; APP_SIZE] {
    let config: String = (0..60)
        .map(|number| format!("option_{number} = value number {number}\n"))
        .collect();
    let rules = json!([{"apiGroups": [""], "resources": ["pods", "configmaps"], "verbs": ["get", "list", "watch"]}]);
    let service = json!({"selector": {"app.kubernetes.io/name": name}, "ports": [{"name": "http", "port": 80, "targetPort": "http"}]});
    [
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata(name)}),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata(name), "data": {"service.conf": config}}),
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": metadata(name), "rules": rules}),
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata(name), "spec": service}),
        deployment(name, env(12)),
    ]
}

pub fn crd(number: usize) -> Value {
    fn schema(depth: u8) -> Value {
        let description = "What this field means, at the length that generated schemas tend to have.\nIt goes on for a second line.";
        if depth == 0 {
            return json!({"type": "string", "description": description});
        }
        let fields: Value = (0..5)
            .map(|field| (format!("field{field}"), schema(depth - 1)))
            .collect();
        json!({"type": "object", "description": description, "properties": fields})
    }
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema(4)}});
    let names = json!({"kind": format!("Thing{number}"), "plural": format!("thing{number}s")});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("thing{number}s.example.com")},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]},
    })
}

pub fn stream<'o>(objects: impl IntoIterator<Item = &'o Value>) -> String {
    objects
        .into_iter()
        .map(|object| format!("---\n{}", serde_yaml::to_string(object).unwrap()))
        .collect()
}
