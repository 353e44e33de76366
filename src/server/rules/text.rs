//! Syntaxes that only the rules need. `kube::syntax` has those of names and labels.

use core::net::IpAddr;

use super::Syntax;
use crate::kube::syntax::{Verdict, dns_1035_label, dns_subdomain, qualified_name, require};
use crate::schema::openapi::formats::{parse_cidr, parse_ip};
use crate::server::node::Node;

pub fn path_segment(text: &str) -> Verdict {
    require(
        text != "." && text != ".." && !text.contains(['/', '%']),
        "must not be `.` or `..`, or hold `/` or `%`",
    )
}

/// Checks the start of a name. Letters will follow, so it may end in `-`.
pub fn as_prefix(text: &str, syntax: Syntax) -> Verdict {
    text.strip_suffix('-')
        .map_or_else(|| syntax(text), |start| syntax(&format!("{start}a")))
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

/// The name of a container's port (RFC 6335).
pub fn port_name(text: &str) -> Verdict {
    require(text.len() <= 15, "must be at most 15 characters")?;
    let is_part = |part: &str| {
        !part.is_empty()
            && part
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    require(
        text.split('-').all(is_part),
        "must be lower-case letters and digits, with single `-` between them",
    )?;
    require(
        text.bytes().any(|b| b.is_ascii_lowercase()),
        "must hold a letter; write a port number without quotes",
    )
}

/// A port's number or, where the field allows it, its name.
pub fn port(port: &Node<'_>) {
    port.within(1..=65535).is(port_name);
}

pub fn ip(text: &str) -> Verdict {
    require(parse_ip(text).is_some(), "must be an IP address")
}

/// An address that traffic can be sent to from another machine.
pub fn routable_ip(text: &str) -> Verdict {
    ip(text)?;
    let is_special = parse_ip(text).is_some_and(|address| match address {
        _ if address.is_unspecified() || address.is_loopback() => true,
        IpAddr::V4(address) => {
            address.is_link_local() || address.octets().starts_with(&[224, 0, 0])
        }
        IpAddr::V6(address) => {
            address.is_unicast_link_local() || address.segments()[0] & 0xff0f == 0xff02
        }
    });
    require(
        !is_special,
        "must not be an unspecified, loopback or link-local address",
    )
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

/// A name under a domain, such as `example.com/controller`.
pub fn domain_prefixed_path(text: &str) -> Verdict {
    let is_path = |path: &str| {
        !path.is_empty()
            && path
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&b))
    };
    let holds = text
        .split_once('/')
        .is_some_and(|(domain, path)| dns_subdomain(domain).is_ok() && is_path(path));
    require(
        holds,
        "must be a domain and a path, such as example.com/name",
    )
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

/// Checks a number of pods or a percentage, and returns its figure. `is_capped` keeps a percentage to 100.
pub fn count_or_percent(node: &Node<'_>, is_capped: bool) -> Option<i64> {
    if !node.value().is_string() {
        return node.not_negative().number();
    }
    let digits = node
        .text()
        .strip_suffix('%')
        .filter(|digits| digits.bytes().all(|b| b.is_ascii_digit()));
    let percent = digits
        .filter(|digits| !digits.is_empty())
        .map(|digits| digits.parse().unwrap_or(i64::MAX));
    node.fail_if(
        percent.is_none(),
        "must be a number without quotes, or a percentage such as 25%",
    );
    node.fail_if(
        is_capped && percent > Some(100),
        "must not be more than 100%",
    );
    percent
}
