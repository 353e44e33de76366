//! `spec.crds` and `spec.resources`.

use serde_json::json;

use super::{WEB, app, error_count, render, rendered, titles};
use crate::support::{Scratch, dryrig};

pub fn crd(scope: &str) -> String {
    let versions = json!([{"name": "v1", "served": true, "storage": true}, {"name": "v0", "served": false, "storage": false}]);
    let names = json!({"kind": "Widget", "plural": "widgets"});
    let schema = json!({"properties": {"spec": {"properties": {"size": {"type": "integer", "minimum": 1}}}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1beta1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {"group": "example.com", "scope": scope, "names": names, "versions": versions, "validation": {"openAPIV3Schema": schema}},
    })
    .to_string()
}

pub const WIDGET: &str = "resources: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}]\n";

#[test]
fn a_v1beta1_crd_is_upgraded_from_1_22() {
    let spec = format!("kubeVersion: '1.21'\ncrds: [{}]", crd("Namespaced"));
    let old = rendered(&spec, &[]).remove(0);
    assert_eq!(old["apiVersion"], "apiextensions.k8s.io/v1beta1");
    assert_eq!(
        old["spec"],
        serde_json::from_str::<serde_json::Value>(&crd("Namespaced")).unwrap()["spec"]
    );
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
    assert!(run.stderr.contains("cluster-scoped"), "{}", run.stderr);
    assert!(run.objects()[1]["metadata"].get("namespace").is_none());
}

#[test]
fn a_crd_may_come_from_elsewhere() {
    let scratch = Scratch::new();
    let file = scratch.write("crd.json", crd("Namespaced"));
    render(WIDGET, &[]).refuses(&["no CRD defines this kind", "`spec.crds`", "`--crds`"]);
    assert_eq!(titles(&rendered(WIDGET, &["--crds", &file])), ["Widget/a"]);
    assert_eq!(titles(&rendered(WIDGET, &["--live", &file])), ["Widget/a"]);
    assert_eq!(
        titles(&rendered(&format!("{WIDGET}externalCrds: [{file}]"), &[])),
        ["Widget/a"]
    );
    let two_apps = format!(
        "{}---\n{}",
        app(WIDGET),
        app(&format!("crds: [{file}]")).replace("shop", "base")
    );
    let objects = dryrig(&["render", "-"], two_apps).exits(0).objects();
    assert_eq!(
        titles(&objects),
        ["CustomResourceDefinition/widgets.example.com", "Widget/a"]
    );
}

#[test]
fn a_resource_that_its_crd_would_refuse_says_what_to_change() {
    for (from, to, phrase) in [
        ("/v1", "/v0", "use v1, or set `served: true` on v0"),
        ("/v1", "/v2", "use v1, or add v2 to the CRD's `versions`"),
        ("Widget", "Widgit", "did you mean `Widget`?"),
        ("size: 1", "size: 0", "spec.size"),
        (
            "kind: Widget, ",
            "",
            "resources[0].kind: a Kubernetes object needs this key",
        ),
        (
            "example.com/v1, kind: Widget",
            "v1, kind: Deployment",
            "its apiVersion is apps/v1",
        ),
    ] {
        let spec = format!("{}crds: [{}]", WIDGET.replace(from, to), crd("Namespaced"));
        let run = render(&spec, &[]).refuses(&[phrase, "<stdin>:5:"]);
        assert_eq!(error_count(&run), 1, "{}", run.stderr);
    }
}

#[test]
fn an_unreadable_crd_is_not_also_an_unknown_kind() {
    let run = render(&format!("{WIDGET}crds: [absent.yaml]"), &[])
        .refuses(&["spec.crds[0]: cannot read absent.yaml"]);
    assert_eq!(error_count(&run), 1, "{}", run.stderr);
    render(
        "crds: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]",
        &[],
    )
    .refuses(&["`spec.resources`"]);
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
