//! Services, and the ports that they take from containers.

use foldhash::HashSet;
use k8s_openapi::api::core::v1::{Container, Service, ServicePort, ServiceSpec};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::build::{Build, unless_empty};
use super::codes;
use super::links::FieldLinks;
use super::names::{self, shorten};
use super::stamp::MetadataStamp;
use crate::config::{ConfigPlace, ServiceSettings, StringMap, Workload};
use crate::path::FieldPath;

const DEFAULT_PROTOCOL: &str = "TCP";
/// The `clusterIP` of a headless Service.
const NO_ADDRESS: &str = "None";

/// A port of a Service.
pub struct ExposedPort<'o> {
    pub spec: ServicePort,
    /// Where it or its container port was written.
    pub place: ConfigPlace<'o>,
}

/// A Service port for each port of the workload's main containers.
pub fn ports_of_workload<'o>(workload: &Workload, place: &ConfigPlace<'o>) -> Vec<ExposedPort<'o>> {
    let containers = place.at("containers").each(&workload.containers);
    ports_of(containers.map(|(container, place)| (&**container, place)))
}

/// A Service port for each port of these containers. A Service takes each number once for each protocol.
pub fn ports_of<'c, 'o>(
    containers: impl IntoIterator<Item = (&'c Container, ConfigPlace<'o>)>,
) -> Vec<ExposedPort<'o>> {
    let mut ports = Vec::new();
    let mut taken = HashSet::default();
    for (container, place) in containers {
        let container_ports = container.ports.as_deref().unwrap_or_default();
        for (port, place) in place.at("ports").each(container_ports) {
            // A number out of range is reported once, for the container.
            let number = port.container_port.clamp(1, u16::MAX.into());
            let protocol = port.protocol.as_deref().unwrap_or(DEFAULT_PROTOCOL);
            if !taken.insert((number, protocol)) {
                continue;
            }
            let spec = ServicePort {
                name: port.name.clone().filter(|name| !name.is_empty()),
                protocol: port.protocol.clone(),
                port: number,
                target_port: Some(IntOrString::Int(number)),
                ..ServicePort::default()
            };
            ports.push(ExposedPort { spec, place });
        }
    }
    // A Service needs distinct names as soon as it has two ports.
    if ports.len() > 1 {
        give_distinct_names(&mut ports);
    }
    ports
}

fn give_distinct_names(ports: &mut [ExposedPort<'_>]) {
    let mut taken = HashSet::default();
    for ExposedPort { spec, .. } in ports {
        if let Some(name) = &spec.name
            && taken.insert(name.clone())
        {
            continue;
        }
        let protocol = spec.protocol.as_deref().unwrap_or(DEFAULT_PROTOCOL);
        spec.name = Some(format!("{}-{}", protocol.to_lowercase(), spec.port));
    }
}

/// The pods that a Service or two stand in front of.
pub struct Backend<'b, 'o> {
    pub name: &'b str,
    pub selector: &'b StringMap,
    pub ports: Vec<ExposedPort<'o>>,
    /// The operator or workload.
    pub place: &'b ConfigPlace<'o>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServiceRole {
    Ordinary,
    /// It gives each pod of a StatefulSet its DNS name.
    Headless,
}

/// The ports that the settings at this place list.
pub fn listed_ports<'o>(
    settings: &ServiceSettings,
    place: &ConfigPlace<'o>,
) -> Vec<ExposedPort<'o>> {
    let mut ports = Vec::new();
    for (port, place) in place.at("ports").each(&settings.ports) {
        let spec = ServicePort::clone(port);
        ports.push(ExposedPort { spec, place });
    }
    ports
}

impl Backend<'_, '_> {
    pub fn service_name(&self) -> String {
        shorten(self.name, names::LABEL)
    }

    /// Replaces the containers' ports with the Service's own, if it lists any.
    pub fn use_listed_ports(&mut self, settings: &ServiceSettings) {
        if !settings.ports.is_empty() {
            self.ports = listed_ports(settings, &self.place.at("service"));
        }
    }

