//! Order, protection, impact, the digest and the written folder.

use std::fs;

use serde_json::{Value, json};

use super::{object, plan, report};
use crate::support::{Scratch, dryrig, repository};

fn outline(report: &Value) -> Vec<String> {
    let line = |step: &Value| {
        ["action", "kind", "name"]
            .map(|key| step[key].as_str().unwrap())
            .join(" ")
    };
    report["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

fn example(name: &str) -> String {
    fs::read_to_string(repository(&format!("fixtures/plan/{name}.yaml"))).unwrap()
}

#[test]
fn writes_come_in_install_order_and_deletes_last() {
    let steps = outline(&report(
        &example("after"),
        &example("before"),
        &["--prune", "-l", "app=shop"],
    ));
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
    let marked = object(
        "v1",
        "ConfigMap",
        "name: a, labels: {app: shop}, annotations: {helm.sh/resource-policy: Keep}",
        "",
    ) + &object(
        "v1",
        "ConfigMap",
        "name: b, labels: {app: shop, juju-resource-lifecycle: model}",
        "",
    );
    let live = marked + "---\n" + &example("before");
    let teardown = report("", &live, &["--prune", "-l", "app=shop"]);
    let kinds: Vec<&Value> = teardown["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| &step["kind"])
        .collect();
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
    assert_eq!(teardown["remarks"].as_array().unwrap().len(), 2);
    plan("", &live, &["-l", "app=shop"]).refuses(&["--prune plans a teardown"]);
    plan("", &live, &["--prune"]).refuses(&["--previous or --selector"]);
}

#[test]
fn losing_data_takes_a_flag_and_never_takes_a_kept_object_along() {
    let claim = |mode: &str| {
        object(
            "v1",
            "PersistentVolumeClaim",
            "name: data",
            &format!("spec: {{accessModes: [{mode}], resources: {{requests: {{storage: 1Gi}}}}}}"),
        )
    };
    let (desired, live) = (claim("ReadWriteMany"), claim("ReadWriteOnce"));
    assert!(
        plan(&desired, &live, &[])
            .exits(1)
            .stdout
            .contains("pass --allow-data-loss")
    );
    assert!(
        plan(&desired, &live, &["--allow-data-loss"])
            .exits(0)
            .stdout
            .contains("1. replace PersistentVolumeClaim shop/data")
    );

    let live = object("v1", "Namespace", "name: shop, labels: {app: shop}", "") + &desired;
    let run = plan(
        &desired,
        &live,
        &["--prune", "-l", "app=shop", "--allow-data-loss"],
    )
    .exits(1);
    assert!(
        run.stdout
            .contains("would also delete PersistentVolumeClaim shop/data")
    );
}

#[test]
fn a_write_that_the_server_would_refuse_is_blocked() {
    let desired = object(
        "v1",
        "Service",
        "name: web",
        "spec: {ports: [{port: 99999}]}",
    );
    assert!(
        plan(&desired, "# nothing", &[])
            .exits(1)
            .stdout
            .contains("blocked: the server would refuse it: spec.ports[0].port")
    );
}

#[test]
fn impact_names_who_restarts_and_who_keeps_old_values() {
    let policy = object(
        "pgroles.io/v1alpha1",
        "PostgresPolicy",
        "name: db, namespace: shop",
        "spec: {connection: {secretRef: {name: login}}}",
    );
    let (live, desired) = (
        example("before") + &policy,
        example("before").replace("first-password", "new"),
    );
    let impact = report(&desired, &live, &[])["steps"][0]["impact"].take();
    let user = |effect, kind, name| json!({"effect": effect, "kind": kind, "namespace": "shop", "name": name});
    assert_eq!(
        impact,
        json!([
            user("stale-environment", "Deployment", "web"),
            user("reconciles", "PostgresPolicy", "db")
        ])
    );

    let steps = report(
        &desired.replace("Seconds: 90", "Seconds: 60"),
        &example("before"),
        &[],
    )["steps"]
        .take();
    assert_eq!(
        (&steps[0]["impact"], &steps[1]["impact"]),
        (&json!([]), &json!([user("restarts", "Deployment", "web")]))
    );
}

#[test]
fn the_digest_follows_effects_and_not_noise() {
    let secret = |metadata: &str, value: &str| {
        object(
            "v1",
            "Secret",
            &format!("name: a, uid: u1, {metadata}"),
            &format!("stringData: {{key: {value}}}"),
        )
    };
    let (desired, live) = (
        secret("", "new") + &object("v1", "ConfigMap", "name: b", "data: {k: v}"),
        secret("resourceVersion: '1'", "old"),
    );
    // Stored approvals depend on this value: it changes only with the digest's tag.
    let digest = "sha256:3765731f106622f117f866a4c6a311bdfe64710d9bc92b1b78ff6ba33909ff44";
    assert_eq!(report(&desired, &live, &[])["digest"], digest);
    plan(
        &desired,
        &secret(
            "resourceVersion: '9', annotations: {other.tool/seen: now}",
            "old",
        ),
        &["--approved", digest],
    )
    .exits(0);
    for (desired, live) in [
        (desired.replace("new", "newer"), live.clone()),
        (desired.clone(), live.replace("u1", "u2")),
    ] {
        let run = plan(&desired, &live, &["--approved", digest]).exits(1);
        assert!(run.stdout.contains("approval is stale") && !run.stdout.contains("bmV3"));
    }
    plan(&desired, &live, &["--approved", "sha256:abc"]).refuses(&["64 hex digits"]);
}

#[cfg(unix)]
#[test]
fn the_folder_is_private_and_never_replaces_an_earlier_plan() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    let folder = scratch.path("change");
    let args = [
        "plan",
        "fixtures/diff/desired.yaml",
        "--live",
        "fixtures/diff/live.yaml",
        "--out-dir",
        &folder,
    ];
    let stale = format!("sha256:{}", "0".repeat(64));
    dryrig(&[&args[..], &["--approved", &stale]].concat(), "").exits(1);
    assert!(!fs::exists(&folder).unwrap());

    dryrig(&args, "").exits(0);
    let mode = |name: &str| {
        fs::metadata(scratch.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    let step = fs::read_dir(scratch.path("change/steps"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .file_name();
    assert_eq!(
        [
            mode("change"),
            mode("change/apply.sh"),
            mode(&format!("change/steps/{}/patch.json", step.display()))
        ],
        [0o700, 0o700, 0o600]
    );
    dryrig(&args, "").refuses(&["is not empty"]);
}

#[test]
fn quieter_ways_to_lose_data_take_the_flag_too() {
    let set = |replicas: u8| {
        let spec = format!(
            "spec: {{replicas: {replicas}, persistentVolumeClaimRetentionPolicy: {{whenScaled: Delete}}}}"
        );
        object("apps/v1", "StatefulSet", "name: db", &spec)
    };
    let secret = |data: &str| object("v1", "Secret", "name: a", data);
    for (desired, live, phrase) in [
        (set(1), set(3), "deletes claims"),
        (
            secret("stringData: {a: a}"),
            secret("data: {a: YQ==, b: Yg==}"),
            "may be a controller's",
        ),
    ] {
        assert!(plan(&desired, &live, &[]).exits(1).stdout.contains(phrase));
        plan(&desired, &live, &["--allow-data-loss"]).exits(0);
    }
    plan(&set(3), &set(1), &[]).exits(0);
}

#[test]
fn a_patch_is_checked_as_the_object_will_be() {
    let deployment = |strategy: &str| {
        example("before").replace("  replicas: 2\n", &format!("  strategy: {strategy}\n"))
    };
    let (desired, live) = (
        deployment("{type: Recreate}"),
        deployment("{rollingUpdate: {maxSurge: 1}}"),
    );
    assert!(
        plan(&desired, &live, &["--mode", "apply"])
            .exits(1)
            .stdout
            .contains("would refuse it: spec.strategy.rollingUpdate")
    );
    plan(&desired, &live, &[]).exits(0);
}

#[test]
fn a_replacement_keeps_its_scale_and_its_release() {
    let deployment = |metadata: &str, replicas: &str, app: &str| {
        let pod = format!(
            "metadata: {{labels: {{app: {app}}}}}, spec: {{containers: [{{name: a, image: a}}]}}"
        );
        object(
            "apps/v1",
            "Deployment",
            &format!("name: web, {metadata}"),
            &format!(
                "spec: {{{replicas} selector: {{matchLabels: {{app: {app}}}}}, template: {{{pod}}}}}"
            ),
        )
    };
    let live = deployment(
        "uid: u, resourceVersion: '1', annotations: {meta.helm.sh/release-name: shop, other.tool/seen: now}",
        "replicas: 7,",
        "old",
    );
    let (desired, scratch) = (
        deployment("", "", "new") + &object("v1", "ConfigMap", "name: a", ""),
        Scratch::new(),
    );
    let text = plan(&desired, &live, &["--out-dir", &scratch.path("plan")])
        .exits(0)
        .stdout;
    assert!(
        text.contains(r#"live values: metadata.annotations["other.tool/seen"]"#)
            && text.contains("release `shop` will not own it"),
        "{text}"
    );
    let step = fs::read_dir(scratch.path("plan/steps"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .max()
        .unwrap();
    let created: Value =
        serde_json::from_slice(&fs::read(step.join("object.json")).unwrap()).unwrap();
    assert_eq!(
        (
            &created["spec"]["replicas"],
            &created["metadata"]["annotations"]
        ),
        (&json!(7), &json!({"meta.helm.sh/release-name": "shop"}))
    );
}

#[test]
fn pruning_spares_other_installations_and_the_owners_of_what_stays() {
    let role = |name: &str| {
        let metadata =
            format!("name: '{name}', labels: {{app: shop, app.kubernetes.io/managed-by: dryrig}}");
        object("rbac.authorization.k8s.io/v1", "ClusterRole", &metadata, "")
    };
    let prune = ["--prune", "-l", "app=shop"];
    assert_eq!(
        outline(&report("", &(role("prod:web") + &role("shop:web")), &prune)),
        ["delete ClusterRole shop:web"]
    );

    let child = object(
        "v1",
        "Secret",
        "name: child, ownerReferences: [{uid: u1}]",
        "",
    );
    let live = object(
        "v1",
        "ConfigMap",
        "name: owner, uid: u1, labels: {app: shop}",
        "",
    ) + &child;
    assert!(
        plan(&child, &live, &prune)
            .exits(1)
            .stdout
            .contains("would also delete Secret shop/child")
    );
}

#[test]
fn an_object_exempt_from_drift_is_still_created() {
    let exempt = object(
        "v1",
        "ConfigMap",
        "name: a, labels: {helm.toolkit.fluxcd.io/driftDetection: disabled}",
        "",
    );
    assert_eq!(
        outline(&report(&exempt, "# nothing", &[])),
        ["create ConfigMap a"]
    );
}
