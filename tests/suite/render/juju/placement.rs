//! Juju's constraints and devices. The snapshot of `juju-trainer` shows them in a whole app.

use serde_json::{Value, json};

use crate::render::{assert_only_error, assert_reports, render};
use crate::support::{Run, find, items_of};

const WORKLOAD: &str = "
workload:
  initContainers: [{name: init, image: a}]
  containers: [{name: web, image: a, ports: [{containerPort: 80}]}, {name: proxy, image: a}]";

fn render_with(keys: &str, rest: &str) -> Run {
    let juju = format!("juju: {{version: 3.4.2, agentImage: a, appUUID: 0a0b0c0d, {keys}}}");
    render(&(juju + rest), &[])
}

#[track_caller]
fn pod_with(keys: &str) -> Value {
    let objects = render_with(keys, WORKLOAD).exits(0).objects();
    find(&objects, "Deployment", "shop")["spec"]["template"]["spec"].clone()
}

fn expression(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({"key": key, "operator": operator, "values": values})
}

#[test]
fn memory_and_cpu_are_requests_of_the_first_container_alone() {
    let pod = pod_with("constraints: {mem: 2048, cpuPower: 1500}");
    let requests = json!({"requests": {"cpu": "1500m", "memory": "2Gi"}});
    assert_eq!(pod["containers"][0]["resources"], requests);
    assert!(pod["containers"][1]["resources"].is_null());
    assert!(pod["initContainers"][0]["resources"].is_null());
    assert!(pod["affinity"].is_null());
}

#[test]
fn a_size_is_in_jujus_units_and_rounded_up() {
    for (written, stored) in [
        ("'100'", "100Mi"),
        ("512M", "512Mi"),
        ("0.1G", "103Mi"),
        ("1T", "1Ti"),
    ] {
        let pod = pod_with(&format!("constraints: {{mem: {written}}}"));
        assert_eq!(
            pod["containers"][0]["resources"]["requests"]["memory"],
            stored
        );
    }
}

#[test]
fn the_architecture_has_kubernetes_name() {
    let pod = pod_with("constraints: {arch: ppc64el}");
    assert_eq!(
        pod["nodeSelector"],
        json!({"kubernetes.io/arch": "ppc64le"})
    );
}

#[test]
fn node_tags_are_sorted_with_their_negation_and_the_zones_come_last() {
    let pod =
        pod_with("constraints: {zones: [z1], tags: ['b = x | y', node.a=1, node.^d=2, ^c=3, Z=4]}");
    let required =
        &pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    let expected = [
        expression("Z", "In", &["4"]),
        expression("c", "NotIn", &["3"]),
        expression("d", "NotIn", &["2"]),
        expression("a", "In", &["1"]),
        expression("b", "In", &["x", "y"]),
        expression("failure-domain.beta.kubernetes.io/zone", "In", &["z1"]),
    ];
    assert_eq!(
        required["nodeSelectorTerms"],
        json!([{"matchExpressions": expected}])
    );
}

#[test]
fn pod_tags_make_one_term_of_each_kind() {
    let tags =
        "pod.a=1, ^pod.b=2, pod.topology-key=zone, anti-pod.^c=3, anti-pod.topology-key=host";
    let affinity = &pod_with(&format!("constraints: {{tags: [{tags}]}}"))["affinity"];
    let terms = |kind: &str| &affinity[kind]["requiredDuringSchedulingIgnoredDuringExecution"];
    let near = [
        expression("b", "NotIn", &["2"]),
        expression("a", "In", &["1"]),
    ];
    assert_eq!(
        terms("podAffinity"),
        &json!([{"labelSelector": {"matchExpressions": near}, "topologyKey": "zone"}])
    );
    let away = [expression("c", "NotIn", &["3"])];
    assert_eq!(
        terms("podAntiAffinity"),
        &json!([{"labelSelector": {"matchExpressions": away}, "topologyKey": "host"}])
    );
    assert!(affinity["nodeAffinity"].is_null());
}

