//! Network policies, endpoints and Service address ranges.

use core::net::IpAddr;

use super::metadata::selector;
use super::text::{self, cidr, routable_ip};
use crate::kube::syntax::{
    Verdict, dns_label, dns_subdomain, label_value, qualified_name, require,
};
use crate::schema::openapi::formats::parse_cidr;
use crate::server::node::Node;

pub fn policy(object: &Node<'_>) {
    let spec = object.at("spec");
    selector(&spec.at("podSelector"));
    for kind in spec.at("policyTypes").at_most(2).items() {
        kind.one_of(&["Ingress", "Egress"]);
    }
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.each(direction) {
            rule.each("ports").for_each(|port| policy_port(&port));
            rule.each(peers).for_each(|it| peer(&it));
        }
    }
}

fn policy_port(entry: &Node<'_>) {
    let (first, last) = (entry.at("port"), entry.at("endPort"));
    text::port(&first);
    last.forbidden_if(first.number().is_none(), "unless `port` is a number")
        .within(first.number().unwrap_or(1)..=65535);
}

fn peer(peer: &Node<'_>) {
    selector(&peer.at("podSelector"));
    selector(&peer.at("namespaceSelector"));
    let selects_pods = peer.has("podSelector") || peer.has("namespaceSelector");
    peer.fail_if(
        !selects_pods && !peer.has("ipBlock"),
        "must have a `podSelector`, `namespaceSelector` or `ipBlock`",
    );
    let Some(block) = peer.get("ipBlock") else {
        return;
    };
    block.forbidden_if(selects_pods, "together with a selector");
    let Some(outer) = parse_cidr(block.at("cidr").required().is(cidr).text()) else {
        return;
    };
    for exception in block.each("except") {
        let is_inside = parse_cidr(exception.is(cidr).text())
            .is_some_and(|inner| is_strict_subnet(inner, outer));
        exception.fail_if(!is_inside, "must be a smaller network inside `cidr`");
    }
}

/// An address's bits, from the top.
fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
        IpAddr::V6(address) => address.to_bits(),
    }
}

fn is_strict_subnet((inner, inner_length): (IpAddr, u32), (outer, length): (IpAddr, u32)) -> bool {
    inner.is_ipv4() == outer.is_ipv4()
        && inner_length > length
        && (bits(inner) ^ bits(outer)).leading_zeros() >= length
}

pub fn service_cidr(object: &Node<'_>) {
    let ranges = object.at("spec.cidrs");
    ranges
        .required()
        .at_most(2)
        .unique_by("IP family", |range| Some(range.text().contains(':')));
    for range in ranges.all(cidr).items() {
        let has_host_bits = |(address, length)| {
            bits(address)
                .checked_shl(length)
                .is_some_and(|rest| rest != 0)
        };
        range.fail_if(
            parse_cidr(range.text()).is_some_and(has_host_bits),
            "must have no bits set beyond its prefix",
        );
        let canonical =
            parse_cidr(range.text()).map(|(address, length)| format!("{address}/{length}"));
        if let Some(canonical) = canonical.filter(|canonical| canonical != range.text()) {
            range.fail(format!("must be written {canonical}"));
        }
    }
}

pub fn endpoints(object: &Node<'_>) {
    for subset in object.each("subsets") {
        let mut addresses = subset
            .each("addresses")
            .chain(subset.each("notReadyAddresses"))
            .peekable();
        subset.fail_if(
            addresses.peek().is_none(),
            "must have `addresses` or `notReadyAddresses`",
        );
        for address in addresses {
            address.at("ip").required().is(routable_ip);
            address.at("hostname").nonzero().is(dns_label);
            address.at("nodeName").is(dns_subdomain);
        }
        let ports = subset.at("ports");
        for port in ports.items() {
            port.at("name")
                .nonzero()
                .required_if(ports.count() > 1, "when there are several ports")
                .is(dns_label);
            text::port(port.at("port").required());
            port.at("appProtocol").is(qualified_name);
        }
    }
}

pub fn endpoint_slice(slice: &Node<'_>) {
    let kind = slice.at("addressType").required().text();
    for endpoint in slice.at("endpoints").at_most(1000).items() {
        endpoint
            .at("addresses")
            .required()
            .at_most(100)
            .all(|address| slice_address(address, kind));
        endpoint.at("hostname").is(dns_label);
        endpoint.at("nodeName").is(dns_subdomain);
        endpoint
            .each("hints.forNodes")
            .for_each(|node| _ = node.at("name").is(dns_subdomain));
        for zone in endpoint
            .at("hints.forZones")
            .at_most(8)
            .unique("name")
            .items()
        {
            zone.at("name").is(label_value);
        }
    }
    for port in slice
        .at("ports")
        .unique_by("name", |port| Some(port.text_at("name")))
        .items()
    {
        port.at("name").nonzero().is(dns_label);
        port.at("appProtocol").is(qualified_name);
    }
}

fn slice_address(address: &str, kind: &str) -> Verdict {
    if kind == "FQDN" {
        let name = address.strip_suffix('.').unwrap_or(address);
        return dns_subdomain(name).and(require(
            name.contains('.'),
            "must be a domain of at least two parts",
        ));
    }
    routable_ip(address)?;
    require(
        address.contains(':') == (kind == "IPv6"),
        "must be of the slice's `addressType`",
    )
}
