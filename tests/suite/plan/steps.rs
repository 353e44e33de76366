//! Order, protection, impact, the digest and the written folder.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::helpers::{config_map, object, plan, report};
use crate::support::{Scratch, dryrig, fixture, items_of, words};

const PRUNE: [&str; 3] = ["--prune", "-l", "app=shop"];
const EMPTY_CLUSTER: &str = "# nothing";

/// Each step as `ACTION KIND NAME`.
fn outline(report: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for step in items_of(&report["steps"]) {
        let parts = ["action", "kind", "name"].map(|key| step[key].as_str().unwrap());
        lines.push(parts.join(" "));
    }
    lines
}

fn before() -> String {
    fixture("plan/before.yaml")
}

/// The folder of each step in a written plan, in order.
fn step_folders(plan_folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(format!("{plan_folder}/steps")).unwrap();
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    folders
}

#[test]
fn writes_come_in_install_order_and_deletes_last() {
    let steps = outline(&report(&fixture("plan/after.yaml"), &before(), &PRUNE));
    let expected = [
        "create CustomResourceDefinition backups.example.com",
        "create Role it's $(touch pwned)",
        "patch Secret login",
        "patch ConfigMap settings",
        "patch Service web",
        "patch Deployment web",
        "replace Job migrate",
        "create Backup nightly",
        "delete ConfigMap legacy",
    ];
    assert_eq!(steps, expected);
}

#[test]
fn a_teardown_runs_backwards_and_spares_what_is_marked() {
    let kept_by_helm =
        config_map("name: a, labels: {app: shop}, annotations: {helm.sh/resource-policy: Keep}");
    let kept_by_juju = config_map("name: b, labels: {app: shop, juju-resource-lifecycle: model}");
    let live = format!("{kept_by_helm}{kept_by_juju}---\n{}", before());
    let teardown = report("", &live, &PRUNE);
    let steps = items_of(&teardown["steps"]);
    let kinds: Vec<&Value> = steps.iter().map(|step| &step["kind"]).collect();
    assert_eq!(
        kinds,
        [
            "Job",
            "Deployment",
            "Service",
            "ConfigMap",
            "ConfigMap",
            "Secret"
        ]
    );
    assert_eq!(items_of(&teardown["remarks"]).len(), 2);
}

#[test]
fn a_teardown_takes_both_the_flag_and_a_way_to_find_the_objects() {
    plan("", &before(), &["-l", "app=shop"]).refuses_with("no-objects", &["--prune"]);
    plan("", &before(), &["--prune"]).refuses_with("invalid-option", &["--previous", "--selector"]);
}

fn claim(access_mode: &str) -> String {
    let spec = format!(
        "spec: {{accessModes: [{access_mode}], resources: {{requests: {{storage: 1Gi}}}}}}"
    );
    object("v1", "PersistentVolumeClaim", "name: data", &spec)
}

#[test]
fn losing_data_takes_a_flag() {
    let desired = claim("ReadWriteMany");
    let live = claim("ReadWriteOnce");
    plan(&desired, &live, &[])
        .exits(1)
        .stdout_has(&["--allow-data-loss"]);
    plan(&desired, &live, &["--allow-data-loss"])
        .exits(0)
        .stdout_has(&["1. replace PersistentVolumeClaim shop/data"]);
}

#[test]
fn losing_data_never_takes_a_kept_object_along() {
    let desired = claim("ReadWriteMany");
    let live = object("v1", "Namespace", "name: shop, labels: {app: shop}", "") + &desired;
    plan(
        &desired,
        &live,
        &words("--prune -l app=shop --allow-data-loss"),
    )
    .exits(1)
    .stdout_has(&["would also delete PersistentVolumeClaim shop/data"]);
}

#[test]
fn a_write_that_the_server_would_refuse_is_blocked() {
    let spec = "spec: {ports: [{port: 99999}]}";
    let desired = object("v1", "Service", "name: web", spec);
    plan(&desired, EMPTY_CLUSTER, &[]).exits(1).stdout_has(&[
        "blocked:",
        "spec.ports[0].port",
        "[out-of-range]",
    ]);
}

