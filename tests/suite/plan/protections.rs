//! Objects that a plan must not delete or update, and steps that it cannot undo.

use serde_json::{Value, json};

use super::{object, plan, report};
use crate::support::cluster::Cluster;
use crate::support::{Scratch, dryrig};

const PRUNE: [&str; 3] = ["--prune", "-l", "app=shop"];

fn config_map(annotation: &str, value: &str) -> String {
    let metadata =
        format!("name: a, namespace: shop, labels: {{app: shop}}, annotations: {{{annotation}}}");
    object(
        "v1",
        "ConfigMap",
        &metadata,
        &format!("data: {{key: {value}}}"),
    )
}

fn actions(report: &Value) -> Vec<&str> {
    let steps = report["steps"].as_array().unwrap();
    steps
        .iter()
        .map(|step| step["action"].as_str().unwrap())
        .collect()
}

#[test]
fn what_flux_or_argo_cd_would_not_prune_is_kept_with_a_remark() {
    for marker in [
        "kustomize.toolkit.fluxcd.io/prune: Disabled",
        "kustomize.toolkit.fluxcd.io/reconcile: DISABLED",
        "kustomize.toolkit.fluxcd.io/ssa: ignore",
        "argocd.argoproj.io/sync-options: Prune=confirm",
        "argocd.argoproj.io/sync-options: 'Validate=false, Delete=confirm'",
    ] {
        let teardown = report("", &config_map(marker, "old"), &PRUNE);
        assert!(actions(&teardown).is_empty(), "{marker}");
        assert_eq!(teardown["remarks"][0]["name"], "a", "{marker}");
    }
    for marker in [
        "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent",
        "argocd.argoproj.io/sync-options: Prune=true",
    ] {
        assert_eq!(
            actions(&report("", &config_map(marker, "old"), &PRUNE)),
            ["delete"],
            "{marker}"
        );
    }
}

#[test]
fn what_flux_would_not_update_has_no_step_in_either_mode() {
    let if_not_present = "kustomize.toolkit.fluxcd.io/ssa: ifnotpresent";
    let disabled = "kustomize.toolkit.fluxcd.io/reconcile: Disabled";
    let ignored = "kustomize.toolkit.fluxcd.io/ssa: Ignore";
    for mode in ["drift", "apply"] {
        for (in_manifest, in_cluster) in [
            (if_not_present, ""),
            (disabled, ""),
            ("", disabled),
            (ignored, ""),
            ("", ignored),
        ] {
            let plan = report(
                &config_map(in_manifest, "new"),
                &config_map(in_cluster, "old"),
                &["--mode", mode],
            );
            assert!(
                actions(&plan).is_empty(),
                "{mode}: {in_manifest} / {in_cluster}"
            );
            assert_eq!(plan["remarks"].as_array().unwrap().len(), 1);
        }
    }
    // Taking `IfNotPresent` out of the manifest is how one lets Flux update the object again.
    assert_eq!(
        actions(&report(
            &config_map("", "new"),
            &config_map(if_not_present, "old"),
            &[]
        )),
        ["patch"]
    );
    assert_eq!(
        actions(&report(
            &config_map(if_not_present, "new"),
            "# nothing",
            &[]
        )),
        ["create"]
    );
}

#[test]
fn drift_detection_is_also_switched_off_on_the_live_object() {
    let live = config_map("helm.toolkit.fluxcd.io/driftDetection: Disabled", "old");
    assert!(actions(&report(&config_map("", "new"), &live, &[])).is_empty());
}

#[test]
fn crd_install_is_no_hook() {
    assert_eq!(
        actions(&report(
            &config_map("helm.sh/hook: crd-install", "new"),
            "# nothing",
            &[]
        )),
        ["create"]
    );
    assert!(
        actions(&report(
            &config_map("helm.sh/hook: pre-install", "new"),
            "# nothing",
            &[]
        ))
        .is_empty()
    );
}

