//! What goes into keys, and what stays a manifest.

use serde_json::json;

use super::helpers::{Import, deployment};
use crate::support::{apps, dryrig, find, fixture};

#[test]
fn a_chart_becomes_a_short_config() {
    let import = Import::of_text(&fixture("import/shop.yaml"), "-n demo");
    insta::assert_snapshot!("chart", import.config());
    insta::assert_snapshot!("chart_summary", import.run.stdout);
    assert_eq!(import.run.count_of("imported-hook"), 1);
    assert_eq!(import.render().objects().len(), 14);
}

#[test]
fn a_dump_loses_what_the_cluster_has_added() {
    let import = Import::of_text(&fixture("import/dump.yaml"), "");
    insta::assert_snapshot!("dump", import.config());
    insta::assert_snapshot!("dump_summary", import.run.stdout);
    import.keeps_private("example-only-token");
}

#[test]
fn a_workload_that_no_key_can_hold_stays_a_manifest() {
    let mut odd = deployment("odd");
    let requirement = json!({"key": "app", "operator": "Exists"});
    odd["spec"]["selector"]["matchExpressions"] = json!([requirement]);
    let import = Import::of(&[deployment("web"), odd.clone()], "--name web");

    assert_eq!(
        import.spec()["resources"],
        json!(["resources/deployment-odd.yaml"])
    );
    assert_eq!(import.spec()["workload"]["selector"], json!({"app": "web"}));
    assert_eq!(*find(&import.render().objects(), "Deployment", "odd"), odd);
    import
        .run
        .stdout_has(&["Deployment odd", "matchExpressions"]);
}

#[test]
fn parts_get_distinct_keys_that_are_not_reserved() {
    let mut namesake = deployment("shop-api");
    namesake["kind"] = "DaemonSet".into();
    let objects = [
        deployment("shop-api"),
        namesake,
        deployment("shop-operator"),
        deployment("legacy.cache"),
    ];
    let import = Import::of(&objects, "");
    let spec = import.spec();
    let workloads = spec["workloads"].as_object().unwrap();
    let keys: Vec<&String> = workloads.keys().collect();
    assert_eq!(keys, ["api", "api-2", "shop-operator", "legacy-cache"]);
    assert_eq!(workloads["api"].get("name"), None);
    assert_eq!(workloads["legacy-cache"]["name"], "legacy.cache");
}

#[test]
fn what_dryrig_has_rendered_needs_no_overrides() {
    let workload = json!({
        "containers": [{"name": "web", "image": "nginx:1.27", "ports": [{"containerPort": 80}], "envFrom": [{"configMapRef": {"name": "env"}}]}],
        "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}],
        "clusterRules": [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"]}],
        "ingress": {"host": "shop.example.com"},
        "route": {"parentRefs": [{"name": "public"}]},
        "disruptionBudget": {"maxUnavailable": 1},
    });
    let app = json!({
        "apiVersion": "dryrig/v1", "kind": "App", "metadata": {"name": "shop", "namespace": "demo"},
        "spec": {"workload": workload, "configMaps": {"env": {"MODE": "fast"}}},
    });
    let rendered = dryrig(&["render", "-"], app.to_string()).exits(0);
    assert_eq!(Import::of_text(&rendered.stdout, "").apps(), [app]);
}

#[test]
fn every_fixture_comes_back_without_drift() {
    for app in apps() {
        let rendered = dryrig(&["render", &app], "").exits(0).stdout;
        let import = Import::of_text(&rendered, "");
        import.scratch.write("before.yaml", &rendered);
        import
            .scratch
            .dryrig("diff out --live before.yaml", "")
            .exits(0);
    }
}
