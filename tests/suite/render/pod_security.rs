//! `spec.podSecurity`.

use serde_json::{Value, json};

use super::{WEB, app, assert_only_error, pod, render, rendered, web_with};
use crate::support::{Scratch, dryrig, find};

const VIOLATION: &str = "pod-security-violation";
const ALLOWED: [&str; 2] = ["--allow", VIOLATION];

fn restricted(spec: &str) -> String {
    format!("podSecurity: restricted\n{spec}")
}

/// A restricted App whose first container has this security context, and whose second has none.
fn with_context(context: &str) -> String {
    restricted(&format!(
        "workload:\n  containers:\n  - {{name: a, image: a, securityContext: {context}}}\n  - {{name: b, image: b}}"
    ))
}

#[track_caller]
fn pod_of(spec: &str, flags: &[&str]) -> Value {
    pod(find(&rendered(spec, flags), "Deployment", "shop")).clone()
}

fn pod_context() -> Value {
    json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}})
}

fn container_context() -> Value {
    json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}})
}

#[test]
fn every_pod_and_container_is_filled_in() {
    let spec = restricted(
        "operator: {image: op}
workload: {initContainers: [{name: init, image: a}], containers: [{name: web, image: a}]}
workloads: {report: {type: job, schedule: '@daily', containers: [{name: report, image: a}]}}
resources: [{apiVersion: v1, kind: Pod, metadata: {name: raw}, spec: {containers: [{name: raw, image: a}]}}]
transforms: {sidecars: [{target: {kind: Deployment}, containers: [{name: proxy, image: a}]}]}",
    );
    let scratch = Scratch::new();
    let sidecar = scratch.write("log.yaml", "{name: log, image: a, restartPolicy: Always}");
    let objects = rendered(&spec, &["--sidecar", &sidecar]);
    let pods = [
        pod(find(&objects, "StatefulSet", "shop-operator")),
        pod(find(&objects, "Deployment", "shop")),
        pod(&find(&objects, "CronJob", "shop-report")["spec"]["jobTemplate"]),
        &find(&objects, "Pod", "raw")["spec"],
    ];
    let mut container_count = 0;
    for pod in pods {
        assert_eq!(pod["securityContext"], pod_context());
        for list in ["initContainers", "containers"] {
            for container in pod[list].as_array().unwrap() {
                assert_eq!(container["securityContext"], container_context());
                container_count += 1;
            }
        }
    }
    assert_eq!(container_count, 10);
}

#[test]
fn what_is_stated_stays() {
    let own = json!({"runAsUser": 7, "seccompProfile": {"type": "Localhost", "localhostProfile": "a.json"}});
    let pod = pod_of(
        &restricted(&web_with(&format!("pod: {{securityContext: {own}}}"))),
        &[],
    );
    assert_eq!(
        pod["securityContext"]["seccompProfile"],
        own["seccompProfile"]
    );
    assert_eq!(pod["securityContext"]["runAsUser"], 7);

    let pod = pod_of(
        &with_context("{capabilities: {add: [NET_BIND_SERVICE], drop: []}}"),
        &[],
    );
    assert_eq!(
        pod["containers"][0]["securityContext"]["capabilities"],
        json!({"add": ["NET_BIND_SERVICE"], "drop": ["ALL"]})
    );
}

#[test]
fn one_wrong_field_is_one_error_at_its_line() {
    for (context, field) in [
        ("{privileged: true}", "privileged"),
        ("{runAsUser: 0}", "runAsUser"),
        ("{runAsNonRoot: false}", "runAsNonRoot"),
        (
            "{allowPrivilegeEscalation: true}",
            "allowPrivilegeEscalation",
        ),
        ("{capabilities: {drop: [NET_RAW]}}", "capabilities.drop"),
        (
            "{capabilities: {add: [CAP_SYS_ADMIN]}}",
            "capabilities.add[0]",
        ),
        (
            "{seccompProfile: {type: Unconfined}}",
            "seccompProfile.type",
        ),
    ] {
        let path = format!("containers[0].securityContext.{field}");
        assert_only_error(render(&with_context(context), &[]), VIOLATION, &path)
            .stderr_has(&[":8:"]);
    }
}

