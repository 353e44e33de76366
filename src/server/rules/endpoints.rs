//! Endpoints and EndpointSlices.
//!
//! The rules for Endpoints follow `pkg/apis/core/validation/validation.go`, and those for slices follow
//! `pkg/apis/discovery/validation/validation.go`.

use super::addresses::strict_ip;
use super::codes;
use super::text::{self, routable_ip};
use crate::kube::syntax::{
    Verdict, dns_label, dns_subdomain, label_value, qualified_name, require,
};
use crate::server::node::Node;

/// Follows `validateEndpointSubsets`.
pub fn endpoints(object: &Node<'_>) {
    for subset in object.each("subsets") {
        let ready = subset.at("addresses");
        let not_ready = subset.at("notReadyAddresses");
        if !ready.is_filled() && !not_ready.is_filled() {
            subset.fail_as(
                codes::MISSING_FIELD,
                "must have `addresses` or `notReadyAddresses`",
            );
        }
        for address in ready.items().chain(not_ready.items()) {
            strict_ip(address.at("ip").required().is(routable_ip));
            address.at("hostname").nonzero().is(dns_label);
            address.at("nodeName").is(dns_subdomain);
        }

        let ports = subset.at("ports");
        for port in ports.items() {
            let name = port.at("name").nonzero();
            name.required_if(ports.count() > 1, "when there are several ports");
            name.is(dns_label);
            text::required_port(&port.at("port"));
            port.at("appProtocol").is(qualified_name);
        }
    }
}

/// Follows `ValidateEndpointSlice`.
pub fn slice(slice: &Node<'_>) {
    let address_type = slice.at("addressType");
    address_type.required();

    let endpoints = slice.at("endpoints");
    endpoints.at_most(1000);
    for endpoint in endpoints.items() {
        let addresses = endpoint.at("addresses");
        addresses.required().at_most(100);
        addresses.all(|address| slice_address(address, address_type.text()));
        for address in addresses.items() {
            strict_ip(&address);
        }
        endpoint.at("hostname").is(dns_label);
        endpoint.at("nodeName").is(dns_subdomain);
        hints(&endpoint.at("hints"));
    }

    let ports = slice.at("ports");
    ports.unique_by_fields("name", ["name"]);
    for port in ports.items() {
        port.at("name").nonzero().is(dns_label);
        port.at("appProtocol").is(qualified_name);
    }
}

/// Follows `validateHints`.
fn hints(hints: &Node<'_>) {
    for node in hints.each("forNodes") {
        node.at("name").is(dns_subdomain);
    }
    let zones = hints.at("forZones");
    zones.at_most(8).unique("name");
    for zone in zones.items() {
        zone.at("name").is(label_value);
    }
}

fn slice_address(address: &str, address_type: &str) -> Verdict {
    if address_type == "FQDN" {
        let name = address.strip_suffix('.').unwrap_or(address);
        dns_subdomain(name)?;
        return require(name.contains('.'), "must be a domain of at least two parts");
    }
    routable_ip(address)?;
    let is_ipv6 = address.contains(':');
    let wants_ipv6 = address_type == "IPv6";
    require(
        is_ipv6 == wants_ipv6,
        "must be of the slice's `addressType`",
    )
}
