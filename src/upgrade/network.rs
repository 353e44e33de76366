//! Ingress and EndpointSlice.

use serde_json::Value;

use super::codes;
use super::edit::{MapExt, map_in, maps_in};
use super::notes::Notes;
use super::version_change::VersionChange;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

pub fn ingress(object: &mut Map, change: VersionChange<'_>, notes: &mut Notes) {
    if change.new_version() != "v1" {
        return;
    }
    let Some(spec) = map_in(object, "spec") else {
        return;
    };
    convert_backend(spec, &FieldPath::of("spec"), notes);
    spec.rename("backend", "defaultBackend");
    for (rule_index, rule) in maps_in(spec.get_mut("rules")) {
        let paths = FieldPath::of("spec.rules")
            .index(rule_index)
            .keys("http.paths");
        let Some(http) = map_in(rule, "http") else {
            continue;
        };
        for (index, path) in maps_in(http.get_mut("paths")) {
            if !path.has("pathType") {
                path.set_before("backend", "pathType", "ImplementationSpecific");
            }
            convert_backend(path, &paths.index(index), notes);
        }
    }
}

fn convert_backend(holder: &mut Map, at: &FieldPath, notes: &mut Notes) {
    let Some(backend) = map_in(holder, "backend") else {
        return;
    };
    // A dump spells out the empty service of a backend that is a resource.
    backend.retain(|key, value| !(key.starts_with("service") && value.is_zero()));
    if let Ok(number) = backend.field("servicePort").text().parse::<u16>() {
        backend.insert("servicePort".into(), number.into());
        notes.note(
            codes::VALUE_RESPELT,
            at.keys("backend.servicePort"),
            "taken as a number: a port's name cannot be all digits",
        );
    }
    let port = if backend.field("servicePort").is_string() {
        "service.port.name"
    } else {
        "service.port.number"
    };
    backend.rename("serviceName", "service.name");
    backend.rename("servicePort", port);
}

pub fn endpoint_slice(object: &mut Map, change: VersionChange<'_>, notes: &mut Notes) {
    if change.new_version() != "v1" {
        return;
    }
    if matches!(object.field("addressType").text(), "" | "IP") {
        set_address_type(object, notes);
    }
    for (index, endpoint) in maps_in(object.get_mut("endpoints")) {
        let Some(Value::Object(mut topology)) = endpoint.take("topology") else {
            continue;
        };
        if let Some(node) = topology.take("kubernetes.io/hostname") {
            endpoint.fill("nodeName", node);
        }
        if let Some(zone) = topology.take("topology.kubernetes.io/zone") {
            endpoint.fill("zone", zone);
        }
        if !topology.is_empty() {
            endpoint.insert("deprecatedTopology".into(), topology.into());
            let message = "v1 has fields for the node and zone only, and ignores the rest, now in `deprecatedTopology`";
            notes.note(
                codes::OBSOLETE_FIELD_REMOVED,
                FieldPath::of("endpoints").index(index).key("topology"),
                message,
            );
        }
    }
}

/// The first versions had one address type for both families.
fn set_address_type(slice: &mut Map, notes: &mut Notes) {
    let endpoints = slice.field("endpoints").items();
    let addresses = || {
        endpoints
            .iter()
            .flat_map(|endpoint| endpoint["addresses"].items())
    };
    let has_ipv6 = addresses().any(|address| address.text().contains(':'));
    let has_ipv4 = addresses().any(|address| !address.text().contains(':'));
    let at = FieldPath::of("addressType");
    if has_ipv4 && has_ipv6 {
        notes.refuse(
            codes::CONVERSION_NEEDS_INPUT,
            at,
            "v1 needs one slice for IPv4 addresses and another for IPv6",
        );
        return;
    }
    let family = if has_ipv6 { "IPv6" } else { "IPv4" };
    notes.note(
        codes::VALUE_INFERRED,
        at,
        format!("set to {family}, going by the addresses"),
    );
    slice.set_before("endpoints", "addressType", family);
}
