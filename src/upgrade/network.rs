//! Ingress and EndpointSlice.

use serde_json::Value;

use super::edit::{MapExt, map_in, maps_in};
use super::kinds::Step;
use super::notes::Notes;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

pub fn ingress(object: &mut Map, step: Step<'_>, notes: &mut Notes) {
    let Some(spec) = map_in(object, "spec").filter(|_| step.new_version() == "v1") else {
        return;
    };
    backend(spec, &FieldPath::of("spec"), notes);
    spec.rename("backend", "defaultBackend");
    for (rule_index, rule) in maps_in(spec.get_mut("rules")) {
        let paths = FieldPath::of("spec.rules")
            .index(rule_index)
            .keys("http.paths");
        for (index, path) in maps_in(map_in(rule, "http").and_then(|http| http.get_mut("paths"))) {
            if !path.has("pathType") {
                path.set_before("backend", "pathType", "ImplementationSpecific");
            }
            backend(path, &paths.index(index), notes);
        }
    }
}

fn backend(holder: &mut Map, at: &FieldPath, notes: &mut Notes) {
    let Some(backend) = map_in(holder, "backend") else {
        return;
    };
    // A dump spells out the empty service of a backend that is a resource.
    backend.retain(|key, value| !(key.starts_with("service") && value.is_zero()));
    if let Ok(number) = backend.field("servicePort").text().parse::<u16>() {
        backend.insert("servicePort".into(), number.into());
        notes.note(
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

const TOPOLOGY: [(&str, &str); 2] = [
    ("kubernetes.io/hostname", "nodeName"),
    ("topology.kubernetes.io/zone", "zone"),
];

pub fn endpoint_slice(object: &mut Map, step: Step<'_>, notes: &mut Notes) {
    if step.new_version() != "v1" {
        return;
    }
    if matches!(object.field("addressType").text(), "" | "IP") {
        address_family(object, notes);
    }
    for (index, endpoint) in maps_in(object.get_mut("endpoints")) {
        let Some(Value::Object(mut topology)) = endpoint.take("topology") else {
            continue;
        };
        for (label, field) in TOPOLOGY {
            topology
                .take(label)
                .into_iter()
                .for_each(|value| endpoint.fill(field, value));
        }
        if !topology.is_empty() {
            endpoint.insert("deprecatedTopology".into(), topology.into());
            let message = "v1 has fields for the node and zone only, and ignores the rest, now in `deprecatedTopology`";
            notes.note(
                FieldPath::of("endpoints").index(index).key("topology"),
                message,
            );
        }
    }
}

/// The first versions had one address type for both families.
fn address_family(slice: &mut Map, notes: &mut Notes) {
    let addresses = slice
        .field("endpoints")
        .items()
        .iter()
        .flat_map(|endpoint| endpoint["addresses"].items());
    let (v6, v4): (Vec<&Value>, Vec<&Value>) =
        addresses.partition(|address| address.text().contains(':'));
    let at = FieldPath::of("addressType");
    let family = match (v4.is_empty(), v6.is_empty()) {
        (false, false) => {
            return notes.refuse(
                at,
                "v1 needs one slice for IPv4 addresses and another for IPv6",
            );
        }
        (_, true) => "IPv4",
        (true, false) => "IPv6",
    };
    notes.note(at, format!("set to {family}, going by the addresses"));
    slice.set_before("endpoints", "addressType", family);
}
