//! `spec.crds` and `spec.resources`.

use serde_json::{Value, json};

use super::{
    WEB, app, assert_only_error, assert_refuses, assert_reports, render, rendered, titles,
};
use crate::support::{Scratch, dryrig};

/// The v1beta1 CRD of `WIDGET`, on one line.
pub fn crd(scope: &str) -> String {
    let size = json!({"type": "integer", "minimum": 1});
    let schema = json!({"properties": {"spec": {"properties": {"size": size}}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1beta1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": scope,
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [
                {"name": "v1", "served": true, "storage": true},
                {"name": "v0", "served": false, "storage": false},
            ],
            "validation": {"openAPIV3Schema": schema},
        },
    });
    crd.to_string()
}

pub const WIDGET: &str = "resources: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}]\n";

#[test]
fn a_v1beta1_crd_is_upgraded_from_1_22() {
    let spec = format!("kubeVersion: '1.21'\ncrds: [{}]", crd("Namespaced"));
    let old = rendered(&spec, &[]).remove(0);
    assert_eq!(old["apiVersion"], "apiextensions.k8s.io/v1beta1");
    let written: Value = serde_json::from_str(&crd("Namespaced")).unwrap();
    assert_eq!(old["spec"], written["spec"]);
    let new = rendered(&spec, &["--kube-version", "v1.22.3"]).remove(0);
    assert_eq!(new["apiVersion"], "apiextensions.k8s.io/v1");
    assert_eq!(
        new["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["type"],
        "object"
    );
}

#[test]
fn a_custom_resource_is_placed_by_its_crd_and_follows_it() {
    let objects = rendered(&format!("{WIDGET}{WEB}crds: [{}]", crd("Namespaced")), &[]);
    assert_eq!(
        titles(&objects),
        [
            "CustomResourceDefinition/widgets.example.com",
            "Service/shop",
            "Deployment/shop",
            "Widget/a"
        ]
    );
    assert_eq!(objects[3]["metadata"]["namespace"], "demo");
    assert_eq!(
        objects[3]["metadata"]["labels"]["app.kubernetes.io/name"],
        "shop"
    );
    let misplaced = WIDGET.replace("name: a", "name: a, namespace: demo");
    let run = render(&format!("{misplaced}crds: [{}]", crd("Cluster")), &[]).exits(0);
    assert_reports(&run, "namespace-left-out", "metadata.namespace");
    assert!(run.objects()[1]["metadata"].get("namespace").is_none());
}

#[test]
fn a_crd_may_come_from_elsewhere() {
    let scratch = Scratch::new();
    let file = scratch.write("crd.json", crd("Namespaced"));
    let run = render(WIDGET, &[]).refuses(&["`spec.crds`", "`--crds`"]);
    assert_reports(&run, "resource-without-crd", "kind");
    assert_eq!(titles(&rendered(WIDGET, &["--crds", &file])), ["Widget/a"]);
    assert_eq!(titles(&rendered(WIDGET, &["--live", &file])), ["Widget/a"]);
    assert_eq!(
        titles(&rendered(&format!("{WIDGET}externalCrds: [{file}]"), &[])),
        ["Widget/a"]
    );
    let base = app(&format!("crds: [{file}]")).replace("shop", "base");
    let two_apps = format!("{}---\n{base}", app(WIDGET));
    let objects = dryrig(&["render", "-"], two_apps).exits(0).objects();
    assert_eq!(
        titles(&objects),
        ["CustomResourceDefinition/widgets.example.com", "Widget/a"]
    );
}

/// Asserts that `WIDGET` with one replacement gets one error, at its line, which says what to change.
#[track_caller]
fn assert_widget_refused(from: &str, to: &str, code: &str, advice: &str) {
    let spec = format!("{}crds: [{}]", WIDGET.replace(from, to), crd("Namespaced"));
    let run = render(&spec, &[]).refuses(&[advice, "<stdin>:5:"]);
    assert_only_error(run, code, "");
}

#[test]
fn a_resource_that_its_crd_would_refuse_says_what_to_change() {
    let unserved = "unserved-version";
    assert_widget_refused(
        "/v1",
        "/v0",
        unserved,
        "use v1, or set `served: true` on v0",
    );
    assert_widget_refused(
        "/v1",
        "/v2",
        unserved,
        "use v1, or add v2 to the CRD's `versions`",
    );

    assert_widget_refused(
        "Widget",
        "Widgit",
        "resource-without-crd",
        "did you mean `Widget`?",
    );
    assert_widget_refused(
        "example.com/v1, kind: Widget",
        "v1, kind: Deployment",
        "unknown-kind",
        "its apiVersion is apps/v1",
    );

    let too_small = WIDGET.replace("size: 1", "size: 0");
    let run = render(&format!("{too_small}crds: [{}]", crd("Namespaced")), &[]);
    assert_only_error(run.refuses(&["<stdin>:5:"]), "out-of-range", "spec.size");
    assert_widget_refused(
        "kind: Widget, ",
        "",
        "missing-config-key",
        "resources[0].kind",
    );
}

#[test]
fn an_unreadable_crd_is_not_also_an_unknown_kind() {
    let run = render(&format!("{WIDGET}crds: [absent.yaml]"), &[]).refuses(&["absent.yaml"]);
    assert_only_error(run, "unreadable-app-file", "spec.crds[0]");
}

#[test]
fn an_object_in_the_wrong_list_is_refused() {
    let config_map = "crds: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]";
    assert_refuses(render(config_map, &[]), "not-a-crd-entry", "kind");
    let inner_app = "resources: [{apiVersion: dryrig/v1, kind: App, metadata: {name: a}}]";
    assert_refuses(render(inner_app, &[]), "app-adds-app", "kind");
}

#[test]
fn other_kinds_keep_their_own_labels_and_namespace() {
    let metadata = "{name: a, namespace: other, labels: {app.kubernetes.io/name: own}}";
    let objects = rendered(
        &format!("resources: [{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}}}]"),
        &[],
    );
    let labels = json!({"app.kubernetes.io/name": "own", "app.kubernetes.io/managed-by": "dryrig"});
    assert_eq!(
        objects[0]["metadata"],
        json!({"name": "a", "namespace": "other", "labels": labels})
    );
}