#[test]
fn what_juju_ignores_or_misreads_draws_a_warning() {
    let run = render_with("constraints: {cores: 2, tags: [^node.k=v]}", WORKLOAD).exits(0);
    assert_reports(&run, "juju-ignored-key", "constraints.cores");
    assert_reports(&run, "juju-misread-tag", "constraints.tags[0]");
    assert!(run.stdout.contains("key: node.k"));

    let misread = |tag: &str| {
        let run = render_with(&format!("constraints: {{tags: [{tag}]}}"), WORKLOAD);
        run.exits(0).count_of("juju-misread-tag")
    };
    assert_eq!(misread("node.kubernetes.io/instance-type=a"), 1);
    assert_eq!(misread("node.node.kubernetes.io/instance-type=a"), 0);
    assert_eq!(misread("^node.kubernetes.io/instance-type=a"), 0);
}

#[test]
fn a_device_is_a_request_and_a_limit_of_every_main_container() {
    let devices =
        "[{type: example.com/gpu, count: 2, attributes: {gpu: a1}}, {type: example.com/fpga}]";
    let pod = pod_with(&format!("devices: {devices}, constraints: {{arch: amd64}}"));
    let amounts = json!({"example.com/fpga": "1", "example.com/gpu": "2"});
    for container in items_of(&pod["containers"]) {
        assert_eq!(
            container["resources"],
            json!({"limits": amounts, "requests": amounts})
        );
    }
    assert!(pod["initContainers"][0]["resources"].is_null());
    assert_eq!(
        pod["nodeSelector"],
        json!({"accelerator": "a1", "kubernetes.io/arch": "amd64"})
    );
}

#[test]
fn a_faulty_tag_is_one_error_at_its_place() {
    for tag in [
        "a",
        "a=b=c",
        "^=b",
        "^^a=b",
        "a b=c",
        "a=b c",
        "pod.a=b",
        "pod.topology-key=a",
        "^pod.topology-key=a",
    ] {
        let run = render_with(&format!("constraints: {{tags: [ok=1, '{tag}']}}"), WORKLOAD);
        assert_only_error(run, "juju-invalid-tag", "spec.juju.constraints.tags[1]");
    }
    let repeated = render_with("constraints: {tags: [a=1, node.a=2]}", WORKLOAD);
    assert_only_error(repeated, "duplicate-app-entry", "constraints.tags[1]");
}

#[test]
fn a_faulty_value_is_one_error_at_its_key() {
    for size in ["2Gi", "-1G", "G", "1e3", "99999P"] {
        let run = render_with(&format!("constraints: {{mem: '{size}'}}"), WORKLOAD);
        assert_only_error(run, "invalid-config-value", "spec.juju.constraints.mem");
    }
    for (keys, key) in [
        ("constraints: {arch: riscv64}", "constraints.arch"),
        ("constraints: {zones: [a b]}", "constraints.zones[0]"),
        ("devices: [{type: gpu}]", "devices[0].type"),
        ("devices: [{type: a.b/c, count: 0}]", "devices[0].count"),
        (
            "devices: [{type: a.b/c, attributes: {gpu: a b}}]",
            "devices[0].attributes.gpu",
        ),
    ] {
        assert_only_error(render_with(keys, WORKLOAD), "invalid-config-value", key);
    }
}

#[test]
fn nothing_is_set_twice() {
    let types = "devices: [{type: a.b/c}, {type: a.b/c}]";
    assert_only_error(
        render_with(types, WORKLOAD),
        "duplicate-app-entry",
        "devices[1].type",
    );
    let models =
        "devices: [{type: a.b/c, attributes: {gpu: p}}, {type: a.b/d, attributes: {gpu: q}}]";
    assert_only_error(
        render_with(models, WORKLOAD),
        "duplicate-app-entry",
        "devices[1].attributes.gpu",
    );
    let own = WORKLOAD.replace(
        "name: web,",
        "name: web, resources: {requests: {memory: 1Gi}},",
    );
    assert_only_error(
        render_with("constraints: {mem: 1G}", &own),
        "duplicate-app-entry",
        "constraints.mem",
    );
}

#[test]
fn both_need_a_workload() {
    for (keys, key) in [
        ("constraints: {mem: 1}", "juju.constraints"),
        ("devices: [{type: a.b/c}]", "juju.devices"),
    ] {
        let run = render_with(&format!("agentConf: x, {keys}"), "\noperator: {image: a}");
        assert_only_error(run, "inapplicable-app-key", key);
    }
}