fn impact(effect: &str, kind: &str, name: &str) -> Value {
    json!({"effect": effect, "kind": kind, "namespace": "shop", "name": name})
}

#[test]
fn impact_names_who_restarts_and_who_keeps_old_values() {
    let spec = "spec: {connection: {secretRef: {name: login}}}";
    let policy = object(
        "pgroles.io/v1alpha1",
        "PostgresPolicy",
        "name: db, namespace: shop",
        spec,
    );
    let new_password = before().replace("first-password", "new");
    let steps = report(&new_password, &(before() + &policy), &[])["steps"].take();
    let expected = [
        impact("stale-environment", "Deployment", "web"),
        impact("reconciles", "PostgresPolicy", "db"),
    ];
    assert_eq!(items_of(&steps[0]["impact"]), expected);

    // Pods that restart anyway pick up the new password.
    let new_pods_too = new_password.replace("Seconds: 90", "Seconds: 60");
    let steps = report(&new_pods_too, &before(), &[])["steps"].take();
    assert_eq!(steps[0]["impact"], json!([]));
    assert_eq!(
        steps[1]["impact"],
        json!([impact("restarts", "Deployment", "web")])
    );
}

fn secret_holding(value: &str, further_metadata: &str) -> String {
    let metadata = format!("name: a, uid: u1, {further_metadata}");
    let data = format!("stringData: {{key: {value}}}");
    object("v1", "Secret", &metadata, &data)
}

#[test]
fn the_digest_follows_effects_and_not_noise() {
    let desired = secret_holding("new", "") + &object("v1", "ConfigMap", "name: b", "data: {k: v}");
    let live = secret_holding("old", "resourceVersion: '1'");
    // Stored approvals depend on this value: it changes only with the digest's tag.
    let digest = "sha256:3765731f106622f117f866a4c6a311bdfe64710d9bc92b1b78ff6ba33909ff44";
    assert_eq!(report(&desired, &live, &[])["digest"], digest);

    let approved = ["--approved", digest];
    let noisy = secret_holding(
        "old",
        "resourceVersion: '9', annotations: {other.tool/seen: now}",
    );
    plan(&desired, &noisy, &approved).exits(0);

    let other_value = plan(&desired.replace("new", "newer"), &live, &approved);
    let other_object = plan(&desired, &live.replace("u1", "u2"), &approved);
    for run in [other_value, other_object] {
        let run = run.exits(1).stdout_has(&["approval is stale"]);
        assert!(!run.stdout.contains("bmV3"), "{}", run.stdout);
    }
    plan(&desired, &live, &["--approved", "sha256:abc"]).refuses(&["--approved", "sha256:abc"]);
}

#[cfg(unix)]
fn mode_of(path: impl AsRef<std::path::Path>) -> u32 {
    use std::os::unix::fs::PermissionsExt;

    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[cfg(unix)]
#[test]
fn the_folder_is_private_and_never_replaces_an_earlier_plan() {
    let scratch = Scratch::new();
    let folder = scratch.path("change");
    let mut args = words("plan fixtures/diff/desired.yaml --live fixtures/diff/live.yaml");
    args.extend(["--out-dir", &folder]);
    let stale = format!("sha256:{}", "0".repeat(64));
    dryrig(&[&args[..], &["--approved", &stale]].concat(), "")
        .exits(1)
        .reports("plan-not-written", &[]);
    assert!(!fs::exists(&folder).unwrap());

    dryrig(&args, "").exits(0);
    assert_eq!(mode_of(&folder), 0o700);
    assert_eq!(mode_of(scratch.path("change/apply.sh")), 0o700);
    assert_eq!(mode_of(step_folders(&folder)[0].join("patch.json")), 0o600);
    dryrig(&args, "").refuses_with("file-in-the-way", &[&folder]);
}

#[track_caller]
fn assert_needs_the_flag(desired: &str, live: &str, reason: &str) {
    plan(desired, live, &[]).exits(1).stdout_has(&[reason]);
    plan(desired, live, &["--allow-data-loss"]).exits(0);
}

fn set_that_deletes_claims(replicas: u8) -> String {
    let retention = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}";
    let spec = format!("spec: {{replicas: {replicas}, {retention}}}");
    object("apps/v1", "StatefulSet", "name: db", &spec)
}

