//! What counts as drift in each mode.

use serde_json::{Value, json};

use super::helpers::{
    applied_by, config_map, diff, entries, example, example_paths, managed, object, secret,
    updated_by,
};

/// The state of an object in each mode.
#[derive(Debug, PartialEq)]
struct States<S> {
    drift: S,
    apply: S,
}

const IN_SYNC: States<&str> = States {
    drift: "in-sync",
    apply: "in-sync",
};
const CHANGED: States<&str> = States {
    drift: "changed",
    apply: "changed",
};
const UNKNOWN: States<&str> = States {
    drift: "unknown",
    apply: "unknown",
};
/// An apply would change it, but that is no drift.
const FORGIVEN: States<&str> = States {
    drift: "in-sync",
    apply: "changed",
};
/// It has drifted in a way that an apply would not mend.
const LEFT_BY_APPLY: States<&str> = States {
    drift: "changed",
    apply: "in-sync",
};

#[track_caller]
fn assert_states(desired: Value, live: &[Value], expected: States<&str>) {
    let desired = [desired];
    let in_drift_mode = entries(&desired, live, &["--mode", "drift"]);
    let in_apply_mode = entries(&desired, live, &["--mode", "apply"]);
    let found = States {
        drift: in_drift_mode[0]["state"].as_str().unwrap(),
        apply: in_apply_mode[0]["state"].as_str().unwrap(),
    };
    assert_eq!(found, expected);
}

fn deployment(spec: Value) -> Value {
    object("apps/v1", "Deployment", json!({"spec": spec}))
}

fn aggregated_role(rules: Value) -> Value {
    let fields = json!({"aggregationRule": {}, "rules": rules});
    object("rbac.authorization.k8s.io/v1", "ClusterRole", fields)
}

fn webhook(ca_bundle: &str) -> Value {
    let fields = json!({"webhooks": [{"name": "a", "clientConfig": {"caBundle": ca_bundle}}]});
    object(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        fields,
    )
}

fn certificate(duration: &str) -> Value {
    let fields = json!({"spec": {"duration": duration}});
    object("example.com/v1", "Certificate", fields)
}

