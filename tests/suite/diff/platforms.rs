//! Who counts as a person, and what platforms and operators do to the manifest's own fields.

use serde_json::{Value, json};

use super::helpers::{applied_by, config_map, diff, entries, managed, object, updated_by};
use crate::support::{Scratch, list};

fn state(desired: &Value, live: &Value, flags: &[&str]) -> Value {
    entries(
        std::slice::from_ref(desired),
        std::slice::from_ref(live),
        flags,
    )[0]["state"]
        .clone()
}

/// The entry of a deployer that has lost the fields in question to others.
fn deployer() -> Value {
    applied_by(
        "kubectl",
        json!({"f:metadata": {"f:labels": {"f:app": {}}}}),
    )
}

/// A ConfigMap to which this manager has added a key.
fn with_key_of(manager: Value) -> Value {
    let deployer = applied_by("argocd-controller", json!({"f:data": {"f:a": {}}}));
    managed(
        config_map(json!({"data": {"a": "1", "b": "2"}})),
        vec![deployer, manager],
    )
}

#[test]
fn a_field_of_a_client_library_or_an_earlier_deployer_is_drift() {
    let desired = config_map(json!({"data": {"a": "1"}}));
    let key = json!({"f:data": {"f:b": {}}});
    for manager in [
        "curl",
        "OpenAPI-Generator",
        "Go-http-client",
        "headlamp",
        "helm",
    ] {
        let live = with_key_of(updated_by(manager, key.clone()));
        assert_eq!(
            state(&desired, &live, &["--field-manager", "argocd-controller"]),
            "changed",
            "{manager}"
        );
        assert_eq!(
            state(
                &desired,
                &live,
                &["--field-manager", "argocd-controller", "--mode", "apply"]
            ),
            "in-sync"
        );
    }
    let with_finalizer = json!({"f:data": {"f:b": {}}, "f:metadata": {"f:finalizers": {}}});
    assert_eq!(
        state(
            &desired,
            &with_key_of(updated_by("Go-http-client", with_finalizer)),
            &[]
        ),
        "in-sync"
    );
}

#[test]
fn the_fields_that_are_left_to_controllers_are_counted_and_can_be_listed() {
    let desired = [config_map(json!({"data": {"a": "1"}}))];
    let live = [with_key_of(updated_by(
        "injector",
        json!({"f:data": {".": {}, "f:a": {}, "f:b": {}}}),
    ))];
    diff(&desired, &live, &[])
        .exits(0)
        .stdout_has(&["Left to controllers: 1 field (injector 1)"]);
    diff(&desired, &live, &["--show-controller-fields"])
        .stdout_has(&["ConfigMap shop/a: data.b (injector)"]);
    let report = diff(&desired, &live, &["--show-controller-fields", "-o", "json"]).json();
    assert_eq!(report["leftToControllers"], json!({"injector": 1}));
    assert_eq!(
        report["objects"][0]["controllerFields"],
        json!([{"path": "data.b", "manager": "injector"}])
    );
}

#[test]
fn an_ignore_rule_that_matches_nothing_gets_a_warning() {
    let objects = [with_key_of(updated_by(
        "injector",
        json!({"f:data": {"f:b": {}}}),
    ))];
    let warnings = |flag: &str, rule: &str| diff(&objects, &objects, &[flag, rule]).exits(0).stderr;
    assert!(warnings("--ignore", "Secret:/data").contains("`Secret:/data` matches no object"));
    assert!(warnings("--ignore", "/dta").contains("matches no field"));
    assert!(warnings("--ignore-manager", "injektor").contains("ignore-rule-unmatched"));
    assert_eq!(
        warnings("--ignore", "/data/b") + &warnings("--ignore-manager", "injector"),
        ""
    );
}

fn webhooks(keys: &[&str]) -> Value {
    let expressions: Vec<Value> = keys
        .iter()
        .map(|key| json!({"key": key, "operator": "DoesNotExist"}))
        .collect();
    let webhook =
        json!({"name": "a.example.org", "namespaceSelector": {"matchExpressions": expressions}});
    object(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        json!({"webhooks": [webhook]}),
    )
}

