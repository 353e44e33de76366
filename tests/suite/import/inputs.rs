//! Inputs that need a decision: namespaces, custom resources, old APIs, repeats and faults.

use serde_json::{Value, json};

use super::helpers::{Import, config_map, deployment, in_namespace, refused};
use crate::support::{Scratch, find, list};

fn widget() -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "big"}, "spec": {"size": 9}})
}

fn widget_crd() -> Value {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

#[test]
fn each_namespace_with_pods_becomes_an_app() {
    let objects = [
        deployment("web"),
        in_namespace("jobs", deployment("worker")),
        in_namespace("monitoring", config_map("dashboard", json!({"a": "b"}))),
    ];
    let import = Import::of(&objects, "-n shop");
    let apps = import.apps();
    assert_eq!(apps.len(), 2);
    assert_eq!(
        apps[0]["metadata"],
        json!({"name": "web", "namespace": "shop"})
    );
    assert_eq!(
        apps[1]["metadata"],
        json!({"name": "worker", "namespace": "jobs"})
    );
    assert_eq!(
        *find(&import.render().objects(), "ConfigMap", "dashboard"),
        objects[2]
    );
}

#[test]
fn objects_without_a_namespace_get_none() {
    let objects = [
        deployment("web"),
        in_namespace("jobs", deployment("worker")),
    ];
    let import = Import::of(&objects, "");
    assert_eq!(import.render().objects(), objects);
    assert_eq!(import.run.count_of("mixed-namespaces"), 1);
}

#[test]
fn a_custom_resource_renders_without_flags_wherever_its_crd_is() {
    let expected = in_namespace("demo", widget());

    let unknown = Import::of(&[widget()], "-n demo");
    assert_eq!(
        unknown.spec()["transforms"]["add"],
        json!(["resources/widget.yaml"])
    );
    assert_eq!(unknown.render().objects(), std::slice::from_ref(&expected));

    let own = Import::of(&[widget(), widget_crd()], "-n demo");
    assert_eq!(own.spec()["crds"], json!(["crds/widgets.example.com.yaml"]));
    assert_eq!(own.render().objects(), [widget_crd(), expected.clone()]);

    let elsewhere = Scratch::new();
    let crds = elsewhere.write("crds.json", widget_crd().to_string());
    let given = Import::of(&[widget()], &format!("-n demo --crds {crds}"));
    assert_eq!(
        given.spec()["externalCrds"],
        json!(["external-crds/widgets.example.com.yaml"])
    );
    assert_eq!(given.render().objects(), [expected]);
}

#[test]
fn a_removed_api_is_upgraded_unless_the_target_serves_it() {
    let budget = json!({
        "apiVersion": "policy/v1beta1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}},
    });
    let objects = [deployment("web"), budget.clone()];
    let current = Import::of(&objects, "").spec();
    assert_eq!(
        current["workload"]["disruptionBudget"],
        json!({"minAvailable": 1})
    );

    let old = Import::of(&objects, "--kube-version 1.21");
    assert_eq!(old.spec()["kubeVersion"], "1.21");
    assert_eq!(
        *find(&old.render().objects(), "PodDisruptionBudget", "web"),
        budget
    );
}

#[test]
fn a_kind_without_a_successor_is_dropped_only_on_request() {
    let policy = json!({"apiVersion": "policy/v1beta1", "kind": "PodSecurityPolicy", "metadata": {"name": "web"}});
    let objects = [deployment("web"), policy];
    refused(&list(&objects), "", "no-successor");
    assert_eq!(
        Import::of(&objects, "--drop-removed").render().objects(),
        [deployment("web")]
    );
}

#[test]
fn a_copy_or_a_hook_gives_way_but_two_different_objects_are_an_error() {
    let settings = config_map("settings", json!({"a": "1"}));
    let other = config_map("settings", json!({"a": "2"}));
    let mut hook = other.clone();
    hook["metadata"]["annotations"] = json!({"helm.sh/hook": "pre-install"});

    let import = Import::of(&[hook, settings.clone(), settings.clone()], "");
    assert_eq!(import.render().objects(), std::slice::from_ref(&settings));
    refused(&list(&[settings, other]), "", "duplicate-object");
}

#[test]
fn what_a_server_would_refuse_is_reported_in_the_input() {
    let mut faulty = deployment("web");
    faulty["spec"]["replicas"] = json!(-1);
    refused(&faulty.to_string(), "", "out-of-range").stderr_has(&["<stdin>:1"]);

    let mut newer = deployment("web");
    newer["spec"]["template"]["spec"]["teleport"] = true.into();
    refused(&newer.to_string(), "", "unknown-field");
    let allowed = Import::of_text(&newer.to_string(), "--allow unknown-field");
    let rendered = allowed
        .scratch
        .dryrig("render out --allow unknown-field", "");
    assert_eq!(rendered.exits(0).objects(), [newer]);
}

#[test]
fn an_app_or_an_input_without_objects_is_refused() {
    let app =
        json!({"apiVersion": "dryrig/v1", "kind": "App", "metadata": {"name": "shop"}, "spec": {}});
    refused(&list(&[deployment("web"), app]), "", "imports-app");
    refused("# nothing\n", "", "no-objects");
    let mut made_by_kubernetes = config_map("kube-root-ca.crt", json!({}));
    made_by_kubernetes["metadata"]["uid"] = "1".into();
    refused(&made_by_kubernetes.to_string(), "", "no-objects");
}
