//! Syntaxes that only the rules need. `kube::syntax` has those of names and labels.
//!
//! Most follow `staging/src/k8s.io/apimachinery/pkg/util/validation/validation.go`.

use core::net::IpAddr;

use crate::kube::formats::{parse_cidr, parse_ip};
use crate::kube::syntax::{Verdict, dns_1035_label, dns_subdomain, qualified_name, require};
use crate::server::node::Node;

/// A check of a string, such as `dns_label`.
pub type SyntaxCheck = fn(&str) -> Verdict;

/// A name that only has to fit in a URL.
pub fn path_segment(text: &str) -> Verdict {
    require(
        text != "." && text != ".." && !text.contains(['/', '%']),
        "must not be `.` or `..`, or hold `/` or `%`",
    )
}

pub fn no_backsteps(path: &str) -> Verdict {
    require(
        path.split('/').all(|part| part != ".."),
        "must not hold `..`",
    )
}

pub fn relative_path(path: &str) -> Verdict {
    require(!path.starts_with('/'), "must be a relative path")?;
    no_backsteps(path)
}

/// A file in a volume that the kubelet fills, which keeps names that start with `..` for itself.
pub fn projected_path(path: &str) -> Verdict {
    relative_path(path)?;
    require(!path.starts_with(".."), "must not start with `..`")
}

pub fn unpadded(text: &str) -> Verdict {
    require(
        text.trim() == text,
        "must not start or end with white space",
    )
}

/// Follows `IsValidPortName`: the name of a container's port (RFC 6335).
pub fn port_name(text: &str) -> Verdict {
    require(text.len() <= 15, "must be at most 15 characters")?;
    require(
        text.split('-').all(is_lower_case_word),
        "must be lower-case letters and digits, with single `-` between them",
    )?;
    let has_letter = text.bytes().any(|byte| byte.is_ascii_lowercase());
    require(
        has_letter,
        "must hold a letter; write a port number without quotes",
    )
}

fn is_lower_case_word(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
}

/// A port's number or, where the field allows it, its name.
pub fn port(port: &Node<'_>) {
    port.within(1..=65535).is(port_name);
}

/// As `port`, for one that must be set.
pub fn required_port(node: &Node<'_>) {
    node.required();
    port(node);
}

pub fn ip(text: &str) -> Verdict {
    require(parse_ip(text).is_some(), "must be an IP address")
}

/// An address that traffic can be sent to from another machine.
pub fn routable_ip(text: &str) -> Verdict {
    ip(text)?;
    require(
        !parse_ip(text).is_some_and(is_special),
        "must not be an unspecified, loopback or link-local address",
    )
}

fn is_special(address: IpAddr) -> bool {
    if address.is_unspecified() || address.is_loopback() {
        return true;
    }
    match address {
        IpAddr::V4(address) => {
            let is_local_multicast = address.octets().starts_with(&[224, 0, 0]);
            address.is_link_local() || is_local_multicast
        }
        IpAddr::V6(address) => {
            let is_local_multicast = address.segments()[0] & 0xff0f == 0xff02;
            address.is_unicast_link_local() || is_local_multicast
        }
    }
}

/// A list of networks may hold one of IPv4 and one of IPv6.
pub fn one_for_each_ip_family(networks: &Node<'_>) {
    networks.unique_by("IP family", |network| {
        let is_ipv6 = network.text().contains(':');
        Some(is_ipv6)
    });
}

pub fn cidr(text: &str) -> Verdict {
    require(
        parse_cidr(text).is_some(),
        "must be a network such as 10.0.0.0/8",
    )
}

/// A host name that may start with `*.`.
pub fn wildcard_host(text: &str) -> Verdict {
    dns_subdomain(text.strip_prefix("*.").unwrap_or(text))
}

/// Follows `IsDomainPrefixedPath`: a name under a domain, such as `example.com/controller`.
pub fn domain_prefixed_path(text: &str) -> Verdict {
    const RULE: &str = "must be a domain and a path, such as example.com/name";
    let (domain, path) = text.split_once('/').ok_or(RULE)?;
    let is_path = !path.is_empty() && path.bytes().all(is_url_path_byte);
    require(dns_subdomain(domain).is_ok() && is_path, RULE)
}

fn is_url_path_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte)
}

/// A qualified name in which case does not matter, as annotation keys are.
pub fn caseless_qualified_name(text: &str) -> Verdict {
    qualified_name(text).or_else(|_| qualified_name(&text.to_lowercase()))
}

pub fn kind_name(text: &str) -> Verdict {
    dns_1035_label(&text.to_lowercase()).or(Err("must be a name such as MyKind"))
}

pub fn driver_name(text: &str) -> Verdict {
    require(text.len() <= 63, "must be at most 63 characters")?;
    dns_subdomain(&text.to_lowercase())
}
