//! Apps without `spec.juju`.

use serde_json::{Value, json};

use super::{
    WEB, app, assert_refuses, assert_reports, names_in, pod, render, rendered, titles, web_with,
};
use crate::support::{Run, Scratch, dryrig, find};

const CONTAINER: &str = "containers: [{name: web, image: nginx}]";

/// Renders a workload without ports that has these other keys.
fn render_workload(keys: &str) -> Run {
    render(&format!("workload: {{{CONTAINER}, {keys}}}"), &[])
}

#[test]
fn only_what_the_config_calls_for_is_rendered() {
    let titles_of = |run: Run| titles(&run.exits(0).objects());
    assert_eq!(titles_of(render_workload("")), ["Deployment/shop"]);

    let storage = "storage: [{size: 1Gi, mountPath: /data}]";
    assert_eq!(
        titles_of(render_workload(storage)),
        ["Service/shop-endpoints", "StatefulSet/shop"]
    );
    assert_eq!(
        titles_of(render_workload(&format!("{storage}, type: daemon"))),
        ["PersistentVolumeClaim/shop-data", "DaemonSet/shop"]
    );

    let no_service = web_with("service: {enabled: false}");
    assert_eq!(titles_of(render(&no_service, &[])), ["Deployment/shop"]);
    assert_eq!(
        titles_of(render("operator: {image: a}", &[])),
        [
            "ServiceAccount/shop-operator",
            "Role/shop-operator",
            "RoleBinding/shop-operator",
            "StatefulSet/shop-operator"
        ]
    );
}

fn selects(service: &Value, controller: &Value) -> bool {
    let labels = &controller["spec"]["template"]["metadata"]["labels"];
    let selector = service["spec"]["selector"].as_object().unwrap();
    selector.iter().all(|(key, value)| labels[key] == *value)
}

#[test]
fn a_service_selects_only_its_own_pods() {
    let spec = format!("{WEB}operator: {{image: a, ports: [{{containerPort: 9}}]}}");
    let objects = rendered(&spec, &[]);
    let workload = find(&objects, "Deployment", "shop");
    let operator = find(&objects, "StatefulSet", "shop-operator");

    let workload_service = find(&objects, "Service", "shop");
    assert!(selects(workload_service, workload));
    assert!(!selects(workload_service, operator));
    let operator_service = find(&objects, "Service", "shop-operator");
    assert!(selects(operator_service, operator));
    assert!(!selects(operator_service, workload));
}

#[test]
fn service_ports_get_distinct_names_and_numbers() {
    let spec = "
workload:
  containers:
    - {name: a, image: a, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}, {name: http, containerPort: 80}]}
    - {name: b, image: b, ports: [{name: http, containerPort: 81}, {containerPort: 53, protocol: TCP}]}";
    let objects = rendered(spec, &[]);
    let ports = &find(&objects, "Service", "shop")["spec"]["ports"];
    assert_eq!(names_in(ports), ["tcp-53", "udp-53", "http", "tcp-81"]);
}

#[track_caller]
fn checksum(spec: &str, flags: &[&str]) -> String {
    let objects = rendered(spec, flags);
    let template = &find(&objects, "Deployment", "shop")["spec"]["template"];
    let checksum = &template["metadata"]["annotations"]["dryrig/config-checksum"];
    checksum.as_str().unwrap().to_owned()
}

#[test]
fn the_checksum_follows_what_the_pod_reads() {
    let spec = "
workload:
  containers: [{name: a, image: a, envFrom: [{secretRef: {name: used}}]}]
  config: {mountPath: /c, files: {a: in-file}}
secrets: [{name: used, key: k, value: in-used}, {name: unused, key: k, value: in-unused}]";
    let after_changing = |value: &str| checksum(&spec.replace(value, "changed"), &[]);
    let base = checksum(spec, &[]);
    assert_eq!(after_changing("in-unused"), base);
    assert_ne!(after_changing("in-used"), base);
    assert_ne!(after_changing("in-file"), base);

    let scratch = Scratch::new();
    let patch = scratch.write(
        "patch.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop-config}, data: {a: changed}}",
    );
    assert_eq!(
        checksum(spec, &["--patch", &patch]),
        after_changing("in-file")
    );
}