fn labelled_as_managed_by(tool: &str) -> Value {
    config_map(json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": tool}}}))
}

fn quota(memory: &str) -> Value {
    let fields = json!({"spec": {"hard": {"memory": memory}}});
    object("v1", "ResourceQuota", fields)
}

fn autoscaler_of(name: &str) -> Value {
    let fields = json!({"spec": {"scaleTargetRef": {"kind": "Deployment", "name": name}}});
    object("autoscaling/v2", "HorizontalPodAutoscaler", fields)
}

#[test]
fn an_apply_leaves_what_a_person_added() {
    let changed = example_paths(&["--mode", "apply", "--field-manager", "helm"]);
    let image = "spec.template.spec.containers[name=web].image";
    assert_eq!(changed[2..], ["spec.replicas", image]);
}

#[test]
fn drift_mode_forgives_what_controllers_own() {
    let aggregated = aggregated_role(json!([{"verbs": ["get"]}]));
    assert_states(aggregated_role(json!([])), &[aggregated], FORGIVEN);
    assert_states(webhook("Cg=="), &[webhook("YQ==")], FORGIVEN);
    assert_states(certificate("90m"), &[certificate("1h30m0s")], FORGIVEN);
    let relabelled = labelled_as_managed_by("Helm");
    assert_states(labelled_as_managed_by("dryrig"), &[relabelled], FORGIVEN);
    assert_states(quota("1073741824"), &[quota("1Gi")], FORGIVEN);
}

#[test]
fn drift_mode_forgives_no_real_difference_in_such_fields() {
    assert_states(webhook("Yg=="), &[webhook("YQ==")], CHANGED);
    assert_states(certificate("91m"), &[certificate("1h30m0s")], CHANGED);
    let setting = |value| config_map(json!({"data": {"timeout": value}}));
    assert_states(setting("1m"), &[setting("60s")], CHANGED);
}

#[test]
fn replicas_belong_to_an_autoscaler_only_if_it_targets_the_workload() {
    let scaled = |replicas| deployment(json!({"replicas": replicas}));
    assert_states(scaled(2), &[scaled(5), autoscaler_of("a")], FORGIVEN);
    assert_states(scaled(2), &[scaled(5), autoscaler_of("b")], CHANGED);
}

#[test]
fn a_secret_key_left_behind_is_drift_unless_a_controller_wrote_it() {
    let desired = secret(json!({"stringData": {"user": "a"}}));
    let live = secret(json!({"data": {"user": "YQ==", "token": "Yg=="}}));
    let deployer = applied_by("helm", json!({"f:stringData": {"f:user": {}}}));
    let left_behind = managed(live.clone(), vec![deployer.clone()]);
    assert_states(desired.clone(), &[left_behind], LEFT_BY_APPLY);

    let controller = updated_by("token-controller", json!({"f:data": {"f:token": {}}}));
    let filled_in = managed(live, vec![deployer, controller]);
    assert_states(desired, &[filled_in], IN_SYNC);
}

#[test]
fn another_api_version_is_converted_or_else_unknown() {
    let cron = |version| object(version, "CronJob", json!({"spec": {"schedule": "@daily"}}));
    assert_states(cron("batch/v1beta1"), &[cron("batch/v1")], IN_SYNC);

    let desired = [object("example.com/v1", "Widget", json!({}))];
    let live = [object("example.com/v2", "Widget", json!({}))];
    diff(&desired, &live, &[])
        .exits(1)
        .stdout_has(&["? Widget shop/a: unknown", "dump it as example.com/v1"]);
}

fn widget_with(part: Value) -> Value {
    let fields = json!({"spec": {"parts": [part]}});
    object("example.com/v1", "Widget", fields)
}

#[test]
fn without_a_crd_list_keys_come_from_the_dump_and_extra_fields_are_unknown() {
    let desired = widget_with(json!({"id": 1}));
    let live = widget_with(json!({"id": 1, "size": "default"}));
    let keyed = json!({"f:spec": {"f:parts": {r#"k:{"id":1}"#: {".": {}, "f:id": {}}}}});
    let with_keys = managed(live.clone(), vec![applied_by("helm", keyed)]);
    assert_states(desired.clone(), &[with_keys], IN_SYNC);
    assert_states(desired, &[live], UNKNOWN);
}

#[test]
fn a_namespace_is_assumed_only_if_the_dump_has_just_one() {
    let desired = [config_map(json!({"metadata": {"namespace": null}}))];
    let live = [
        config_map(json!({"metadata": {"namespace": "shop"}})),
        config_map(json!({"metadata": {"namespace": "staging"}})),
    ];
    diff(&desired, &live[..1], &[]).exits(0);
    diff(&desired, &live, &[]).refuses_with("namespace-ambiguous", &["-n"]);
    assert_eq!(
        entries(&desired, &live, &["-n", "test"])[0]["state"],
        "missing"
    );

    let stranger = [secret(json!({"metadata": {"namespace": "kube-system"}}))];
    diff(&desired, &stranger, &[]).reports("namespace-assumed", &["`kube-system`"]);
}

#[test]
fn a_misspelt_manager_is_pointed_out() {
    example(&["--field-manager", "hlem"]).reports("unknown-field-manager", &["`helm`"]);
}

#[test]
fn switching_between_exclusive_fields_clears_the_old_one() {
    let live = deployment(json!({
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}},
        "template": {"spec": {"volumes": [{"name": "v", "emptyDir": {}}]}},
    }));
    let volumes = json!([{"name": "v", "nfs": {"server": "a", "path": "/"}}]);
    let desired = deployment(json!({
        "strategy": {"type": "Recreate"},
        "template": {"spec": {"volumes": volumes}},
    }));
    let found = entries(&[desired], &[live], &[]);
    let spec = &found[0]["patch"]["spec"];
    assert_eq!(spec["strategy"].get("rollingUpdate"), Some(&Value::Null));
    assert_eq!(spec["template"]["spec"]["volumes"], volumes);
}

#[test]
fn a_cluster_ip_that_the_server_would_bring_back_is_still_drift() {
    let service = |spec| object("v1", "Service", json!({"spec": spec}));
    let desired = service(json!({}));
    let headless = [service(
        json!({"clusterIP": "None", "clusterIPs": ["None"]}),
    )];
    assert_states(desired.clone(), &headless, LEFT_BY_APPLY);
    assert_eq!(entries(&[desired], &headless, &[])[0]["replace"], true);
}

#[test]
fn an_account_that_the_server_would_bring_back_is_still_drift() {
    let running = |pod| deployment(json!({"template": {"spec": pod}}));
    let desired = running(json!({"hostname": "a"}));
    let pod = json!({"hostname": "a", "serviceAccountName": "admin", "serviceAccount": "admin"});
    let pod_fields = json!({"f:hostname": {}, "f:serviceAccountName": {}});
    let owned = json!({"f:spec": {"f:template": {"f:spec": pod_fields}}});
    let live = managed(running(pod), vec![applied_by("helm", owned)]);
    assert_states(desired, &[live], LEFT_BY_APPLY);
}

#[test]
fn an_unrecognised_deployer_is_named() {
    let config = config_map(json!({"data": {"a": "b"}}));
    let live = managed(config.clone(), vec![applied_by("ci", json!({}))]);
    diff(&[config], &[live], &[]).stdout_has(&["which manager deploys them (ci)"]);
}

#[test]
fn an_object_that_has_only_a_name_draws_no_advice_on_managers() {
    let account = [object("v1", "ServiceAccount", json!({}))];
    let run = diff(&account, &account, &[]).exits(0);
    assert_eq!(run.stdout, "No drift: 1 in sync\n");
    let config = [config_map(json!({"data": {"a": "b"}}))];
    diff(&config, &config, &[]).stdout_has(&["--show-managed-fields"]);
}
