//! Apps without `spec.juju`.

use serde_json::{Value, json};

use super::{WEB, app, pod, render, rendered, titles};
use crate::support::{Scratch, dryrig, find};

const CONTAINER: &str = "containers: [{name: web, image: nginx}]";

#[test]
fn only_what_the_config_calls_for_is_rendered() {
    let storage = "storage: [{size: 1Gi, mountPath: /data}]";
    for (spec, expected) in [
        (
            format!("workload: {{{CONTAINER}}}"),
            &["Deployment/shop"][..],
        ),
        (
            format!("workload: {{{CONTAINER}, {storage}}}"),
            &["Service/shop-endpoints", "StatefulSet/shop"],
        ),
        (
            format!("workload: {{{CONTAINER}, {storage}, type: daemon}}"),
            &["PersistentVolumeClaim/shop-data", "DaemonSet/shop"],
        ),
        (
            WEB.replace("]}]}", "]}], service: {enabled: false}}"),
            &["Deployment/shop"],
        ),
        (
            "operator: {image: a}".into(),
            &[
                "ServiceAccount/shop-operator",
                "Role/shop-operator",
                "RoleBinding/shop-operator",
                "StatefulSet/shop-operator",
            ],
        ),
    ] {
        assert_eq!(titles(&rendered(&spec, &[])), expected, "{spec}");
    }
}

#[test]
fn a_service_selects_only_its_own_pods() {
    let objects = rendered(
        &format!("{WEB}operator: {{image: a, ports: [{{containerPort: 9}}]}}"),
        &[],
    );
    let selects = |service: &str, kind: &str, name: &str| {
        let labels = &find(&objects, kind, name)["spec"]["template"]["metadata"]["labels"];
        let selector = find(&objects, "Service", service)["spec"]["selector"]
            .as_object()
            .unwrap();
        selector.iter().all(|(key, value)| labels[key] == *value)
    };
    assert!(
        selects("shop", "Deployment", "shop") && !selects("shop", "StatefulSet", "shop-operator")
    );
    assert!(
        selects("shop-operator", "StatefulSet", "shop-operator")
            && !selects("shop-operator", "Deployment", "shop")
    );
}

#[test]
fn service_ports_get_distinct_names_and_numbers() {
    let spec = "
workload:
  containers:
    - {name: a, image: a, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}, {name: http, containerPort: 80}]}
    - {name: b, image: b, ports: [{name: http, containerPort: 81}, {containerPort: 53, protocol: TCP}]}";
    let objects = rendered(spec, &[]);
    let ports = find(&objects, "Service", "shop")["spec"]["ports"]
        .as_array()
        .unwrap();
    assert_eq!(
        ports.iter().map(|port| &port["name"]).collect::<Vec<_>>(),
        ["tcp-53", "udp-53", "http", "tcp-81"]
    );
}

