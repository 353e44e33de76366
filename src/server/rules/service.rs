//! Services.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use std::ops::RangeInclusive;

use super::metadata::labels;
use super::text::{self, cidr, ip, routable_ip};
use super::{addresses, codes};
use crate::diagnostic::Diagnostic;
use crate::kube::KubeVersion;
use crate::kube::gates::Gate;
use crate::kube::syntax::{
    Verdict, dns_1035_label, dns_label, dns_subdomain, qualified_name, require,
};
use crate::schema::codes::UNSUPPORTED_VALUE;
use crate::server::node::Node;

const DEFAULT_NODE_PORTS: RangeInclusive<i64> = 30000..=32767;
const SOURCE_RANGES_ANNOTATION: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

/// Follows `validateService`.
pub fn service(object: &Node<'_>) {
    service_name(&object.at("metadata.name").nonzero());
    let spec = object.at("spec");
    let service_type = spec.text_at("type");
    labels(&spec.at("selector"));
    ports(&spec, service_type);
    if service_type == "ExternalName" {
        external_name(&spec);
    } else {
        cluster_ips(&spec, service_type);
        ip_families(&spec);
    }
    spec.at("externalIPs").all(routable_ip);
    if spec.text_at("sessionAffinity") == "ClientIP" {
        spec.at("sessionAffinityConfig.clientIP.timeoutSeconds")
            .within(1..=86400);
    }
    for address in spec
        .each("externalIPs")
        .chain(spec.each("clusterIPs"))
        .chain(spec.get("clusterIP"))
    {
        addresses::strict_ip(&address);
    }
    traffic_distribution(&spec.at("trafficDistribution"));
    external_traffic(&spec, service_type);
    load_balancer(object, &spec, service_type);
}

/// The name of a Service, wherever it stands.
pub fn service_name(name: &Node<'_>) {
    name.is(dns_label);
    if name.is_filled()
        && let Err(rule) = dns_1035_label(name.text())
    {
        name.needs_feature(
            Gate::RelaxedServiceNameValidation,
            codes::WRONG_FORMAT,
            rule,
        );
    }
}

fn traffic_distribution(distribution: &Node<'_>) {
    distribution.one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
    if distribution.text() != "PreferClose" {
        distribution.needs_feature(
            Gate::PreferSameTrafficDistribution,
            UNSUPPORTED_VALUE,
            "must be PreferClose",
        );
    }
}

fn is_headless(spec: &Node<'_>) -> bool {
    spec.text_at("clusterIP") == "None"
}

/// Follows `validateServicePort`.
fn ports(spec: &Node<'_>, service_type: &str) {
    let ports = spec.at("ports");
    if !is_headless(spec) && service_type != "ExternalName" {
        ports.required_here("unless the Service is headless or an ExternalName");
    }
    ports.unique_by("port and protocol", |port| {
        number_and_protocol(port, "port")
    });
    ports.unique_by("nodePort and protocol", |port| {
        number_and_protocol(port, "nodePort")
    });
    ports.unique("name");
    let protocols = || ports.items().map(|port| port.text_at("protocol"));
    if service_type == "LoadBalancer" && protocols().min() != protocols().max() {
        ports.needs_feature(
            Gate::MixedProtocolLBService,
            codes::INVALID_VALUE,
            "must have one protocol in a LoadBalancer",
        );
    }

    for port in ports.items() {
        let name = port.at("name").nonzero();
        name.required_if(ports.count() > 1, "when there are several ports");
        name.is(dns_label);

        let number = port.at("port");
        text::required_port(&number);
        // Left out, the target is a copy of `port`, and one error is enough.
        let target = port.at("targetPort");
        if target.value() != number.value() {
            text::port(&target.nonzero());
        }
        port.at("appProtocol").is(qualified_name);
        node_port(&port.at("nodePort").nonzero(), service_type);
    }
}

fn number_and_protocol<'a>(port: &Node<'a>, field: &'static str) -> Option<(i64, &'a str)> {
    let number = port.at(field).nonzero().number()?;
    Some((number, port.text_at("protocol")))
}

fn node_port(port: &Node<'_>, service_type: &str) {
    port.forbidden_if(service_type == "ClusterIP", "in a ClusterIP Service");
    text::port(port);
    if let Some(number) = port.number()
        && !DEFAULT_NODE_PORTS.contains(&number)
    {
        let message = "is outside 30000 to 32767, the range that a server allows by default";
        port.report(Diagnostic::warning(codes::UNUSUAL_NODE_PORT, message));
    }
}

