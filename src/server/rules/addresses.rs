//! The stricter reading of addresses and networks in fields that have always taken loose ones.
//!
//! These rules follow `staging/src/k8s.io/apimachinery/pkg/util/validation/ip.go`.

use core::net::IpAddr;

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::kube::formats::{masked, parse_cidr, parse_ip};
use crate::kube::gates::Gate;
use crate::server::node::Node;

const RULE_SOURCE: &str =
    "the feature gate StrictIPCIDRValidation, on by default from 1.36, refuses it";

/// Refuses an address that programs would read in different ways.
pub fn strict_ip(address: &Node<'_>) {
    let text = address.text();
    if address.has_feature(Gate::StrictIPCIDRValidation) && parse_ip(text).is_some() {
        check_spelling(address, text);
    }
}

/// The same for a network, which must also have no bits set beyond its prefix.
pub fn strict_cidr(network: &Node<'_>) {
    let text = network.text().trim();
    let Some((address, length)) =
        parse_cidr(text).filter(|_| network.has_feature(Gate::StrictIPCIDRValidation))
    else {
        return;
    };
    let (address_text, length_text) = text.split_once('/').unwrap_or_default();
    check_spelling(network, address_text);
    if length_text != length.to_string() {
        refuse(network, "must not have leading zeros");
    }
    let start = masked(address, length);
    if start != address {
        refuse(
            network,
            &format!("must have no bits set beyond its prefix, as in {start}/{length}"),
        );
    }
}

fn check_spelling(node: &Node<'_>, address: &str) {
    match address.parse() {
        Err(_) => refuse(node, "must not have leading zeros"),
        Ok(IpAddr::V6(address)) if address.to_ipv4_mapped().is_some() => {
            refuse(
                node,
                "must not be an IPv4 address in the form of an IPv6 one",
            );
        }
        Ok(_) => {}
    }
}

fn refuse(node: &Node<'_>, message: &str) {
    node.report(Diagnostic::error(codes::WRONG_FORMAT, message).with_help(RULE_SOURCE));
}
