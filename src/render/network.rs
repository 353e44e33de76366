//! Services and the Ingress.

use foldhash::HashSet;
use k8s_openapi::api::core::v1::{Container, Service, ServicePort, ServiceSpec};
use k8s_openapi::api::networking::v1::{
    HTTPIngressPath, HTTPIngressRuleValue, Ingress, IngressBackend, IngressRule,
    IngressServiceBackend, IngressSpec, IngressTLS, ServiceBackendPort,
};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::build::{Build, Stamp, linked, unless_empty};
use super::names::{self, shorten};
use crate::config::{IngressSettings, Place, ServiceSettings, StringMap};
use crate::diagnostic::Code;
use crate::path::FieldPath;

/// A port of a Service, and where it or its container port was written.
pub type Port<'o> = (ServicePort, Place<'o>);

/// A Service port for each port of these containers. A Service takes each number once, and needs distinct names as
/// soon as it has two ports.
pub fn ports_of<'c, 'o>(
    containers: impl IntoIterator<Item = (&'c Container, Place<'o>)>,
) -> Vec<Port<'o>> {
    let (mut ports, mut numbers) = (Vec::new(), HashSet::default());
    for (container, place) in containers {
        for (port, place) in place
            .at("ports")
            .each(container.ports.as_deref().unwrap_or_default())
        {
            // A number out of range is reported once, for the container.
            let number = port.container_port.clamp(1, u16::MAX.into());
            if numbers.insert((number, port.protocol.as_deref().unwrap_or("TCP"))) {
                let (name, protocol) = (
                    port.name.clone().filter(|name| !name.is_empty()),
                    port.protocol.clone(),
                );
                let target_port = Some(IntOrString::Int(number));
                let port = ServicePort {
                    name,
                    protocol,
                    port: number,
                    target_port,
                    ..Default::default()
                };
                ports.push((port, place));
            }
        }
    }
    let (needs_names, mut taken) = (ports.len() > 1, HashSet::default());
    for (port, _) in ports.iter_mut().filter(|_| needs_names) {
        if !port.name.clone().is_some_and(|name| taken.insert(name)) {
            port.name = Some(format!(
                "{}-{}",
                port.protocol.as_deref().unwrap_or("TCP").to_lowercase(),
                port.port
            ));
        }
    }
    ports
}

/// The pods that a Service or two stand in front of.
pub struct Backend<'b, 'o> {
    pub name: &'b str,
    pub selector: &'b StringMap,
    pub ports: Vec<Port<'o>>,
    /// The operator or workload.
    pub place: &'b Place<'o>,
}

