//! Network policies and Service address ranges.
//!
//! These rules follow `pkg/apis/networking/validation/validation.go`.

use core::net::IpAddr;

use super::addresses;
use super::codes;
use super::metadata::selector;
use super::text::{self, cidr};
use crate::kube::formats::parse_cidr;
use crate::server::node::Node;

/// A range of addresses, as CIDR notation writes it.
struct Network {
    address: IpAddr,
    prefix_length: u32,
}

impl Network {
    fn parse(text: &str) -> Option<Self> {
        let (address, prefix_length) = parse_cidr(text)?;
        Some(Self {
            address,
            prefix_length,
        })
    }

    /// The address's bits, from the top.
    fn bits(&self) -> u128 {
        match self.address {
            IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
            IpAddr::V6(address) => address.to_bits(),
        }
    }

    fn has_host_bits(&self) -> bool {
        let beyond_prefix = self.bits().checked_shl(self.prefix_length);
        beyond_prefix.is_some_and(|bits| bits != 0)
    }

    fn is_strictly_inside(&self, outer: &Self) -> bool {
        let shared_bits = (self.bits() ^ outer.bits()).leading_zeros();
        self.address.is_ipv4() == outer.address.is_ipv4()
            && self.prefix_length > outer.prefix_length
            && shared_bits >= outer.prefix_length
    }
}

/// Follows `ValidateNetworkPolicySpec`.
pub fn policy(object: &Node<'_>) {
    let spec = object.at("spec");
    selector(&spec.at("podSelector"));
    spec.at("policyTypes")
        .at_most(2)
        .all_among(&["Ingress", "Egress"]);
    for rule in spec.each("ingress") {
        policy_rule(&rule, "from");
    }
    for rule in spec.each("egress") {
        policy_rule(&rule, "to");
    }
}

fn policy_rule(rule: &Node<'_>, peers_field: &'static str) {
    for entry in rule.each("ports") {
        policy_port(&entry);
    }
    for entry in rule.each(peers_field) {
        peer(&entry);
    }
}

/// Follows `ValidateNetworkPolicyPort`.
fn policy_port(entry: &Node<'_>) {
    let port = entry.at("port");
    text::port(&port);
    let end_port = entry.at("endPort");
    match port.number() {
        Some(first) => end_port.within(first..=65535),
        None => end_port.forbidden("unless `port` is a number"),
    };
}

/// Follows `ValidateNetworkPolicyPeer`.
fn peer(peer: &Node<'_>) {
    selector(&peer.at("podSelector"));
    selector(&peer.at("namespaceSelector"));
    let selects_pods = peer.has("podSelector") || peer.has("namespaceSelector");
    if let Some(block) = peer.get("ipBlock") {
        block.forbidden_if(selects_pods, "together with a selector");
        ip_block(&block);
    } else if !selects_pods {
        peer.fail_as(
            codes::MISSING_FIELD,
            "must have a `podSelector`, `namespaceSelector` or `ipBlock`",
        );
    }
}

/// Follows `ValidateIPBlock`.
fn ip_block(block: &Node<'_>) {
    let range = block.at("cidr");
    addresses::strict_cidr(range.required().is(cidr));
    let Some(outer) = Network::parse(range.text()) else {
        return;
    };
    for exception in block.each("except") {
        addresses::strict_cidr(exception.is(cidr));
        let inner = Network::parse(exception.text());
        if !inner.is_some_and(|inner| inner.is_strictly_inside(&outer)) {
            exception.fail("must be a smaller network inside `cidr`");
        }
    }
}

/// Follows `validateServiceCIDRSpec`.
pub fn service_cidr(object: &Node<'_>) {
    let ranges = object.at("spec.cidrs");
    ranges.required().at_most(2);
    text::one_for_each_ip_family(&ranges);
    ranges.all(cidr);
    for range in ranges.items() {
        let Some(network) = Network::parse(range.text()) else {
            continue;
        };
        if network.has_host_bits() {
            range.fail_as(
                codes::WRONG_FORMAT,
                "must have no bits set beyond its prefix",
            );
        }
        let canonical = format!("{}/{}", network.address, network.prefix_length);
        if canonical != range.text() {
            range.fail_as(codes::WRONG_FORMAT, format!("must be written {canonical}"));
        }
    }
}
