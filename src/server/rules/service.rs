//! Services.

use super::metadata::labels;
use super::text::{self, cidr, ip, routable_ip};
use crate::diagnostic::{Code, Diagnostic};
use crate::kube::KubeVersion;
use crate::kube::syntax::{dns_1035_label, dns_label, dns_subdomain, qualified_name};
use crate::server::node::Node;

pub fn service(object: &Node<'_>) {
    if object.release() <= KubeVersion::v1(35) {
        object.at("metadata.name").nonzero().is(dns_1035_label);
    }
    let spec = object.at("spec");
    let kind = spec.text_at("type");
    labels(&spec.at("selector"));
    ports(&spec, kind);
    if kind == "ExternalName" {
        external_name(&spec);
    } else {
        cluster_ips(&spec, kind);
    }
    spec.at("externalIPs").all(routable_ip);
    if spec.text_at("sessionAffinity") == "ClientIP" {
        spec.at("sessionAffinityConfig.clientIP.timeoutSeconds")
            .within(1..=86400);
    }
    spec.at("trafficDistribution")
        .one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
    external_traffic(&spec, kind);
    load_balancer(object, &spec, kind == "LoadBalancer");
}

fn is_headless(spec: &Node<'_>) -> bool {
    spec.text_at("clusterIP") == "None"
}

fn ports(spec: &Node<'_>, kind: &str) {
    let ports = spec.at("ports");
    ports.required_if(
        !is_headless(spec) && kind != "ExternalName",
        "unless the Service is headless or an ExternalName",
    );
    for field in ["port", "nodePort"] {
        let number = |port: &Node<'_>| port.at(field).nonzero().number();
        ports.unique_by(&format!("{field} and protocol"), |port| {
            Some((number(port)?, port.text_at("protocol")))
        });
    }
    for port in ports.unique("name").items() {
        port.at("name")
            .nonzero()
            .required_if(ports.count() > 1, "when there are several ports")
            .is(dns_label);
        text::port(port.at("port").required());
        // Left out, it is a copy of `port`, and one error is enough.
        if port.value()["targetPort"] != port.value()["port"] {
            text::port(&port.at("targetPort").nonzero());
        }
        port.at("appProtocol").is(qualified_name);
        let node_port = port.at("nodePort").nonzero();
        text::port(node_port.forbidden_if(kind == "ClusterIP", "in a ClusterIP Service"));
        if node_port
            .number()
            .is_some_and(|number| !(30000..=32767).contains(&number))
        {
            node_port.report(Diagnostic::warning(
                Code::UNSORTED,
                "is outside 30000 to 32767, the range that a server allows by default",
            ));
        }
    }
}

fn external_name(spec: &Node<'_>) {
    spec.at("externalName")
        .required()
        .is(|name| dns_subdomain(name.strip_suffix('.').unwrap_or(name)));
    for field in ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
        spec.at(field)
            .nonzero()
            .forbidden_if(true, "in an ExternalName Service");
    }
}

fn cluster_ips(spec: &Node<'_>, kind: &str) {
    let address = |text: &str| {
        if text == "None" {
            Ok(())
        } else {
            ip(text).or(Err("must be an IP address or None"))
        }
    };
    let (first, all) = (spec.at("clusterIP").nonzero(), spec.at("clusterIPs"));
    first
        .is(address)
        .required_if(all.is_filled(), "when `clusterIPs` is set");
    first.fail_if(
        is_headless(spec) && kind != "ClusterIP",
        "can be None only in a ClusterIP Service",
    );
    if let Some(listed) = all.items().next() {
        listed.fail_if(
            first.is_set() && listed.text() != first.text(),
            "must be the same as `clusterIP`",
        );
    }
    all.at_most(2)
        .items()
        .skip(1)
        .for_each(|second| _ = second.is(ip));
    let families = spec.at("ipFamilies");
    for family in families.unique("").items() {
        family.one_of(&["IPv4", "IPv6"]);
    }
    let is_single = spec.text_at("ipFamilyPolicy") == "SingleStack";
    families.fail_if(
        is_single && families.count() > 1,
        "must be one family with `ipFamilyPolicy: SingleStack`",
    );
}

fn external_traffic(spec: &Node<'_>, kind: &str) {
    let is_exposed = matches!(kind, "NodePort" | "LoadBalancer")
        || kind == "ClusterIP" && spec.at("externalIPs").is_filled();
    let policy = spec.at("externalTrafficPolicy").nonzero();
    policy
        .forbidden_if(
            !is_exposed,
            "unless the Service has node ports or external IPs",
        )
        .one_of(&["Cluster", "Local"]);
    let is_checked = kind == "LoadBalancer" && policy.text() == "Local";
    let port = spec.at("healthCheckNodePort").nonzero();
    text::port(port.forbidden_if(
        !is_checked,
        "unless a LoadBalancer has `externalTrafficPolicy: Local`",
    ));
    let is_taken = port.is_set()
        && spec
            .each("ports")
            .any(|other| other.at("nodePort").number() == port.number());
    port.fail_if(is_taken, "is already the `nodePort` of one of the ports");
}

fn load_balancer(object: &Node<'_>, spec: &Node<'_>, is_balanced: bool) {
    const ONLY: &str = "unless the type is LoadBalancer";
    spec.at("allocateLoadBalancerNodePorts")
        .forbidden_if(!is_balanced, ONLY);
    spec.at("loadBalancerClass")
        .forbidden_if(!is_balanced, ONLY)
        .is(qualified_name);
    let ranges = spec.at("loadBalancerSourceRanges").nonzero();
    ranges
        .forbidden_if(!is_balanced, ONLY)
        .all(|range| cidr(range.trim()));
    if !ranges.is_set() {
        let listed = object
            .at("metadata.annotations")
            .entry("service.beta.kubernetes.io/load-balancer-source-ranges");
        listed.forbidden_if(!is_balanced, ONLY).is(|list| {
            list.split(',')
                .filter(|_| !list.trim().is_empty())
                .try_for_each(|range| cidr(range.trim()))
        });
    }
}
