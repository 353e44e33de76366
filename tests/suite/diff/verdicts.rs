//! What counts as drift in each mode.

use serde_json::{Value, json};

use super::{diff, entries, example, managed, object, paths};

/// The states in drift mode and in apply mode.
fn states(desired: &[Value], live: &[Value]) -> [Value; 2] {
    ["drift", "apply"].map(|mode| entries(desired, live, &["--mode", mode])[0]["state"].take())
}

#[test]
fn an_apply_leaves_what_a_person_added() {
    let changed = paths(&example(&[
        "--mode",
        "apply",
        "--field-manager",
        "helm",
        "-o",
        "json",
    ]));
    assert_eq!(
        changed[2..],
        [
            "spec.replicas",
            "spec.template.spec.containers[name=web].image"
        ]
    );
}

#[test]
fn drift_mode_forgives_what_controllers_own() {
    let rbac = |rules| {
        object(
            "rbac.authorization.k8s.io/v1",
            "ClusterRole",
            json!({"aggregationRule": {}, "rules": rules}),
        )
    };
    let hook = |bundle| {
        let webhooks = json!({"webhooks": [{"name": "a", "clientConfig": {"caBundle": bundle}}]});
        object(
            "admissionregistration.k8s.io/v1",
            "ValidatingWebhookConfiguration",
            webhooks,
        )
    };
    let certificate = |duration| {
        object(
            "example.com/v1",
            "Certificate",
            json!({"spec": {"duration": duration}}),
        )
    };
    let labelled = |tool| {
        object(
            "v1",
            "ConfigMap",
            json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": tool}}}),
        )
    };
    let quota = |memory| {
        object(
            "v1",
            "ResourceQuota",
            json!({"spec": {"hard": {"memory": memory}}}),
        )
    };
    for (desired, live) in [
        (rbac(json!([])), rbac(json!([{"verbs": ["get"]}]))),
        (hook("Cg=="), hook("YQ==")),
        (certificate("90m"), certificate("1h30m0s")),
        (labelled("dryrig"), labelled("Helm")),
        (quota("1073741824"), quota("1Gi")),
    ] {
        assert_eq!(
            states(&[desired], std::slice::from_ref(&live)),
            ["in-sync", "changed"],
            "{live}"
        );
    }
    let text = |value| object("v1", "ConfigMap", json!({"data": {"timeout": value}}));
    for (desired, live) in [
        (hook("Yg=="), hook("YQ==")),
        (certificate("91m"), certificate("1h30m0s")),
        (text("1m"), text("60s")),
    ] {
        assert_eq!(
            states(&[desired], std::slice::from_ref(&live)),
            ["changed", "changed"],
            "{live}"
        );
    }
}

#[test]
fn replicas_belong_to_an_autoscaler_only_if_it_targets_the_workload() {
    let deployment = |replicas| {
        object(
            "apps/v1",
            "Deployment",
            json!({"spec": {"replicas": replicas}}),
        )
    };
    let scaler = |name| {
        object(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            json!({"spec": {"scaleTargetRef": {"kind": "Deployment", "name": name}}}),
        )
    };
    assert_eq!(
        states(&[deployment(2)], &[deployment(5), scaler("a")]),
        ["in-sync", "changed"]
    );
    assert_eq!(
        states(&[deployment(2)], &[deployment(5), scaler("b")]),
        ["changed", "changed"]
    );
}

#[test]
fn a_secret_key_left_behind_is_drift_unless_a_controller_wrote_it() {
    let desired = [object("v1", "Secret", json!({"stringData": {"user": "a"}}))];
    let live = object(
        "v1",
        "Secret",
        json!({"data": {"user": "YQ==", "token": "Yg=="}}),
    );
    let deployer = ("helm", "Apply", json!({"f:stringData": {"f:user": {}}}));
    assert_eq!(
        states(
            &desired,
            &[managed(live.clone(), std::slice::from_ref(&deployer))]
        ),
        ["changed", "in-sync"]
    );
    let controller = (
        "token-controller",
        "Update",
        json!({"f:data": {"f:token": {}}}),
    );
    assert_eq!(
        states(&desired, &[managed(live, &[deployer, controller])]),
        ["in-sync", "in-sync"]
    );
}

#[test]
fn another_api_version_is_converted_or_else_unknown() {
    let cron = |version| object(version, "CronJob", json!({"spec": {"schedule": "@daily"}}));
    assert_eq!(
        states(&[cron("batch/v1beta1")], &[cron("batch/v1")]),
        ["in-sync", "in-sync"]
    );
    let widget = |version| object(version, "Widget", json!({}));
    let run = diff(
        &[widget("example.com/v1")],
        &[widget("example.com/v2")],
        &[],
    )
    .exits(1);
    assert!(
        run.stdout.contains("? Widget shop/a: unknown")
            && run.stdout.contains("dump it as example.com/v1")
    );
}