fn external_name(spec: &Node<'_>) {
    spec.at("externalName").required().is(external_host);
    for field in ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
        spec.at(field)
            .nonzero()
            .forbidden("in an ExternalName Service");
    }
}

fn external_host(name: &str) -> Verdict {
    dns_subdomain(name.strip_suffix('.').unwrap_or(name))
}

/// Follows `ValidateServiceClusterIPsRelatedFields`, as does `ip_families`.
fn cluster_ips(spec: &Node<'_>, service_type: &str) {
    let primary = spec.at("clusterIP").nonzero();
    let listed = spec.at("clusterIPs");
    primary.is(ip_or_none);
    primary.required_if(listed.is_filled(), "when `clusterIPs` is set");
    if is_headless(spec) && service_type != "ClusterIP" {
        primary.fail("can be None only in a ClusterIP Service");
    }

    if let Some(first) = listed.items().next()
        && primary.is_set()
        && first.text() != primary.text()
    {
        first.fail("must be the same as `clusterIP`");
    }
    listed.at_most(2);
    for secondary in listed.items().skip(1) {
        secondary.is(ip);
    }
}

fn ip_or_none(text: &str) -> Verdict {
    require(
        text == "None" || ip(text).is_ok(),
        "must be an IP address or None",
    )
}

fn ip_families(spec: &Node<'_>) {
    let families = spec.at("ipFamilies");
    families.unique_items().all_among(&["IPv4", "IPv6"]);
    if spec.text_at("ipFamilyPolicy") == "SingleStack" && families.count() > 1 {
        families.fail("must be one family with `ipFamilyPolicy: SingleStack`");
    }
}

/// Follows `validateServiceExternalTrafficPolicy`.
fn external_traffic(spec: &Node<'_>, service_type: &str) {
    let is_exposed = match service_type {
        "NodePort" | "LoadBalancer" => true,
        "ClusterIP" => spec.at("externalIPs").is_filled() && spec.release() >= KubeVersion::v1(28),
        _ => false,
    };
    let policy = spec.at("externalTrafficPolicy").nonzero();
    policy.forbidden_if(
        !is_exposed,
        "unless the Service has node ports or external IPs",
    );
    policy.one_of(&["Cluster", "Local"]);

    let Some(health_port) = spec.get("healthCheckNodePort").map(Node::nonzero) else {
        return;
    };
    let has_health_check = service_type == "LoadBalancer" && policy.text() == "Local";
    health_port.forbidden_if(
        !has_health_check,
        "unless a LoadBalancer has `externalTrafficPolicy: Local`",
    );
    text::port(&health_port);
    let mut node_ports = spec.each("ports").map(|port| port.at("nodePort").number());
    if health_port.is_set() && node_ports.any(|number| number == health_port.number()) {
        health_port.fail_as(
            codes::DUPLICATE_ITEM,
            "is already the `nodePort` of one of the ports",
        );
    }
}

/// The fields, and the one annotation, that only a LoadBalancer may have.
fn load_balancer(object: &Node<'_>, spec: &Node<'_>, service_type: &str) {
    const WHEN: &str = "unless the type is LoadBalancer";
    let is_other_type = service_type != "LoadBalancer";
    spec.at("allocateLoadBalancerNodePorts")
        .forbidden_if(is_other_type, WHEN);
    let class = spec.at("loadBalancerClass");
    class.forbidden_if(is_other_type, WHEN).is(qualified_name);

    // The server reads the annotation only in the field's absence.
    let ranges = spec.at("loadBalancerSourceRanges").nonzero();
    if ranges.is_set() {
        ranges.forbidden_if(is_other_type, WHEN).all(padded_cidr);
        for range in ranges.items() {
            addresses::strict_cidr(&range);
        }
    } else {
        let annotations = object.at("metadata.annotations");
        let annotation = annotations.entry(SOURCE_RANGES_ANNOTATION);
        annotation.forbidden_if(is_other_type, WHEN).is(cidr_list);
    }
}

fn padded_cidr(range: &str) -> Verdict {
    cidr(range.trim())
}

fn cidr_list(list: &str) -> Verdict {
    if list.trim().is_empty() {
        return Ok(());
    }
    for range in list.split(',') {
        padded_cidr(range)?;
    }
    Ok(())
}