#[test]
fn quieter_ways_to_lose_data_take_the_flag_too() {
    let small = set_that_deletes_claims(1);
    let large = set_that_deletes_claims(3);
    assert_needs_the_flag(&small, &large, "deletes claims");
    plan(&large, &small, &[]).exits(0);

    let one_key = object("v1", "Secret", "name: a", "stringData: {a: a}");
    let two_keys = object("v1", "Secret", "name: a", "data: {a: YQ==, b: Yg==}");
    assert_needs_the_flag(&one_key, &two_keys, "may be a controller's");
}

fn with_strategy(strategy: &str) -> String {
    before().replace("  replicas: 2\n", &format!("  strategy: {strategy}\n"))
}

#[test]
fn a_patch_is_checked_as_the_object_will_be() {
    let desired = with_strategy("{type: Recreate}");
    let live = with_strategy("{rollingUpdate: {maxSurge: 1}}");
    plan(&desired, &live, &["--mode", "apply"])
        .exits(1)
        .stdout_has(&["spec.strategy.rollingUpdate", "[forbidden-field]"]);
    plan(&desired, &live, &[]).exits(0);
}

/// The fields of a Deployment's spec that select and make pods with this `app` label.
fn pods_of(app: &str) -> String {
    let labels = format!("{{app: {app}}}");
    let pod =
        format!("metadata: {{labels: {labels}}}, spec: {{containers: [{{name: a, image: a}}]}}");
    format!("selector: {{matchLabels: {labels}}}, template: {{{pod}}}")
}

#[test]
fn a_replacement_keeps_its_scale_and_its_release() {
    let annotations = "{meta.helm.sh/release-name: shop, other.tool/seen: now}";
    let metadata = format!("name: web, uid: u, resourceVersion: '1', annotations: {annotations}");
    let old_spec = format!("spec: {{replicas: 7, {}}}", pods_of("old"));
    let live = object("apps/v1", "Deployment", &metadata, &old_spec);
    let new_spec = format!("spec: {{{}}}", pods_of("new"));
    let desired = object("apps/v1", "Deployment", "name: web", &new_spec) + &config_map("name: a");

    let scratch = Scratch::new();
    let folder = scratch.path("plan");
    plan(&desired, &live, &["--out-dir", &folder])
        .exits(0)
        .stdout_has(&[
            r#"live values: metadata.annotations["other.tool/seen"]"#,
            "release `shop` will not own it",
        ]);
    let replacement = step_folders(&folder).pop().unwrap();
    let written = fs::read(replacement.join("object.json")).unwrap();
    let created: Value = serde_json::from_slice(&written).unwrap();
    assert_eq!(created["spec"]["replicas"], 7);
    assert_eq!(
        created["metadata"]["annotations"],
        json!({"meta.helm.sh/release-name": "shop"})
    );
}

fn cluster_role(name: &str) -> String {
    let labels = "{app: shop, app.kubernetes.io/managed-by: dryrig}";
    let metadata = format!("name: '{name}', labels: {labels}");
    object("rbac.authorization.k8s.io/v1", "ClusterRole", &metadata, "")
}

#[test]
fn pruning_spares_other_installations() {
    let live = cluster_role("prod:web") + &cluster_role("shop:web");
    let steps = outline(&report("", &live, &PRUNE));
    assert_eq!(steps, ["delete ClusterRole shop:web"]);
}

#[test]
fn pruning_spares_the_owners_of_what_stays() {
    let metadata = "name: child, ownerReferences: [{uid: u1}]";
    let child = object("v1", "Secret", metadata, "");
    let live = config_map("name: owner, uid: u1, labels: {app: shop}") + &child;
    plan(&child, &live, &PRUNE)
        .exits(1)
        .stdout_has(&["would also delete Secret shop/child"]);
}

#[test]
fn an_object_exempt_from_drift_is_still_created() {
    let exempt = config_map("name: a, labels: {helm.toolkit.fluxcd.io/driftDetection: disabled}");
    let steps = outline(&report(&exempt, EMPTY_CLUSTER, &[]));
    assert_eq!(steps, ["create ConfigMap a"]);
}