#[test]
fn the_checksum_follows_what_the_pod_reads() {
    let checksum = |file: &str, used: &str, unused: &str, flags: &[&str]| {
        let spec = format!(
            "workload:\n  containers: [{{name: a, image: a, envFrom: [{{secretRef: {{name: used}}}}]}}]\n  \
             config: {{mountPath: /c, files: {{a: {file}}}}}\n\
             secrets: [{{name: used, key: k, value: {used}}}, {{name: unused, key: k, value: {unused}}}]"
        );
        let objects = rendered(&spec, flags);
        let annotations =
            &find(&objects, "Deployment", "shop")["spec"]["template"]["metadata"]["annotations"];
        annotations["dryrig/config-checksum"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let (base, scratch) = (checksum("a", "a", "a", &[]), Scratch::new());
    assert_eq!(checksum("a", "a", "b", &[]), base);
    assert_ne!(checksum("a", "b", "a", &[]), base);
    assert_ne!(checksum("b", "a", "a", &[]), base);
    let patch = scratch.write(
        "patch.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop-config}, data: {a: b}}",
    );
    assert_eq!(
        checksum("a", "a", "a", &["--patch", &patch]),
        checksum("b", "a", "a", &[])
    );
}

#[test]
fn long_names_are_shortened_and_still_refer_to_each_other() {
    let spec = WEB.replace(
        "]}]}",
        "]}], type: stateful, ingress: {host: a.example}, config: {mountPath: /c, files: {a: b}}}",
    );
    let long = |ending: &str| app(&spec).replace("shop", &format!("{}{ending}", "a".repeat(250)));
    let objects = dryrig(&["render", "-"], format!("{}---\n{}", long("x"), long("y")))
        .exits(0)
        .objects();
    let name_of = |value: &Value| value.as_str().unwrap().to_owned();
    let sets: Vec<&Value> = objects
        .iter()
        .filter(|object| object["kind"] == "StatefulSet")
        .collect();
    assert_ne!(sets[0]["spec"]["selector"], sets[1]["spec"]["selector"]);
    for set in sets {
        assert_eq!(name_of(&set["metadata"]["name"]).len(), 52);
        assert_eq!(
            find(&objects, "Service", &name_of(&set["spec"]["serviceName"]))["spec"]["clusterIP"],
            "None"
        );
        assert_eq!(
            find(
                &objects,
                "ConfigMap",
                &name_of(&pod(set)["volumes"][0]["configMap"]["name"])
            )["data"]["a"],
            "b"
        );
    }
    let backend =
        &objects.last().unwrap()["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"];
    assert_eq!(
        find(&objects, "Service", &name_of(&backend["name"]))["spec"]["ports"][0]["port"],
        80
    );
}

#[test]
fn config_files_may_be_binary_but_not_folders() {
    let scratch = Scratch::new();
    scratch.write("files/logo.json", [0xff, 0x00]);
    let run = |file: &str| {
        let spec = format!(
            "workload: {{{CONTAINER}, config: {{mountPath: /c, files: {{logo: {{file: {file}}}}}}}}}"
        );
        dryrig(&["render", &scratch.write("dryrig.yaml", app(&spec))], "")
    };
    assert_eq!(
        run("files/logo.json").exits(0).objects()[0]["binaryData"],
        json!({"logo": "/wA="})
    );
    run("files").refuses(&["this is a folder"]);
    run("absent").refuses(&["files.logo.file: cannot read"]);
}

#[test]
fn without_a_namespace_only_cluster_rules_are_refused() {
    let run = |key: &str| {
        let spec = format!(
            "operator: {{image: a, {key}: [{{apiGroups: [''], resources: [pods], verbs: [get]}}]}}"
        );
        dryrig(
            &["render", "-"],
            app(&spec).replace(", namespace: demo", ""),
        )
    };
    assert!(!run("rules").exits(0).stdout.contains("namespace"));
    run("clusterRules").refuses(&["needs to know the namespace", "--namespace"]);
}

#[test]
fn keys_that_contradict_each_other_are_refused() {
    for (keys, phrase) in [
        ("type: daemon, replicas: 2", "has no replicas"),
        (
            "podManagementPolicy: Parallel",
            "only a `stateful` workload",
        ),
        ("service: {type: NodePort}", "the Service has no ports"),
        ("ingress: {host: a.example}", "needs a Service with a port"),
        (
            "ingress: {host: a.example, port: htp}, service: {ports: [{name: http, port: 1}]}",
            "it has http",
        ),
        ("storage: [{size: 1Gi}]", "mountPath: this key is required"),
        (
            "storage: [{size: 1GB, mountPath: /a}]",
            "size: must be a quantity",
        ),
        (
            "storage: [{size: 1Gi, mountPath: /a}, {size: 1Gi, mountPath: /b}]",
            "already is storage named `data`",
        ),
        (
            "storage: [{size: 1Gi, mountPath: /a, containers: [wbe]}]",
            "did you mean `web`?",
        ),
        (
            "storage: [{size: 1Gi, mountPath: /a, juju: {}}]",
            "needs `spec.juju`",
        ),
        (
            "config: {mountPath: /a, mode: 644, files: {a: b}}",
            "in octal",
        ),
    ] {
        render(&format!("workload: {{{CONTAINER}, {keys}}}"), &[]).refuses(&[phrase]);
    }
}

#[test]
fn a_claim_that_several_nodes_cannot_share_is_a_warning() {
    let spec = |mode| {
        format!(
            "workload: {{{CONTAINER}, type: daemon, storage: [{{size: 1, mountPath: /a, accessMode: {mode}}}]}}"
        )
    };
    assert!(
        render(&spec("ReadWriteOnce"), &[])
            .exits(0)
            .stderr
            .contains("only one node")
    );
    assert_eq!(render(&spec("ReadWriteMany"), &[]).exits(0).stderr, "");
}