impl<'o> Backend<'_, 'o> {
    /// Replaces the containers' ports with the Service's own, if it lists any.
    #[must_use]
    pub fn with_ports_of(mut self, settings: &ServiceSettings) -> Self {
        if !settings.ports.is_empty() {
            let listed = self.place.at("service.ports").each(&settings.ports);
            self.ports = listed
                .map(|(port, place)| (ServicePort::clone(port), place))
                .collect();
        }
        self
    }

    pub fn render_service(&self, settings: &ServiceSettings, stamp: &Stamp, build: &mut Build<'_>) {
        let place = self.place.at("service");
        if self.ports.is_empty() && settings.external_name.is_none() {
            let help = "give a container `ports`, or set `service: {enabled: false}`";
            return build.report(
                place
                    .error(Code::UNSORTED, "the Service has no ports")
                    .with_help(help),
            );
        }
        let spec = ServiceSpec {
            type_: Some(settings.service_type.to_string()),
            selector: Some(self.selector.clone()),
            ports: self.service_ports(),
            external_ips: settings.external_ips.clone(),
            load_balancer_ip: settings.load_balancer_ip.clone(),
            load_balancer_source_ranges: settings.load_balancer_source_ranges.clone(),
            external_name: settings.external_name.clone(),
            ..ServiceSpec::default()
        };
        let metadata = build.metadata(
            &stamp.annotated(&settings.annotations),
            self.name,
            names::LABEL,
        );
        let others = [("spec", ""), ("metadata", "")]
            .map(|(field, key)| (FieldPath::of(field), place.at(key)));
        build.add(
            &Service {
                metadata,
                spec: Some(spec),
                status: None,
            },
            linked(&place, self.port_links().chain(others)),
        );
    }

    /// The Service that gives each pod of a StatefulSet its DNS name. Returns its name.
    pub fn render_headless(&self, stamp: &Stamp, build: &mut Build<'_>) -> String {
        let name = shorten(&format!("{}-endpoints", self.name), names::LABEL);
        let spec = ServiceSpec {
            type_: Some("ClusterIP".into()),
            cluster_ip: Some("None".into()),
            publish_not_ready_addresses: Some(true),
            selector: Some(self.selector.clone()),
            ports: self.service_ports(),
            ..ServiceSpec::default()
        };
        let metadata = build.metadata(stamp, &name, names::LABEL);
        build.add(
            &Service {
                metadata,
                spec: Some(spec),
                status: None,
            },
            linked(self.place, self.port_links()),
        );
        name
    }

    fn service_ports(&self) -> Option<Vec<ServicePort>> {
        unless_empty(self.ports.iter().map(|(port, _)| port.clone()).collect())
    }

    fn port_links(&self) -> impl Iterator<Item = (FieldPath, Place<'o>)> {
        self.ports
            .iter()
            .enumerate()
            .map(|(at, (_, place))| (FieldPath::of("spec.ports").index(at), place.clone()))
    }

    /// The port that an Ingress names, or else the first.
    fn ingress_port(
        &self,
        settings: &IngressSettings,
        place: &Place<'_>,
        build: &mut Build<'_>,
    ) -> Option<i32> {
        let is_wanted = |port: &&ServicePort| match &settings.port {
            None => true,
            Some(IntOrString::Int(number)) => port.port == *number,
            Some(IntOrString::String(name)) => port.name.as_ref() == Some(name),
        };
        let ports = || self.ports.iter().map(|(port, _)| port);
        ports().find(is_wanted).map(|port| port.port).or_else(|| {
            let known: Vec<String> = ports()
                .map(|it| it.name.clone().unwrap_or_else(|| it.port.to_string()))
                .collect();
            build.refuse(match known.as_slice() {
                [] => place
                    .error(Code::UNSORTED, "an Ingress needs a Service with a port")
                    .with_help("give a container `ports`"),
                _ => place
                    .at("port")
                    .error(Code::UNSORTED, "the Service has no such port")
                    .with_help(format!("it has {}", known.join(", "))),
            })
        })
    }

    pub fn render_ingress(
        &self,
        settings: &IngressSettings,
        route: Route,
        stamp: &Stamp,
        build: &mut Build<'_>,
    ) {
        let place = self.place.at("ingress");
        let Some(number) = self.ingress_port(settings, &place, build) else {
            return;
        };
        let port = Some(ServiceBackendPort {
            number: Some(number),
            name: None,
        });
        let service = Some(IngressServiceBackend {
            name: shorten(self.name, names::LABEL),
            port,
        });
        let backend = IngressBackend {
            service,
            resource: None,
        };
        let paths = vec![HTTPIngressPath {
            path: Some(route.path),
            path_type: route.path_type.into(),
            backend,
        }];
        let tls = |secret: &String| IngressTLS {
            hosts: Some(vec![settings.host.clone()]),
            secret_name: Some(secret.clone()),
        };
        let spec = IngressSpec {
            ingress_class_name: route.class,
            rules: Some(vec![IngressRule {
                host: Some(settings.host.clone()),
                http: Some(HTTPIngressRuleValue { paths }),
            }]),
            tls: settings.tls_secret.as_ref().map(|secret| vec![tls(secret)]),
            default_backend: None,
        };
        let (rule, tls) = (
            FieldPath::of("spec.rules").index(0),
            FieldPath::of("spec.tls").index(0),
        );
        let links = [
            (FieldPath::of("metadata.annotations"), "annotations"),
            (FieldPath::of("spec.ingressClassName"), "class"),
            (rule.key("host"), "host"),
            (rule.key("http"), "path"),
            (tls.key("hosts"), "host"),
            (tls.key("secretName"), "tlsSecret"),
        ];
        let origin = linked(&place, links.map(|(field, key)| (field, place.at(key))));
        let metadata = build.metadata(
            &stamp.annotated(&settings.annotations),
            self.name,
            names::OBJECT,
        );
        build.add(
            &Ingress {
                metadata,
                spec: Some(spec),
                status: None,
            },
            origin,
        );
    }
}

/// The parts of an Ingress that Juju chooses differently.
pub struct Route {
    pub class: Option<String>,
    pub path: String,
    pub path_type: &'static str,
}