#[test]
fn without_a_crd_list_keys_come_from_the_dump_and_extra_fields_are_unknown() {
    let widget = |items| {
        object(
            "example.com/v1",
            "Widget",
            json!({"spec": {"parts": items}}),
        )
    };
    let (desired, live) = (
        [widget(json!([{"id": 1}]))],
        widget(json!([{"id": 1, "size": "default"}])),
    );
    let keyed = json!({"f:spec": {"f:parts": {r#"k:{"id":1}"#: {".": {}, "f:id": {}}}}});
    assert_eq!(
        states(
            &desired,
            &[managed(live.clone(), &[("helm", "Apply", keyed)])]
        ),
        ["in-sync", "in-sync"]
    );
    assert_eq!(states(&desired, &[live]), ["unknown", "unknown"]);
}

#[test]
fn a_namespace_is_assumed_only_if_the_dump_has_just_one() {
    let desired = [object(
        "v1",
        "ConfigMap",
        json!({"metadata": {"namespace": null}}),
    )];
    let live = ["shop", "staging"].map(|namespace| {
        object(
            "v1",
            "ConfigMap",
            json!({"metadata": {"namespace": namespace}}),
        )
    });
    diff(&desired, &live[..1], &[]).exits(0);
    diff(&desired, &live, &[]).refuses(&["the dump holds several", "-n"]);
    let stranger = [object(
        "v1",
        "Secret",
        json!({"metadata": {"namespace": "kube-system"}}),
    )];
    assert!(
        diff(&desired, &stranger, &[])
            .stderr
            .contains("the dump's `kube-system` is assumed")
    );
    assert_eq!(
        entries(&desired, &live, &["-n", "test"])[0]["state"],
        "missing"
    );
}

#[test]
fn a_misspelt_manager_is_pointed_out() {
    assert!(
        example(&["--field-manager", "hlem"])
            .stderr
            .contains("did you mean `helm`?")
    );
}

#[test]
fn switching_between_exclusive_fields_clears_the_old_one() {
    let deployment = |strategy, source: Value| {
        let mut volume = source;
        volume["name"] = "v".into();
        object(
            "apps/v1",
            "Deployment",
            json!({"spec": {"strategy": strategy, "template": {"spec": {"volumes": [volume]}}}}),
        )
    };
    let live = deployment(
        json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}}),
        json!({"emptyDir": {}}),
    );
    let spec = entries(
        &[deployment(
            json!({"type": "Recreate"}),
            json!({"nfs": {"server": "a", "path": "/"}}),
        )],
        &[live],
        &[],
    )[0]["patch"]["spec"]
        .take();
    assert_eq!(spec["strategy"].get("rollingUpdate"), Some(&Value::Null));
    assert_eq!(
        spec["template"]["spec"]["volumes"],
        json!([{"name": "v", "nfs": {"server": "a", "path": "/"}}])
    );
}

#[test]
fn what_the_server_would_bring_back_is_still_drift() {
    let service = |spec| object("v1", "Service", json!({"spec": spec}));
    let (desired, live) = (
        [service(json!({}))],
        [service(
            json!({"clusterIP": "None", "clusterIPs": ["None"]}),
        )],
    );
    assert_eq!(states(&desired, &live), ["changed", "in-sync"]);
    assert_eq!(entries(&desired, &live, &[])[0]["replace"], true);

    let deployment = |pod| {
        object(
            "apps/v1",
            "Deployment",
            json!({"spec": {"template": {"spec": pod}}}),
        )
    };
    let owned = json!({"f:spec": {"f:template": {"f:spec": {"f:hostname": {}, "f:serviceAccountName": {}}}}});
    let live = deployment(
        json!({"hostname": "a", "serviceAccountName": "admin", "serviceAccount": "admin"}),
    );
    assert_eq!(
        states(
            &[deployment(json!({"hostname": "a"}))],
            &[managed(live, &[("helm", "Apply", owned)])]
        ),
        ["changed", "in-sync"]
    );
}

#[test]
fn an_unrecognised_deployer_is_named() {
    let config = object("v1", "ConfigMap", json!({"data": {"a": "b"}}));
    let run = diff(
        std::slice::from_ref(&config),
        &[managed(config.clone(), &[("ci", "Apply", json!({}))])],
        &[],
    );
    assert!(
        run.stdout.contains("which manager deploys them (ci)"),
        "{run:?}"
    );
}

#[test]
fn an_object_that_has_only_a_name_draws_no_advice_on_managers() {
    let account = [object("v1", "ServiceAccount", json!({}))];
    assert_eq!(
        diff(&account, &account, &[]).exits(0).stdout,
        "No drift: 1 in sync\n"
    );
    let config = [object("v1", "ConfigMap", json!({"data": {"a": "b"}}))];
    assert!(
        diff(&config, &config, &[])
            .stdout
            .contains("--show-managed-fields")
    );
}
