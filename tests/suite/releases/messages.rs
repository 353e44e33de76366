//! What is said of another release, and the releases that no server confirms.

use serde_json::{Value, json};

use crate::support::report::{assert_none, assert_only, problems, summaries};
use crate::support::{Scratch, dryrig};

const SCALES_TO_ZERO: &str = "
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: worker}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 0
  maxReplicas: 4
  metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: 5}}}]
";

fn at(release: &str, manifest: impl ToString) -> Vec<Value> {
    problems(
        &["--kube-version", release, "--allow", "missing-reference"],
        &manifest.to_string(),
    )
}

fn service(spec: Value) -> Value {
    let mut service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": "shop"}, "spec": spec});
    service["spec"]["ports"] = json!([{"port": 80}]);
    service
}

#[test]
fn a_field_names_the_release_that_has_it() {
    let close = service(json!({"trafficDistribution": "PreferClose"}));
    let path = "spec.trafficDistribution";
    assert_only(
        &at("1.27", &close),
        &format!("error unknown-field at {path}"),
        &["1.27", "new in 1.30", "by default from 1.31"],
    );
    assert_only(
        &at("1.30", &close),
        &format!("warning dropped-field at {path}"),
        &["1.31", "ServiceTrafficDistribution=true"],
    );
    assert_none(&at("1.31", &close));
    let by_topology = service(json!({"topologyKeys": ["*"]}));
    assert_only(
        &at("1.34", by_topology),
        "error unknown-field at spec.topologyKeys",
        &["last release that has it is 1.21"],
    );
}

#[test]
fn a_typo_is_an_error_in_every_known_release_and_a_warning_beyond() {
    let typo = service(json!({"selectr": {"app": "web"}}));
    for minor in 21..=37 {
        assert_only(
            &at(&format!("1.{minor}"), &typo),
            "error unknown-field at spec.selectr",
            &["selector"],
        );
    }
    assert_only(
        &at("1.38", &typo),
        "warning unknown-field at spec.selectr",
        &["may be new in 1.38"],
    );
}

#[test]
fn gates_come_from_the_flag_then_the_variable_then_the_settings() {
    let scratch = Scratch::new();
    scratch.write("hpa.yaml", SCALES_TO_ZERO);
    scratch
        .dryrig("validate hpa.yaml", "")
        .exits(1)
        .stdout_has(&["HPAScaleToZero=true", "1.37"]);
    scratch
        .dryrig("validate hpa.yaml --kube-version 1.37", "")
        .exits(0);
    scratch
        .dryrig(
            "validate hpa.yaml --kube-version 1.37 --feature-gates HPAScaleToZero=false",
            "",
        )
        .exits(1);
    scratch.write(".dryrig.yaml", "featureGates: {HPAScaleToZero: true}");
    scratch.dryrig("validate hpa.yaml", "").exits(0);
    scratch
        .dryrig("validate hpa.yaml --feature-gates ImageVolume=true", "")
        .exits(0);
    let off = [("DRYRIG_FEATURE_GATES", "HPAScaleToZero=false")];
    scratch
        .dryrig_with_variables("validate hpa.yaml", &off, "")
        .exits(1);
    scratch
        .dryrig_with_variables(
            "validate hpa.yaml --feature-gates HPAScaleToZero=true",
            &off,
            "",
        )
        .exits(0);
}

#[test]
fn a_gate_that_changes_nothing_is_named() {
    let with = |gates: &str| {
        dryrig(
            &["validate", "--feature-gates", gates],
            service(json!({})).to_string(),
        )
    };
    with("HPAScaleToZer0=true")
        .exits(0)
        .stderr_has(&["idle-feature-gate", "HPAScaleToZero"]);
    with("SidecarContainers=false")
        .exits(0)
        .stderr_has(&["1.34 cannot switch the feature gate SidecarContainers off"]);
    with("HPAScaleToZero").refuses(&["HPAScaleToZero=true"]);
}

#[test]
fn loose_addresses_are_refused_from_1_36() {
    let loose =
        service(json!({"type": "LoadBalancer", "loadBalancerSourceRanges": ["192.0.2.7/24"]}));
    assert_eq!(
        summaries(&at("1.35", &loose)),
        ["warning server-warning at spec.loadBalancerSourceRanges[0]"]
    );
    assert_only(
        &at("1.36", &loose),
        "error wrong-format at spec.loadBalancerSourceRanges[0]",
        &["192.0.2.0/24"],
    );
}