#[test]
fn a_namespace_is_not_deleted_with_someone_elses_protected_object_in_it() {
    let namespace = object("v1", "Namespace", "name: shop, labels: {app: shop}", "");
    let theirs = object(
        "v1",
        "Secret",
        "name: a, namespace: shop, annotations: {helm.sh/resource-policy: keep}",
        "",
    );
    let flags = [&PRUNE[..], &["--allow-data-loss"]].concat();
    plan("", &namespace, &flags).exits(0);
    plan("", &(namespace + &theirs), &flags).exits(1);
}

#[test]
fn a_replace_that_drops_someone_elses_key_takes_the_flag() {
    let desired = object(
        "v1",
        "Secret",
        "name: a",
        "type: example.com/new, data: {ours: YQ==}",
    );
    let live = object(
        "v1",
        "Secret",
        "name: a",
        "type: Opaque, data: {ours: YQ==, theirs: Yg==}",
    );
    assert!(
        plan(&desired, &live, &[])
            .exits(1)
            .stdout
            .contains("data.theirs")
    );
    plan(&desired, &live, &["--allow-data-loss"]).exits(0);
}

#[test]
fn kubernetes_own_objects_are_never_extra() {
    let rbac = "rbac.authorization.k8s.io/v1";
    let made_by = |manager: &str| {
        format!("name: a, namespace: shop, managedFields: [{{manager: {manager}}}]")
    };
    let own = [
        object(
            rbac,
            "ClusterRole",
            "name: admin, labels: {kubernetes.io/bootstrapping: rbac-defaults}",
            "",
        ),
        object("v1", "Namespace", "name: kube-system", ""),
        object("v1", "Node", "name: a", ""),
        object("v1", "ServiceAccount", "name: default, namespace: shop", ""),
        object(
            "v1",
            "ConfigMap",
            "name: kube-root-ca.crt, namespace: shop",
            "",
        ),
        object("v1", "Pod", &made_by("kube-controller-manager"), ""),
    ];
    let apps = object(rbac, "ClusterRole", "name: 'system:metrics-server'", "")
        + &object("v1", "Secret", &made_by("helm"), "");
    let teardown = report(
        "",
        &(own.concat() + &apps),
        &["--prune", "-l", "app!=other"],
    );
    let kinds: Vec<&Value> = teardown["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| &step["kind"])
        .collect();
    assert_eq!(kinds, ["Secret", "ClusterRole"]);
}

#[test]
#[ignore = "needs a real API server"]
fn nothing_in_a_new_cluster_is_extra() {
    let cluster = Cluster::start();
    let listed = cluster
        .kubectl(&["api-resources", "--verbs=list", "-o", "name"], "")
        .exits(0)
        .stdout;
    let kinds = listed
        .lines()
        .filter(|kind| *kind != "componentstatuses")
        .collect::<Vec<_>>()
        .join(",");
    let scratch = Scratch::new();
    for managed_fields in ["--show-managed-fields=true", "--show-managed-fields=false"] {
        let dump = cluster
            .kubectl(&["get", &kinds, "-A", "-o", "json", managed_fields], "")
            .exits(0);
        assert!(dump.json()["items"].as_array().unwrap().len() > 150);
        let live = scratch.write("live.json", dump.stdout);
        for namespace in ["default", "kube-system", "kube-public"] {
            let args = [
                "plan",
                "--live",
                &live,
                "-n",
                namespace,
                "--prune",
                "-l",
                "app!=shop",
                "-o",
                "json",
            ];
            assert_eq!(
                dryrig(&args, "").json()["steps"],
                json!([]),
                "{namespace} {managed_fields}"
            );
        }
    }
}

#[test]
fn a_step_that_the_server_would_not_take_back_is_marked() {
    let claim = |size: &str| {
        let spec = format!(
            "spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}"
        );
        object(
            "v1",
            "PersistentVolumeClaim",
            "name: a",
            &format!("{spec}, status: {{phase: Bound, capacity: {{storage: 1Gi}}}}"),
        )
    };
    let pod = |fields: &str| {
        object(
            "v1",
            "Pod",
            "name: a",
            &format!("spec: {{containers: [{{name: a, image: a}}], {fields}}}"),
        )
    };
    let secret = |fields: &str| object("v1", "Secret", "name: a", fields);
    let service = |kind: &str| {
        object(
            "v1",
            "Service",
            "name: a",
            &format!("spec: {{type: {kind}, ports: [{{port: 80}}]}}"),
        )
    };
    let crd = |stored: &str| {
        let version = |name: &str| {
            format!(
                "{{name: {name}, served: true, storage: {}, schema: {{openAPIV3Schema: {{type: object}}}}}}",
                name == stored
            )
        };
        let names = "group: example.com, scope: Cluster, names: {kind: A, plural: as}";
        let spec = format!(
            "spec: {{{names}, versions: [{}, {}]}}",
            version("v1"),
            version("v2")
        );
        object(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "name: as.example.com",
            &spec,
        )
    };
    let one_way = [
        (claim("1Gi"), claim("2Gi")),
        (claim("2Gi"), claim("3Gi")),
        (secret(""), secret("immutable: true")),
        (crd("v1"), crd("v2")),
        (pod(""), pod("tolerations: [{key: a, operator: Exists}]")),
        (pod(""), pod("activeDeadlineSeconds: 5")),
        (
            pod("schedulingGates: [{name: a}]"),
            pod("schedulingGates: []"),
        ),
        (service("LoadBalancer"), service("NodePort")),
    ];
    let two_way = [
        (secret(""), secret("data: {a: YQ==}")),
        (service("ClusterIP"), service("NodePort")),
    ];
    for (pairs, is_reversible) in [(&one_way[..], false), (&two_way[..], true)] {
        for (live, desired) in pairs {
            let scratch = Scratch::new();
            let step = report(
                desired,
                live,
                &["--previous", &scratch.write("old.yaml", live)],
            )["steps"][0]
                .take();
            assert_eq!(step["action"], "patch", "{desired}");
            assert_eq!(step["reversible"], is_reversible, "{desired}");
            assert_eq!(step["warnings"] == json!([]), is_reversible, "{desired}");
        }
    }
}

#[test]
fn a_schema_that_would_prune_a_live_value_takes_the_flag() {
    let crd = |fields: &str| {
        let schema = format!(
            "{{type: object, properties: {{spec: {{type: object, properties: {{{fields}}}}}}}}}"
        );
        let version = format!(
            "{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}"
        );
        let spec = format!(
            "spec: {{group: example.com, scope: Cluster, names: {{kind: A, plural: as}}, versions: [{version}]}}"
        );
        object(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "name: as.example.com",
            &spec,
        )
    };
    let desired = crd("kept: {type: string}");
    let live_with = |spec: &str| {
        crd("kept: {type: string}, gone: {type: string, default: usual}")
            + &object("example.com/v1", "A", "name: a", spec)
    };
    let unused = report(&desired, &live_with("spec: {kept: a, gone: usual}"), &[]);
    assert_eq!(unused["blocked"], false);
    assert_eq!(unused["steps"][0]["reversible"], false);
    let used = live_with("spec: {gone: precious}");
    assert!(
        plan(&desired, &used, &[])
            .exits(1)
            .stdout
            .contains("spec.gone of A a")
    );
    plan(&desired, &used, &["--allow-data-loss"]).exits(0);
}

#[test]
fn a_denied_warning_blocks_its_step_wherever_the_flag_stands() {
    let container = "{name: a, image: a, envFrom: [{secretRef: {name: absent}}]}";
    let pod = object(
        "v1",
        "Pod",
        "name: a",
        &format!("spec: {{containers: [{container}]}}"),
    );
    plan(&pod, "# nothing", &[]).exits(0);
    let scratch = Scratch::new();
    let live = scratch.write("live.yaml", "# nothing");
    let args = [
        "--deny",
        "missing-reference",
        "plan",
        "--live",
        &live,
        "--deny",
        "wrong-type",
        "-o",
        "json",
    ];
    let report = dryrig(&args, &pod).exits(1).json();
    assert_eq!(
        report["steps"][0]["problems"][0]["code"],
        "missing-reference"
    );
}