#[test]
fn a_sidecar_is_faulted_at_its_own_line() {
    let steps = "transforms:\n  sidecars:\n  - containers:\n    - {name: proxy, image: a, ports: [{containerPort: 1, hostPort: 1}]}";
    let run = render(&restricted(&format!("{WEB}{steps}")), &[]);
    assert_only_error(run, VIOLATION, "containers[1].ports[0].hostPort").stderr_has(&[":10:"]);
}

#[test]
fn what_a_patch_wrote_is_faulted_at_the_patch() {
    let patches = "
transforms:
  patches:
  - target: {kind: Deployment}
    patch:
      spec:
        template:
          spec:
            hostPID: true
            containers:
            - {name: first, image: a, securityContext: {runAsUser: 0}}
            - {name: b, securityContext: {runAsNonRoot: false}}
  - target: {kind: Deployment}
    patch: [{op: add, path: /spec/template/spec/hostIPC, value: true}]";
    let run = render(&(with_context("{privileged: true}") + patches), &[]).refuses(&[]);
    let places = run.stderr.lines().filter(|line| line.contains("-->"));
    let lines: Vec<&str> = places
        .filter_map(|place| place.rsplit(':').nth(1))
        .collect();
    assert_eq!(lines, ["8", "17", "19", "20", "22"], "{}", run.stderr);
}

#[test]
fn an_allowed_violation_leaves_a_pod_that_can_start() {
    let pod = pod_of(&with_context("{privileged: true, runAsUser: 0}"), &ALLOWED);
    assert_eq!(pod["securityContext"]["runAsNonRoot"], Value::Null);
    assert_eq!(
        pod["containers"][0]["securityContext"],
        json!({"privileged": true, "runAsUser": 0})
    );
    assert_eq!(
        pod["containers"][1]["securityContext"]["runAsNonRoot"],
        true
    );
}

#[test]
fn a_windows_pod_gets_no_linux_settings() {
    let spec = restricted(&web_with("pod: {os: {name: windows}}"));
    let pod = pod_of(&spec, &[]);
    assert_eq!(pod["securityContext"], json!({"runAsNonRoot": true}));
    assert_eq!(pod["containers"][0]["securityContext"], Value::Null);
    render(&spec, &["--kube-version", "1.24"])
        .refuses_with(VIOLATION, &["allowPrivilegeEscalation"]);
}

#[test]
fn baseline_only_checks() {
    assert_eq!(
        rendered(&format!("podSecurity: baseline\n{WEB}"), &[]),
        rendered(WEB, &[])
    );
    let spec = web_with("volumes: [{name: logs, hostPath: {path: /var/log}}]");
    let run = render(&format!("podSecurity: baseline\n{spec}"), &[]);
    assert_only_error(run, VIOLATION, "volumes[0].hostPath");
}

#[test]
fn a_jobs_name_covers_what_was_filled_in() {
    let job = "workload: {type: job, containers: [{name: a, image: a}]}";
    let name = |spec: &str| rendered(spec, &[])[0]["metadata"]["name"].clone();
    assert_ne!(name(job), name(&restricted(job)));
}

#[test]
fn other_commands_refuse_a_violation_too() {
    let scratch = Scratch::new();
    let config = scratch.write("app.yaml", app(&with_context("{privileged: true}")));
    let other = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: demo}}";
    let dump = scratch.write("dump.yaml", other);
    for command in ["diff", "plan"] {
        dryrig(&[command, &config, "--live", &dump], "").refuses_with(VIOLATION, &["app.yaml:8"]);
    }
    dryrig(&["post-render", "--add", &config], format!("---\n{other}"))
        .refuses_with(VIOLATION, &["app.yaml:8"]);
}

#[test]
fn validate_has_a_violation_in_its_report() {
    let config = app(&with_context("{privileged: true}"));
    let report = dryrig(&["validate", "-o", "json"], &config).exits(1).json();
    assert_eq!(report["problems"].as_array().unwrap().len(), 1);
    assert_eq!(report["problems"][0]["code"], VIOLATION);
    assert_eq!(report["problems"][0]["line"], 8);
    dryrig(&["validate", "--allow", VIOLATION], &config).exits(0);
}
