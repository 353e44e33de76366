//! The Ingress in front of a workload's Service.

use k8s_openapi::api::networking::v1::{
    HTTPIngressPath, HTTPIngressRuleValue, Ingress, IngressBackend, IngressRule,
    IngressServiceBackend, IngressSpec, IngressTLS, ServiceBackendPort,
};

use super::build::Build;
use super::links::FieldLinks;
use super::names::{self, shorten};
use super::service::Backend;
use super::stamp::MetadataStamp;
use crate::config::{ConfigPlace, IngressSettings};
use crate::object::Origin;
use crate::path::FieldPath;

/// The parts of an Ingress that Juju chooses differently.
pub struct IngressRouting {
    pub class: Option<String>,
    pub path: String,
    pub path_type: &'static str,
}

pub fn render(
    backend: &Backend<'_, '_>,
    name: &str,
    settings: &IngressSettings,
    routing: IngressRouting,
    stamp: &MetadataStamp,
    build: &mut Build<'_>,
) {
    let place = backend.place.at("ingress");
    let Some(port) = backend.chosen_port(settings.port.as_ref(), "an Ingress", &place, build)
    else {
        return;
    };
    let path = HTTPIngressPath {
        path: Some(routing.path),
        path_type: routing.path_type.into(),
        backend: service_backend(backend.name, port),
    };
    let rule = IngressRule {
        host: Some(settings.host.clone()),
        http: Some(HTTPIngressRuleValue { paths: vec![path] }),
    };
    let spec = IngressSpec {
        ingress_class_name: routing.class,
        rules: Some(vec![rule]),
        tls: tls(settings),
        default_backend: None,
    };
    let stamp = stamp.annotated(&settings.annotations);
    let ingress = Ingress {
        metadata: build.metadata(&stamp, name, names::OBJECT),
        spec: Some(spec),
        status: None,
    };
    build.add(&ingress, origin(&place));
}

fn service_backend(service: &str, port_number: i32) -> IngressBackend {
    let port = ServiceBackendPort {
        number: Some(port_number),
        name: None,
    };
    let service = IngressServiceBackend {
        name: shorten(service, names::LABEL),
        port: Some(port),
    };
    IngressBackend {
        service: Some(service),
        resource: None,
    }
}

fn tls(settings: &IngressSettings) -> Option<Vec<IngressTLS>> {
    let secret = settings.tls_secret.clone()?;
    Some(vec![IngressTLS {
        hosts: Some(vec![settings.host.clone()]),
        secret_name: Some(secret),
    }])
}

fn origin(place: &ConfigPlace<'_>) -> Origin {
    let rule = FieldPath::of("spec.rules").index(0);
    let tls = FieldPath::of("spec.tls").index(0);
    let mut links = FieldLinks::default();
    links.add("metadata.annotations", &place.at("annotations"));
    links.add("spec.ingressClassName", &place.at("class"));
    links.add_path(rule.key("host"), &place.at("host"));
    links.add_path(rule.key("http"), &place.at("path"));
    links.add_path(tls.key("hosts"), &place.at("host"));
    links.add_path(tls.key("secretName"), &place.at("tlsSecret"));
    links.into_origin(place)
}
