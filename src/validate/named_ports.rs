//! Ports that an object calls by name, and that nothing which it selects has.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::codes;
use super::label_index::Labelled;
use crate::data::View;
use crate::diagnostic::Diagnostic;
use crate::kube::KubeVersion;
use crate::object::Object;
use crate::path::{FieldPath, Trail, visit_route};
use crate::schema::pods;

/// From this release, EndpointSlices have the named ports of native sidecars (kubernetes/kubernetes#128850).
const SIDECAR_PORTS_SINCE: KubeVersion = KubeVersion::v1(33);

/// How the ports start that a service mesh adds to a pod when it is created.
const INJECTED_PORTS: [&str; 3] = ["dapr-", "http-envoy-prom", "linkerd-"];

/// Where an object names ports of what it selects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PortNames {
    ServiceTargets,
    PolicyIngress,
    /// The route to a monitor's endpoints, each of which has a `port`.
    Scraped(&'static str),
}

/// A port is found by its name together with its protocol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct NamedPort<'o> {
    name: &'o str,
    protocol: &'o str,
}

impl<'o> NamedPort<'o> {
    /// `None` if the field is absent or holds a number.
    fn of(port: View<'o>, name_field: &str) -> Option<Self> {
        let name = port
            .at(name_field)
            .as_str()
            .filter(|name| !name.is_empty())?;
        let protocol = port.at("protocol").as_str().filter(|name| !name.is_empty());
        Some(Self {
            name,
            protocol: protocol.unwrap_or("TCP"),
        })
    }
}

/// The named ports of the selected pods or Services.
#[derive(Default)]
struct OfferedPorts<'o> {
    ordinary: HashSet<NamedPort<'o>>,
    of_sidecars: HashSet<NamedPort<'o>>,
}

impl<'o> OfferedPorts<'o> {
    fn of(selected: &[Labelled<'o>]) -> Self {
        let named = |holder: View<'o>| {
            let ports = holder.at("ports").items();
            ports.filter_map(|port| NamedPort::of(port, "name"))
        };
        let mut offered = Self::default();
        for entry in selected {
            let spec = entry.holder.at("spec");
            offered.ordinary.extend(named(spec));
            for container in spec.at("containers").items() {
                offered.ordinary.extend(named(container));
            }
            for container in spec.at("initContainers").items() {
                if pods::is_native_sidecar(&container.value()) {
                    offered.of_sidecars.extend(named(container));
                }
            }
        }
        offered
    }

    /// What the user may have meant in place of a port that is not there.
    fn advice(&self, wanted: NamedPort<'_>) -> String {
        let offered = self.ordinary.iter().chain(&self.of_sidecars);
        let names: BTreeSet<&str> = offered.map(|port| port.name).collect();
        if names.contains(wanted.name) {
            format!("the port of that name is not {}", wanted.protocol)
        } else if names.is_empty() {
            "give the port that name where it is declared".to_owned()
        } else {
            let names: Vec<&str> = names.into_iter().collect();
            format!("the named ports are {}", names.join(", "))
        }
    }
}

struct WantedPort<'o> {
    port: NamedPort<'o>,
    path: FieldPath,
}

fn wanted_ports(object: &Object, names: PortNames) -> Vec<WantedPort<'_>> {
    let route = match names {
        PortNames::ServiceTargets => "spec.ports.*",
        PortNames::PolicyIngress => "spec.ingress.*.ports.*",
        PortNames::Scraped(route) => route,
    };
    let field = if names == PortNames::ServiceTargets {
        "targetPort"
    } else {
        "port"
    };
    let mut wanted = Vec::new();
    visit_route(object.body(), route, &Trail::Root, &mut |holder, trail| {
        if let Some(port) = NamedPort::of(holder.into(), field)
            && !INJECTED_PORTS
                .iter()
                .any(|start| port.name.starts_with(start))
        {
            let path = trail.key(field).path();
            wanted.push(WantedPort { port, path });
        }
    });
    wanted
}

/// `selected` is what the object's selector matches, and is not empty. A port is missing only if all of them lack it.
pub fn missing(
    object: &Object,
    names: PortNames,
    selected: &[Labelled<'_>],
    version: KubeVersion,
) -> Vec<Diagnostic> {
    let wanted = wanted_ports(object, names);
    if wanted.is_empty() {
        return Vec::new();
    }
    let offered = OfferedPorts::of(selected);
    let mut warnings = Vec::new();
    for WantedPort { port, path } in wanted {
        if offered.ordinary.contains(&port) {
            continue;
        }
        if !offered.of_sidecars.contains(&port) {
            let message = format!("there is no port {:?} in {}", port.name, in_words(selected));
            let warning = object.warning(codes::MISSING_PORT, &path, message);
            warnings.push(warning.with_help(offered.advice(port)));
        } else if names == PortNames::ServiceTargets && version < SIDECAR_PORTS_SINCE {
            let message = format!(
                "only a native sidecar has the port {:?}, and a Service cannot find it by name before {SIDECAR_PORTS_SINCE}",
                port.name
            );
            let warning = object.warning(codes::SIDECAR_PORT_BY_NAME, &path, message);
            warnings.push(warning.with_help("write the port's number"));
        }
    }
    warnings
}

fn in_words(selected: &[Labelled<'_>]) -> String {
    match selected {
        [only] => format!("{} {:?}", only.object.kind(), only.object.name()),
        _ => format!(
            "any of the {} objects that the selector matches",
            selected.len()
        ),
    }
}
