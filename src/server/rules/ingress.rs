//! Ingresses and their classes.

use super::text::{self, domain_prefixed_path, ip, path_segment, wildcard_host};
use crate::kube::KubeVersion;
use crate::kube::syntax::{Verdict, dns_1035_label, dns_label, dns_subdomain, require};
use crate::server::node::Node;

pub fn ingress(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at("rules").required_if(
        !spec.has("defaultBackend"),
        "unless there is a `defaultBackend`",
    );
    spec.get("defaultBackend").inspect(backend);
    let class = spec.at("ingressClassName");
    let annotation = object
        .at("metadata.annotations")
        .entry("kubernetes.io/ingress.class");
    let differs = class.is(dns_subdomain).is_set()
        && annotation.is_set()
        && class.text() != annotation.text();
    annotation.fail_if(differs, "must be the same as `spec.ingressClassName`");
    for tls in spec.each("tls") {
        tls.at("hosts").all(wildcard_host);
        tls.at("secretName").nonzero().is(dns_subdomain);
    }
    for rule in spec.each("rules") {
        let host = rule.at("host").nonzero();
        host.fail_if(
            ip(host.text()).is_ok(),
            "must be a DNS name, not an IP address",
        )
        .is(wildcard_host);
        if let Some(http) = rule.get("http") {
            http.at("paths")
                .required()
                .items()
                .for_each(|it| route(&it));
        }
    }
}

fn route(route: &Node<'_>) {
    let path = route.at("path");
    let is_exact = matches!(route.at("pathType").required().text(), "Exact" | "Prefix");
    path.fail_if(
        (is_exact || path.is_filled()) && !path.text().starts_with('/'),
        "must start with `/`",
    );
    if is_exact {
        path.is(plain_path);
    }
    backend(route.at("backend").required());
}

fn plain_path(path: &str) -> Verdict {
    let has_detour = ["//", "/./", "/../", "%2f", "%2F"]
        .iter()
        .any(|detour| path.contains(detour));
    require(
        !has_detour && !path.ends_with("/.") && !path.ends_with("/.."),
        "must not hold `//`, `%2f`, `/.` or `/..`",
    )
}

fn backend(backend: &Node<'_>) {
    backend.exactly_one_of(&["service", "resource"]);
    backend.get("resource").inspect(typed_reference);
    if let Some(service) = backend.get("service") {
        let syntax = if service.release() <= KubeVersion::v1(35) {
            dns_1035_label
        } else {
            dns_label
        };
        service.at("name").required().is(syntax);
        service
            .at("port")
            .required()
            .exactly_one_of(&["name", "number"]);
        text::port(&service.at("port.name"));
        text::port(&service.at("port.number"));
    }
}

fn typed_reference(reference: &Node<'_>) {
    reference.at("apiGroup").is(dns_subdomain);
    for field in ["kind", "name"] {
        reference.at(field).required().is(path_segment);
    }
}

pub fn class(object: &Node<'_>) {
    object
        .at("spec.controller")
        .required()
        .at_most(250)
        .is(domain_prefixed_path);
    if let Some(parameters) = object.get("spec.parameters") {
        typed_reference(&parameters);
        let is_namespaced = parameters
            .at("scope")
            .one_of(&["Cluster", "Namespace"])
            .text()
            == "Namespace";
        parameters
            .at("namespace")
            .exactly_if(is_namespaced, "with `scope: Namespace`")
            .is(dns_label);
    }
}
