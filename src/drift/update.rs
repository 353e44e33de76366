//! What the server carries over from the stored object during an update, whatever the request says.

use foldhash::HashSet;
use serde_json::Value;

use crate::ecosystem::kubectl::LAST_APPLIED;
use crate::object::{Map, Object, ValueExt, lookup};

/// (group, kind, parent, key) of the fields that an update cannot unset.
const CARRIED_OVER: &[(&str, &str, &str, &str)] = &[
    (
        "apps",
        "DaemonSet",
        "metadata.annotations",
        "deprecated.daemonset.template.generation",
    ),
    ("", "Namespace", "spec", "finalizers"),
    (
        "certificates.k8s.io",
        "CertificateSigningRequest",
        "spec",
        "username",
    ),
    (
        "certificates.k8s.io",
        "CertificateSigningRequest",
        "spec",
        "groups",
    ),
    ("", "Pod", "spec", "priority"),
    ("", "Pod", "spec", "preemptionPolicy"),
];

/// Taints that admission makes every Pod tolerate for a while.
const TOLERATED: [&str; 2] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
];

pub fn keep_server_values(predicted: &mut Value, live: &Object) {
    let rows = CARRIED_OVER
        .iter()
        .filter(|(group, kind, ..)| live.is(group, kind));
    // kubectl's record is bookkeeping rather than content, and in a Secret it holds the values.
    for (parent, key) in rows
        .map(|(_, _, parent, key)| (*parent, *key))
        .chain([("metadata.annotations", LAST_APPLIED)])
    {
        if let Some(value) = live
            .body()
            .at(parent)
            .as_object()
            .and_then(|map| lookup(map, key))
            && let Some(map) = predicted.map_at(parent)
        {
            map.insert(key.into(), value.clone());
        }
    }
    let (old, Some(Value::Object(spec))) = (&live.body()["spec"], predicted.get_mut("spec")) else {
        return;
    };
    if live.is("", "Service") {
        service(spec, old);
    } else if live.is("", "Pod") {
        pod_tolerations(spec, old);
    }
}

fn pod_tolerations(spec: &mut Map, old: &Value) {
    for toleration in old["tolerations"]
        .items()
        .iter()
        .filter(|it| TOLERATED.contains(&it["key"].text()))
    {
        if let Value::Array(wanted) = spec
            .entry("tolerations")
            .or_insert(Value::Array(Vec::new()))
            && !wanted.iter().any(|it| it["key"] == toleration["key"])
        {
            wanted.push(toleration.clone());
        }
    }
}

/// Which allocated values a Service of some type has.
struct Needs {
    cluster_ip: bool,
    node_ports: bool,
    load_balancer: bool,
    health_check: bool,
    external_policy: bool,
}

impl Needs {
    fn of<'v>(field: impl Fn(&str) -> Option<&'v Value>) -> Self {
        let text = |key| field(key).map_or("", Value::text);
        let (load_balancer, node_ports) = (
            text("type") == "LoadBalancer",
            matches!(text("type"), "LoadBalancer" | "NodePort"),
        );
        Self {
            cluster_ip: text("type") != "ExternalName",
            node_ports,
            load_balancer,
            health_check: load_balancer && text("externalTrafficPolicy") == "Local",
            external_policy: node_ports
                || (text("type") == "ClusterIP" && field("externalIPs").is_some()),
        }
    }
}

/// Allocated values stay while the type needs them, and go with it unless the request changes them.
fn service(spec: &mut Map, old: &Value) {
    let (had, needs) = (
        Needs::of(|key| old.get(key)),
        Needs::of(|key| spec.get(key)),
    );
    let rows: [(&[&str], bool, bool, bool); 5] = [
        (
            &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"],
            had.cluster_ip,
            needs.cluster_ip,
            true,
        ),
        (
            &["internalTrafficPolicy"],
            had.cluster_ip,
            needs.cluster_ip,
            false,
        ),
        (
            &["healthCheckNodePort"],
            had.health_check,
            needs.health_check,
            true,
        ),
        (
            &["allocateLoadBalancerNodePorts", "loadBalancerClass"],
            had.load_balancer,
            needs.load_balancer,
            false,
        ),
        (
            &["externalTrafficPolicy"],
            had.external_policy,
            needs.external_policy,
            false,
        ),
    ];
    for (keys, _, is_needed, is_allocated) in
        rows.into_iter().filter(|(_, was_needed, ..)| *was_needed)
    {
        for (key, value) in keys.iter().filter_map(|key| Some((*key, old.get(key)?))) {
            if is_needed && is_allocated {
                spec.entry(key).or_insert_with(|| value.clone());
            } else if !is_needed && spec.get(key) == Some(value) {
                spec.shift_remove(key);
            }
        }
    }
    if let Some(address) = spec
        .get("clusterIP")
        .filter(|address| **address != old["clusterIP"])
        .cloned()
        && spec.get("clusterIPs") == old.get("clusterIPs")
    {
        spec.insert("clusterIPs".into(), Value::Array(vec![address]));
    }
    if let (true, Some(ports)) = (had.node_ports, spec.get_mut("ports")) {
        node_ports(ports.items_mut(), old["ports"].items(), needs.node_ports);
    }
}

fn node_ports(ports: &mut [Value], old: &[Value], is_needed: bool) {
    let numbers = |ports: &[Value]| {
        ports
            .iter()
            .filter_map(|port| port["nodePort"].as_i64())
            .collect::<HashSet<i64>>()
    };
    let (taken, allocated) = (numbers(ports), numbers(old));
    for port in ports {
        let earlier = old
            .iter()
            .find(|earlier| earlier["name"] == port["name"])
            .and_then(|earlier| earlier["nodePort"].as_i64());
        let Some(port) = port.as_object_mut() else {
            continue;
        };
        match earlier.filter(|number| is_needed && !taken.contains(number)) {
            Some(number) => drop(port.entry("nodePort").or_insert(number.into())),
            None if !is_needed && taken.is_subset(&allocated) => {
                drop(port.shift_remove("nodePort"))
            }
            None => {}
        }
    }
}