#[test]
fn a_suspended_jobs_resources_may_change_from_1_36() {
    let job = |cpu: &str, is_suspended: bool| {
        let container =
            json!({"name": "task", "image": "task:1", "resources": {"requests": {"cpu": cpu}}});
        let template = json!({"spec": {"restartPolicy": "Never", "containers": [container]}});
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "task", "namespace": "shop"}, "spec": {"suspend": is_suspended, "template": template}})
    };
    let scratch = Scratch::new();
    let update = |release: &str, is_suspended: bool| {
        let live = scratch.write("live.json", job("1", is_suspended).to_string());
        problems(
            &["--kube-version", release, "--live", &live],
            &job("2", is_suspended).to_string(),
        )
        .len()
    };
    assert_eq!(
        [
            update("1.35", true),
            update("1.36", true),
            update("1.36", false)
        ],
        [1, 0, 1]
    );
}

#[test]
fn each_api_lasts_as_long_as_upstream_says() {
    let is_refused = |api_version: &str, kind: &str, release: &str| {
        let found = at(
            release,
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}}),
        );
        found
            .iter()
            .any(|problem| problem["path"] == "apiVersion" && problem["severity"] == "error")
    };
    for (api_version, kind, has_it, lacks_it) in [
        ("networking.k8s.io/v1alpha1", "ServiceCIDR", "1.32", "1.33"),
        ("networking.k8s.io/v1alpha1", "IPAddress", "1.32", "1.33"),
        (
            "storage.k8s.io/v1alpha1",
            "VolumeAttributesClass",
            "1.34",
            "1.35",
        ),
        ("networking.k8s.io/v1beta1", "ServiceCIDR", "1.36", "1.37"),
        ("networking.k8s.io/v1beta1", "IPAddress", "1.36", "1.37"),
        (
            "storage.k8s.io/v1beta1",
            "VolumeAttributesClass",
            "1.36",
            "1.37",
        ),
        (
            "rbac.authorization.k8s.io/v1alpha1",
            "ClusterRole",
            "1.22",
            "1.23",
        ),
        (
            "scheduling.k8s.io/v1alpha1",
            "PriorityClass",
            "1.22",
            "1.23",
        ),
        (
            "admissionregistration.k8s.io/v1",
            "MutatingAdmissionPolicy",
            "1.36",
            "1.35",
        ),
    ] {
        assert!(
            !is_refused(api_version, kind, has_it) && is_refused(api_version, kind, lacks_it),
            "{api_version} {kind}"
        );
    }
}

#[test]
fn a_kind_that_is_newer_than_the_rules_is_not_called_checked_in_full() {
    let policy = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingAdmissionPolicy",
        "metadata": {"name": "inject"},
    });
    let validate = |manifest: Value| {
        Scratch::new().dryrig("validate --kube-version 1.36", &manifest.to_string())
    };
    validate(policy)
        .exits(0)
        .stdout_has(&["[unchecked-new-kind]", "None was checked in full."]);
    validate(service(json!({})))
        .exits(0)
        .stdout_has(&["It was checked in full."]);
}

#[test]
fn the_fields_of_a_beta_api_are_checked() {
    let backend = json!({"serviceName": "web", "servicePrt": 80});
    let ingress = json!({"apiVersion": "extensions/v1beta1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"backend": backend}});
    assert!(
        summaries(&at("1.21", ingress))
            .contains(&"error unknown-field at spec.backend.servicePrt".to_owned())
    );
}

#[test]
fn a_dropped_field_is_no_drift_unless_the_cluster_shows_that_it_has_the_feature() {
    let scratch = Scratch::new();
    let diff = |live: Value| {
        scratch.write("live.json", service(live).to_string());
        scratch.dryrig(
            "diff --live live.json --kube-version 1.30",
            &service(json!({"trafficDistribution": "PreferClose"})).to_string(),
        )
    };
    diff(json!({}))
        .exits(0)
        .stderr_has(&["dropped-field", "spec.trafficDistribution"]);
    assert_eq!(
        diff(json!({"trafficDistribution": "PreferSameZone"}))
            .exits(1)
            .stderr,
        ""
    );
}
