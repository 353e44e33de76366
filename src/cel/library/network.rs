//! Kubernetes' libraries of IP addresses and networks. Unlike its older fields, they take no leading zeros.

use core::net::{IpAddr, Ipv4Addr};

use super::arguments::Arguments;
use super::conversions::converted;
use super::overload::{Feature, Table};
use super::price::Price;
use crate::cel::stop::Stop;
use crate::cel::value::{Cidr, Value};
use crate::kube::formats;

pub fn declare(table: &mut Table) {
    table.begin(Feature::new("IP addresses and networks", 30));
    table.add_priced("isIP(string) -> bool", Price::Scan(1), |call| {
        Ok(parse_address(call.text(0)?).is_some().into())
    });
    table.add_priced("ip(string) -> IP", Price::Scan(1), |call| {
        Ok(Value::Ip(address(call, 0)?))
    });
    table.add_priced("ip::isCanonical(string) -> bool", Price::Scan(2), |call| {
        Ok((address(call, 0)?.to_string() == call.text(0)?).into())
    });
    table.add("string(IP) -> string", |call| {
        Ok(Value::text(&address(call, 0)?.to_string()))
    });
    table.add("IP.family() -> int", |call| {
        Ok(Value::Int(if address(call, 0)?.is_ipv4() { 4 } else { 6 }))
    });
    table.add("IP.isUnspecified() -> bool", |call| {
        Ok(address(call, 0)?.is_unspecified().into())
    });
    table.add("IP.isLoopback() -> bool", |call| {
        Ok(address(call, 0)?.is_loopback().into())
    });
    table.add("IP.isLinkLocalUnicast() -> bool", |call| {
        Ok(is_link_local_unicast(address(call, 0)?).into())
    });
    table.add("IP.isLinkLocalMulticast() -> bool", |call| {
        Ok(is_link_local_multicast(address(call, 0)?).into())
    });
    table.add("IP.isGlobalUnicast() -> bool", |call| {
        Ok(is_global_unicast(address(call, 0)?).into())
    });

    table.add_priced("isCIDR(string) -> bool", Price::Scan(1), |call| {
        Ok(parse_network(call.text(0)?).is_some().into())
    });
    table.add_priced("cidr(string) -> CIDR", Price::Scan(1), |call| {
        Ok(Value::Cidr(network(call, 0)?))
    });
    table.add("string(CIDR) -> string", |call| {
        let Cidr {
            address,
            prefix_length,
        } = network(call, 0)?;
        Ok(Value::text(&format!("{address}/{prefix_length}")))
    });
    table.add("CIDR.ip() -> IP", |call| {
        Ok(Value::Ip(network(call, 0)?.address))
    });
    table.add("CIDR.prefixLength() -> int", |call| {
        Ok(Value::Int(network(call, 0)?.prefix_length.into()))
    });
    table.add("CIDR.masked() -> CIDR", |call| {
        Ok(Value::Cidr(masked(network(call, 0)?)))
    });
    for other in ["IP", "string"] {
        table.add_priced(
            &format!("CIDR.containsIP({other}) -> bool"),
            Price::Network(4),
            |call| Ok(contains(network(call, 0)?, address(call, 1)?).into()),
        );
    }
    for other in ["CIDR", "string"] {
        table.add_priced(
            &format!("CIDR.containsCIDR({other}) -> bool"),
            Price::Network(7),
            |call| {
                let outer = network(call, 0)?;
                let inner = network(call, 1)?;
                Ok(
                    (outer.prefix_length <= inner.prefix_length && contains(outer, inner.address))
                        .into(),
                )
            },
        );
    }
}

/// An IPv4 address that is written as an IPv6 one is refused.
fn parse_address(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    (address.to_canonical() == address).then_some(address)
}

fn parse_network(text: &str) -> Option<Cidr> {
    let (address, length) = text.split_once('/')?;
    let address = parse_address(address)?;
    let prefix_length: u32 = length.parse().ok()?;
    let longest = if address.is_ipv4() { 32 } else { 128 };
    let is_valid = prefix_length <= longest && prefix_length.to_string() == length;
    is_valid.then_some(Cidr {
        address,
        prefix_length,
    })
}

fn address(call: &Arguments<'_, '_>, place: usize) -> Result<IpAddr, Stop> {
    match call.value(place) {
        Value::Ip(address) => Ok(*address),
        _ => converted(parse_address(call.text(place)?), "IP"),
    }
}

fn network(call: &Arguments<'_, '_>, place: usize) -> Result<Cidr, Stop> {
    match call.value(place) {
        Value::Cidr(network) => Ok(*network),
        _ => converted(parse_network(call.text(place)?), "CIDR"),
    }
}

fn masked(network: Cidr) -> Cidr {
    let address = formats::masked(network.address, network.prefix_length);
    Cidr { address, ..network }
}

fn contains(network: Cidr, address: IpAddr) -> bool {
    masked(network) == masked(Cidr { address, ..network })
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn is_link_local_multicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    }
}

/// To Go, a private address is a global one too.
fn is_global_unicast(address: IpAddr) -> bool {
    let is_special = address.is_unspecified() || address.is_loopback() || address.is_multicast();
    !is_special && address != Ipv4Addr::BROADCAST && !is_link_local_unicast(address)
}