fn webhooks_written_by(manager: &str, keys: &[&str]) -> Value {
    let selector =
        json!({"f:webhooks": {r#"k:{"name":"a.example.org"}"#: {"f:namespaceSelector": {}}}});
    managed(
        webhooks(keys),
        vec![deployer(), updated_by(manager, selector)],
    )
}

#[test]
fn items_that_a_controller_appends_are_no_drift() {
    let desired = webhooks(&["ours"]);
    let state_with = |manager, keys| state(&desired, &webhooks_written_by(manager, keys), &[]);
    assert_eq!(
        state_with("admissionsenforcer", &["ours", "control-plane"]),
        "in-sync"
    );
    assert_eq!(
        state_with("kubectl-edit", &["ours", "control-plane"]),
        "changed"
    );
    // AKS writes the list again after each edit, and so comes to own what a person has added.
    assert_eq!(
        state_with("admissionsenforcer", &["ours", "theirs", "control-plane"]),
        "changed"
    );
    assert_eq!(
        state_with("admissionsenforcer", &["control-plane"]),
        "changed"
    );
}

#[test]
fn items_of_an_unknown_controller_are_named_and_are_drift_if_the_last_manifest_had_them() {
    let (desired, live) = (
        [webhooks(&["ours"])],
        [webhooks_written_by("guard", &["ours", "other"])],
    );
    diff(&desired, &live, &[])
        .exits(0)
        .stdout_has(&["could look the same", "matchExpressions"]);
    let scratch = Scratch::new();
    let after = |keys| {
        diff(
            &desired,
            &live,
            &[
                "--previous",
                &scratch.write("previous.json", list(&[webhooks(keys)])),
            ],
        )
    };
    after(&["ours", "other"]).exits(1);
    after(&["ours"]).exits(0);
}

#[test]
fn an_unknown_manager_cannot_append_rights_or_stand_in_for_the_deployer() {
    let binding = |users: &[&str]| {
        let subjects: Vec<Value> = users
            .iter()
            .map(|name| json!({"kind": "User", "name": name}))
            .collect();
        object(
            "rbac.authorization.k8s.io/v1",
            "RoleBinding",
            json!({"subjects": subjects}),
        )
    };
    let live = managed(
        binding(&["a", "b"]),
        vec![
            deployer(),
            updated_by("rbac-operator", json!({"f:subjects": {}})),
        ],
    );
    assert_eq!(state(&binding(&["a"]), &live, &[]), "changed");

    let mut of_pipeline = webhooks_written_by("ci-deploy", &["ours", "dropped"]);
    of_pipeline["metadata"]["managedFields"]
        .as_array_mut()
        .unwrap()
        .remove(0);
    assert_eq!(state(&webhooks(&["ours"]), &of_pipeline, &[]), "changed");
}

#[test]
fn a_zero_that_says_something_is_forgiven_only_with_proof() {
    let lamp = |spec: Value| object("example.org/v1", "Lamp", json!({"spec": spec}));
    let finalizer = json!({"f:metadata": {"f:finalizers": {}}});
    let live = managed(
        lamp(json!({"colour": "red"})),
        vec![deployer(), updated_by("lamp-operator", finalizer)],
    );
    assert_eq!(
        state(
            &lamp(json!({"colour": "red", "tags": [], "note": ""})),
            &live,
            &[]
        ),
        "in-sync"
    );
    assert_eq!(
        state(
            &lamp(json!({"colour": "red", "tags": []})),
            &lamp(json!({"colour": "red"})),
            &[]
        ),
        "changed"
    );

    let switched_off = lamp(json!({"colour": "red", "lit": false, "watts": 0}));
    assert_eq!(state(&switched_off, &live, &[]), "changed");
    let scratch = Scratch::new();
    let previous = scratch.write("previous.json", switched_off.to_string());
    assert_eq!(
        state(&switched_off, &live, &["--previous", &previous]),
        "in-sync"
    );
}

#[test]
fn argo_cd_drops_its_zeros_but_not_an_empty_block_that_turns_sync_on() {
    let application =
        |spec: Value| object("argoproj.io/v1alpha1", "Application", json!({"spec": spec}));
    let live = application(json!({"source": {"path": "a"}}));
    let with_directory =
        application(json!({"source": {"path": "a", "directory": {"recurse": false}}}));
    assert_eq!(state(&with_directory, &live, &[]), "in-sync");
    let automated = application(json!({"source": {"path": "a"}, "syncPolicy": {"automated": {}}}));
    assert_eq!(state(&automated, &live, &[]), "changed");
}

#[test]
fn empty_blocks_that_a_controller_adds_inside_a_list_are_no_drift() {
    let lamp = |bulb: Value| object("example.org/v1", "Lamp", json!({"spec": {"bulbs": [bulb]}}));
    let written_by = |manager| {
        managed(
            lamp(json!({"watts": 9, "shade": {}})),
            vec![
                deployer(),
                updated_by(manager, json!({"f:spec": {"f:bulbs": {}}})),
            ],
        )
    };
    assert_eq!(
        state(
            &lamp(json!({"watts": 9})),
            &written_by("lamp-operator"),
            &[]
        ),
        "in-sync"
    );
    assert_ne!(
        state(&lamp(json!({"watts": 9})), &written_by("kubectl-edit"), &[]),
        "in-sync"
    );
    assert_eq!(
        state(
            &lamp(json!({"watts": 5})),
            &written_by("lamp-operator"),
            &[]
        ),
        "changed"
    );
}

#[test]
fn an_amount_in_a_custom_resource_may_be_respelt() {
    let fields = json!({
        "memory": {"x-kubernetes-int-or-string": true, "pattern": "^[0-9]+([KMGTPE]i|[mk])?$"},
        "label": {"type": "string"},
    });
    let schema =
        json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let spec = json!({"group": "example.org", "scope": "Namespaced", "names": {"kind": "Lamp", "plural": "lamps"}, "versions": [version]});
    let scratch = Scratch::new();
    let crd = scratch.write(
        "crd.json",
        object(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            json!({"spec": spec}),
        )
        .to_string(),
    );
    let lamp = |field: &str, amount: &str| {
        object("example.org/v1", "Lamp", json!({"spec": {field: amount}}))
    };
    let state_of =
        |field, wanted| state(&lamp(field, wanted), &lamp(field, "2Gi"), &["--crds", &crd]);
    assert_eq!(
        [
            state_of("memory", "2048Mi"),
            state_of("memory", "2047Mi"),
            state_of("label", "2048Mi")
        ],
        ["in-sync", "changed", "changed"]
    );
}

#[test]
fn autopilots_adjustment_holds_only_for_the_amounts_that_it_records() {
    let container = |cpu: &str| json!({"name": "a", "requests": {"cpu": cpu}});
    let record = json!({"input": {"containers": [container("10m")]}, "output": {"containers": [container("250m")]}});
    let deployment = |cpu: &str| {
        let pod = json!({"containers": [{"name": "a", "image": "a:1", "resources": {"requests": {"cpu": cpu}}}]});
        object(
            "apps/v1",
            "Deployment",
            json!({"spec": {"template": {"spec": pod}}}),
        )
    };
    let state_of = |wanted, live| {
        let mut live = deployment(live);
        live["metadata"]["annotations"] =
            json!({"autopilot.gke.io/resource-adjustment": record.to_string()});
        state(&deployment(wanted), &live, &[])
    };
    assert_eq!(
        [
            state_of("10m", "250m"),
            state_of("20m", "250m"),
            state_of("10m", "1")
        ],
        ["in-sync", "changed", "changed"]
    );
}

#[test]
fn an_autoscalers_metrics_have_no_order() {
    let autoscaler = |names: [&str; 2]| {
        let metrics = names.map(|name| json!({"type": "Resource", "resource": {"name": name}}));
        object(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            json!({"spec": {"metrics": metrics}}),
        )
    };
    let live = autoscaler(["memory", "cpu"]);
    assert_eq!(state(&autoscaler(["cpu", "memory"]), &live, &[]), "in-sync");
    assert_eq!(state(&autoscaler(["cpu", "cpu"]), &live, &[]), "changed");
}

#[test]
fn unmanaged_objects_are_those_that_nothing_accounts_for() {
    let named = |name: &str, metadata: Value| {
        let mut map = config_map(json!({"metadata": metadata}));
        map["metadata"]["name"] = name.into();
        map
    };
    let release = object("helm.toolkit.fluxcd.io/v2", "HelmRelease", json!({}));
    let of_release = |name: &str, release: &str| {
        named(
            name,
            json!({"labels": {"helm.toolkit.fluxcd.io/name": release}}),
        )
    };
    let live = [
        release.clone(),
        of_release("rendered", "a"),
        of_release("of-another", "b"),
        named("owned", json!({"ownerReferences": [{"uid": "1"}]})),
        named("kube-root-ca.crt", json!({})),
        named("stray", json!({})),
    ];
    let unmanaged = |desired: &[Value], flags: &[&str]| -> Vec<Value> {
        let found = entries(desired, &live, &[&["--unmanaged"], flags].concat()).into_iter();
        found
            .filter(|entry| entry["state"] == "unmanaged")
            .map(|entry| entry["name"].clone())
            .collect()
    };
    assert_eq!(unmanaged(&live[..1], &[]), ["of-another", "stray"]);
    assert_eq!(
        unmanaged(&live[..1], &["--ignore", "ConfigMap/stray:"]),
        ["of-another"]
    );
    diff(&[release], &live, &[]).exits(0);
}
