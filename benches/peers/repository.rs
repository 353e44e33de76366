//! A generated GitOps repository: each app has a base, and an overlay for each environment.

use serde_json::json;

use crate::input;
use crate::support::Scratch;

const ENVIRONMENTS: [&str; 2] = ["staging", "production"];
/// Kustomizations per app.
pub const APP_KUSTOMIZATIONS: usize = 1 + ENVIRONMENTS.len();

/// Returns the folders of all the kustomizations, each app's overlays last.
pub fn write(scratch: &Scratch, root: &str, apps: usize) -> Vec<String> {
    let mut folders = Vec::new();
    for number in 0..apps {
        let name = format!("app-{number}");
        let base = format!("{root}/{name}/base");
        write_base(scratch, &base, &name);
        folders.push(scratch.path(&base));
        for environment in ENVIRONMENTS {
            let overlay = format!("{root}/{name}/{environment}");
            write_overlay(scratch, &overlay, &name, environment);
            folders.push(scratch.path(&overlay));
        }
    }
    folders
}

fn write_base(scratch: &Scratch, folder: &str, name: &str) {
    let mut files = Vec::new();
    for object in input::app(name) {
        let file = format!("{}.yaml", object["kind"].as_str().unwrap().to_lowercase());
        scratch.write(&format!("{folder}/{file}"), input::stream([&object]));
        files.push(file);
    }
    let kustomization = json!({"resources": files});
    scratch.write(
        &format!("{folder}/kustomization.yaml"),
        input::stream([&kustomization]),
    );
}

fn write_overlay(scratch: &Scratch, folder: &str, name: &str, environment: &str) {
    let container = json!({
        "name": "main",
        "envFrom": [{"configMapRef": {"name": "environment"}}],
        "resources": {"limits": {"memory": "2Gi"}},
    });
    let patch = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": "demo"},
        "spec": {"replicas": 3, "template": {"spec": {"containers": [container]}}},
    });
    let kustomization = json!({
        "resources": ["../base"],
        "namespace": environment,
        "labels": [{"pairs": {"environment": environment}, "includeTemplates": true}],
        "images": [{"name": "registry.example.com/service", "newTag": "1.2.4"}],
        "configMapGenerator": [{"name": "environment", "literals": [format!("NAME={environment}")]}],
        "patches": [{"path": "patch.yaml"}],
    });
    scratch.write(&format!("{folder}/patch.yaml"), input::stream([&patch]));
    scratch.write(
        &format!("{folder}/kustomization.yaml"),
        input::stream([&kustomization]),
    );
}