    /// The number of the port with this name or number, or of the first. Without one, the key at `place` is reported.
    pub fn chosen_port(
        &self,
        wanted: Option<&IntOrString>,
        what: &str,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) -> Option<i32> {
        if self.ports.is_empty() {
            let message = format!("{what} needs a Service with a port");
            let problem = place.error(codes::INGRESS_WITHOUT_BACKEND, message);
            return build.refuse(problem.with_help("give a container `ports`"));
        }
        let mut specs = self.ports.iter().map(|port| &port.spec);
        if let Some(port) = specs.find(|port| is_wanted(port, wanted)) {
            let is_tcp =
                |port: &ServicePort| matches!(port.protocol.as_deref(), None | Some("TCP"));
            let mut namesakes = self
                .ports
                .iter()
                .filter(|other| other.spec.port == port.port);
            if !namesakes.any(|other| is_tcp(&other.spec)) {
                let message = format!("{what} needs TCP, which the port {} is not", port.port);
                let warning = place.at("port").warning(codes::BACKEND_NOT_TCP, message);
                build.report(warning.with_help("choose another with `port`"));
            }
            return Some(port.port);
        }
        let known: Vec<String> = self
            .ports
            .iter()
            .map(|port| name_or_number(&port.spec))
            .collect();
        let problem = place.at("port").error(
            codes::INGRESS_WITHOUT_BACKEND,
            "the Service has no such port",
        );
        build.refuse(problem.with_help(format!("it has {}", known.join(", "))))
    }

    /// Renders the part's main Service, under the backend's name.
    pub fn render_service(
        &self,
        settings: &ServiceSettings,
        stamp: &MetadataStamp,
        build: &mut Build<'_>,
    ) {
        let place = self.place.at("service");
        self.render_as(
            &self.service_name(),
            ServiceRole::Ordinary,
            settings,
            stamp,
            &place,
            build,
        );
    }

    /// Renders a headless Service without settings, and returns its name.
    pub fn render_headless(&self, stamp: &MetadataStamp, build: &mut Build<'_>) -> String {
        let name = shorten(&format!("{}-endpoints", self.name), names::LABEL);
        let settings = ServiceSettings::default();
        self.render_as(
            &name,
            ServiceRole::Headless,
            &settings,
            stamp,
            self.place,
            build,
        );
        name
    }

    /// Renders the Service whose settings stand at `place`, under the backend's name as it is.
    pub fn render_named(
        &self,
        role: ServiceRole,
        settings: &ServiceSettings,
        stamp: &MetadataStamp,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        self.render_as(self.name, role, settings, stamp, place, build);
    }

    fn render_as(
        &self,
        name: &str,
        role: ServiceRole,
        settings: &ServiceSettings,
        stamp: &MetadataStamp,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) {
        let mut spec = ServiceSpec {
            type_: Some(settings.service_type.to_string()),
            selector: Some(self.selector.clone()),
            ports: self.service_ports(),
            external_ips: settings.external_ips.clone(),
            load_balancer_ip: settings.load_balancer_ip.clone(),
            load_balancer_source_ranges: settings.load_balancer_source_ranges.clone(),
            external_name: settings.external_name.clone(),
            ..settings.fields.typed()
        };
        if role == ServiceRole::Headless {
            spec.cluster_ip.get_or_insert_with(|| NO_ADDRESS.into());
            spec.publish_not_ready_addresses.get_or_insert(true);
        }
        let needs_ports =
            spec.external_name.is_none() && spec.cluster_ip.as_deref() != Some(NO_ADDRESS);
        if needs_ports && self.ports.is_empty() {
            let problem = place.error(codes::SERVICE_WITHOUT_PORTS, "the Service has no ports");
            let help = "give a container `ports`, or set `service: {enabled: false}`";
            build.report(problem.with_help(help));
            return;
        }
        let stamp = stamp.annotated(&settings.annotations);
        let service = Service {
            metadata: build.metadata(&stamp, name, names::UNLIMITED),
            spec: Some(spec),
            status: None,
        };
        // The settings' keys are spelt as the fields of the Service's `spec` and `metadata` are.
        let mut links = self.port_links();
        links.add("spec", place);
        links.add("metadata", place);
        build.add(&service, links.into_origin(place));
    }

    fn service_ports(&self) -> Option<Vec<ServicePort>> {
        unless_empty(self.ports.iter().map(|port| port.spec.clone()).collect())
    }

    fn port_links(&self) -> FieldLinks {
        let mut links = FieldLinks::default();
        for (index, port) in self.ports.iter().enumerate() {
            links.add_path(FieldPath::of("spec.ports").index(index), &port.place);
        }
        links
    }
}

/// A key that names no port takes any, and so gets the first.
fn is_wanted(port: &ServicePort, wanted: Option<&IntOrString>) -> bool {
    match wanted {
        None => true,
        Some(IntOrString::Int(number)) => port.port == *number,
        Some(IntOrString::String(name)) => port.name.as_ref() == Some(name),
    }
}

fn name_or_number(port: &ServicePort) -> String {
    port.name.clone().unwrap_or_else(|| port.port.to_string())
}