#[test]
fn long_names_are_shortened_and_still_refer_to_each_other() {
    let spec = web_with(
        "type: stateful, ingress: {host: a.example}, config: {mountPath: /c, files: {a: b}}",
    );
    let stem = "a".repeat(250);
    let first = app(&spec).replace("shop", &format!("{stem}x"));
    let second = app(&spec).replace("shop", &format!("{stem}y"));
    let run = dryrig(&["render", "-"], format!("{first}---\n{second}"));
    let objects = run.exits(0).objects();
    let referred_to = |kind: &str, name: &Value| find(&objects, kind, name.as_str().unwrap());

    let sets: Vec<&Value> = objects
        .iter()
        .filter(|object| object["kind"] == "StatefulSet")
        .collect();
    assert_ne!(sets[0]["spec"]["selector"], sets[1]["spec"]["selector"]);
    for set in sets {
        assert_eq!(set["metadata"]["name"].as_str().unwrap().len(), 52);
        let headless = referred_to("Service", &set["spec"]["serviceName"]);
        assert_eq!(headless["spec"]["clusterIP"], "None");
        let config_map = referred_to("ConfigMap", &pod(set)["volumes"][0]["configMap"]["name"]);
        assert_eq!(config_map["data"]["a"], "b");
    }
    let ingress = objects.last().unwrap();
    let backend = &ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"];
    let service = referred_to("Service", &backend["service"]["name"]);
    assert_eq!(service["spec"]["ports"][0]["port"], 80);
}

#[test]
fn config_files_may_be_binary_but_not_folders() {
    let scratch = Scratch::new();
    scratch.write("files/logo.json", [0xff, 0x00]);
    let config = app(&web_with(
        "config: {mountPath: /c, files: {logo: {file: PATH}}}",
    ));
    let render_with = |path: &str| {
        let file = scratch.write("dryrig.yaml", config.replace("PATH", path));
        dryrig(&["render", &file], "")
    };
    let objects = render_with("files/logo.json").exits(0).objects();
    assert_eq!(objects[0]["binaryData"], json!({"logo": "/wA="}));
    for path in ["files", "absent"] {
        assert_refuses(render_with(path), "unreadable-app-file", "files.logo.file");
    }
}

#[test]
fn without_a_namespace_only_cluster_rules_are_refused() {
    let spec = "operator: {image: a, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}";
    let config = app(spec).replace(", namespace: demo", "");
    let with_rules = dryrig(&["render", "-"], &config).exits(0);
    assert!(!with_rules.stdout.contains("namespace"));

    let with_cluster_rules = dryrig(&["render", "-"], config.replace("rules", "clusterRules"));
    let run = with_cluster_rules.refuses(&["--namespace"]);
    assert_reports(&run, "app-needs-namespace", "clusterRules");
}

#[test]
fn a_key_that_the_type_rules_out_is_refused() {
    let run = render_workload("type: daemon, replicas: 2");
    assert_refuses(run, "inapplicable-app-key", "replicas");
    let run = render_workload("podManagementPolicy: Parallel");
    assert_refuses(run, "inapplicable-app-key", "podManagementPolicy");
}

#[test]
fn a_service_and_an_ingress_need_a_port() {
    let run = render_workload("service: {type: NodePort}");
    assert_refuses(run, "service-without-ports", "service");
    let run = render_workload("ingress: {host: a.example}");
    assert_refuses(run, "ingress-without-backend", "ingress");

    let keys = "ingress: {host: a.example, port: htp}, service: {ports: [{name: http, port: 1}]}";
    let run = render_workload(keys).refuses(&["it has http"]);
    assert_reports(&run, "ingress-without-backend", "ingress.port");
}

#[test]
fn faulty_storage_and_files_are_refused() {
    let run = render_workload("storage: [{size: 1Gi}]");
    assert_refuses(run, "missing-config-key", "mountPath");
    let run = render_workload("storage: [{size: 1GB, mountPath: /a}]");
    assert_refuses(run, "invalid-config-value", "size");
    let run = render_workload("storage: [{size: 1Gi, mountPath: /a}, {size: 1Gi, mountPath: /b}]");
    assert_refuses(run, "duplicate-app-entry", "storage[1].name");
    let run = render_workload("storage: [{size: 1Gi, mountPath: /a, juju: {}}]");
    assert_refuses(run, "inapplicable-app-key", "storage[0].juju");

    let run = render_workload("storage: [{size: 1Gi, mountPath: /a, containers: [wbe]}]");
    let run = run.refuses(&["`web`"]);
    assert_reports(&run, "unknown-mount-container", "containers[0]");
    let run = render_workload("config: {mountPath: /a, mode: 644, files: {a: b}}");
    assert_refuses(run, "invalid-config-value", "config.mode");
}

#[test]
fn a_claim_that_several_nodes_cannot_share_is_a_warning() {
    let render_with = |mode: &str| {
        let storage = format!("{{size: 1, mountPath: /a, accessMode: {mode}}}");
        render_workload(&format!("type: daemon, storage: [{storage}]")).exits(0)
    };
    assert_reports(
        &render_with("ReadWriteOnce"),
        "unshareable-claim",
        "accessMode",
    );
    assert_eq!(render_with("ReadWriteMany").stderr, "");
}
