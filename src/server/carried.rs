//! What the server carries over from the stored object during an update, whatever the request says.
//!
//! Services follow `patchAllocatedValues` in Kubernetes' `pkg/registry/core/service/storage/storage.go`, and
//! `dropTypeDependentFields` in `pkg/registry/core/service/strategy.go`.

use foldhash::HashSet;
use serde_json::Value;

use crate::kube::GroupKind;
use crate::object::{Map, Object, ValueExt};

/// Fields that an update cannot unset.
struct Carried {
    kind: GroupKind<'static>,
    parent: &'static str,
    keys: &'static [&'static str],
}

const CARRIED: &[Carried] = &[
    Carried {
        kind: GroupKind::new("apps", "DaemonSet"),
        parent: "metadata.annotations",
        keys: &["deprecated.daemonset.template.generation"],
    },
    Carried {
        kind: GroupKind::core("Namespace"),
        parent: "spec",
        keys: &["finalizers"],
    },
    Carried {
        kind: GroupKind::new("certificates.k8s.io", "CertificateSigningRequest"),
        parent: "spec",
        keys: &["username", "groups"],
    },
    Carried {
        kind: GroupKind::core("Pod"),
        parent: "spec",
        keys: &["priority", "preemptionPolicy"],
    },
];

/// Taints that admission makes every Pod tolerate for a while.
pub const TOLERATED: [&str; 2] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
];

/// Fields that a Service has only while its type needs them.
struct TypeDependent {
    keys: &'static [&'static str],
    is_needed: fn(&ServiceNeeds) -> bool,
    /// Whether the server allocates them, and so keeps them when a request leaves them out.
    is_allocated: bool,
}

const TYPE_DEPENDENT: &[TypeDependent] = &[
    TypeDependent {
        keys: &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"],
        is_needed: |needs| needs.cluster_ip,
        is_allocated: true,
    },
    TypeDependent {
        keys: &["internalTrafficPolicy"],
        is_needed: |needs| needs.cluster_ip,
        is_allocated: false,
    },
    TypeDependent {
        keys: &["healthCheckNodePort"],
        is_needed: |needs| needs.health_check,
        is_allocated: true,
    },
    TypeDependent {
        keys: &["allocateLoadBalancerNodePorts", "loadBalancerClass"],
        is_needed: |needs| needs.load_balancer,
        is_allocated: false,
    },
    TypeDependent {
        keys: &["externalTrafficPolicy"],
        is_needed: |needs| needs.external_policy,
        is_allocated: false,
    },
];

/// What a Service of some type needs.
struct ServiceNeeds {
    cluster_ip: bool,
    node_ports: bool,
    load_balancer: bool,
    health_check: bool,
    external_policy: bool,
}

impl ServiceNeeds {
    fn of(spec: &Map) -> Self {
        let service_type = spec.get("type").map_or("", Value::text);
        let load_balancer = service_type == "LoadBalancer";
        let node_ports = load_balancer || service_type == "NodePort";
        let is_local = spec
            .get("externalTrafficPolicy")
            .is_some_and(|policy| policy == "Local");
        Self {
            cluster_ip: service_type != "ExternalName",
            node_ports,
            load_balancer,
            health_check: load_balancer && is_local,
            external_policy: node_ports
                || (service_type == "ClusterIP" && spec.contains_key("externalIPs")),
        }
    }
}

pub fn carry_over(new: &mut Value, old: &Object) {
    let kind = GroupKind::of(old);
    for row in CARRIED.iter().filter(|row| row.kind == kind) {
        for key in row.keys {
            if let Some(value) = old.body().at(row.parent).get(key)
                && let Some(parent) = new.map_at(row.parent)
            {
                parent.insert((*key).into(), value.clone());
            }
        }
    }
    let (Some(Value::Object(spec)), Value::Object(old_spec)) =
        (new.get_mut("spec"), old.body().at("spec"))
    else {
        return;
    };
    if kind == GroupKind::core("Service") {
        carry_service_fields(spec, old_spec);
    } else if kind == GroupKind::core("Pod") {
        carry_default_tolerations(spec, old.body().at("spec.tolerations").items());
    }
}

/// No deployer removes the keys that an earlier manifest's `stringData` has made, since the server has moved them.
pub fn keep_string_data(new: &mut Value, earlier: &Object, stored: &Object) {
    for (key, _) in earlier.body()["stringData"]
        .entries()
        .filter(|_| earlier.is("", "Secret"))
    {
        if let Some(data) = new.map_at("data") {
            data.entry(key)
                .or_insert_with(|| stored.body()["data"][key].clone());
        }
    }
}

fn carry_default_tolerations(spec: &mut Map, old: &[Value]) {
    for toleration in old
        .iter()
        .filter(|toleration| TOLERATED.contains(&toleration["key"].text()))
    {
        let tolerations = spec
            .entry("tolerations")
            .or_insert(Value::Array(Vec::new()));
        if let Value::Array(wanted) = tolerations
            && !wanted.iter().any(|other| other["key"] == toleration["key"])
        {
            wanted.push(toleration.clone());
        }
    }
}

/// Allocated values stay while the type needs them, and go with it unless the request changes them.
fn carry_service_fields(spec: &mut Map, old: &Map) {
    let needed = ServiceNeeds::of(old);
    let needs = ServiceNeeds::of(spec);
    for row in TYPE_DEPENDENT.iter().filter(|row| (row.is_needed)(&needed)) {
        let is_needed = (row.is_needed)(&needs);
        for key in row.keys {
            let Some(old_value) = old.get(*key) else {
                continue;
            };
            if is_needed && row.is_allocated {
                spec.entry(*key).or_insert_with(|| old_value.clone());
            } else if !is_needed && spec.get(*key) == Some(old_value) {
                spec.shift_remove(*key);
            }
        }
    }
    // A new address replaces the list of addresses, unless the request changes that too.
    if let Some(address) = spec.get("clusterIP").cloned()
        && Some(&address) != old.get("clusterIP")
        && spec.get("clusterIPs") == old.get("clusterIPs")
    {
        spec.insert("clusterIPs".into(), Value::Array(vec![address]));
    }
    if needed.node_ports
        && let Some(ports) = spec.get_mut("ports")
    {
        let old_ports = old.get("ports").map(Value::items).unwrap_or_default();
        if needs.node_ports {
            keep_node_ports(ports.items_mut(), old_ports);
        } else {
            release_node_ports(ports.items_mut(), old_ports);
        }
    }
}

fn node_ports_of(ports: &[Value]) -> HashSet<i64> {
    ports
        .iter()
        .filter_map(|port| port["nodePort"].as_i64())
        .collect()
}

/// A port keeps its node port by its name, unless the request gives that number to another.
fn keep_node_ports(ports: &mut [Value], old: &[Value]) {
    let requested = node_ports_of(ports);
    for port in ports {
        let namesake = old.iter().find(|old_port| old_port["name"] == port["name"]);
        if let Some(number) = namesake.and_then(|old_port| old_port["nodePort"].as_i64())
            && !requested.contains(&number)
            && let Value::Object(port) = port
        {
            port.entry("nodePort").or_insert(number.into());
        }
    }
}

fn release_node_ports(ports: &mut [Value], old: &[Value]) {
    if node_ports_of(ports).is_subset(&node_ports_of(old)) {
        for port in ports {
            port.take_at("nodePort");
        }
    }
}
