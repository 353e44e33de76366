//! Ingresses and their classes.
//!
//! These rules follow `pkg/apis/networking/validation/validation.go`.

use super::codes;
use super::text::{self, domain_prefixed_path, ip, path_segment, wildcard_host};

use crate::diagnostic::Diagnostic;
use crate::kube::syntax::{Verdict, dns_label, dns_subdomain, require};
use crate::object::Object;
use crate::path::FieldPath;
use crate::server::node::Node;

const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

/// Follows `ValidateIngressCreate` and `ValidateIngressSpec`.
pub fn ingress(object: &Node<'_>) {
    let spec = object.at("spec");
    let rules = spec.at("rules");
    if let Some(default_backend) = spec.get("defaultBackend") {
        backend(&default_backend);
    } else {
        rules.required_here("unless there is a `defaultBackend`");
    }

    let class = spec.at("ingressClassName");
    class.is(dns_subdomain);
    let annotations = object.at("metadata.annotations");
    let annotation = annotations.entry(CLASS_ANNOTATION);
    if class.is_set() && annotation.is_set() && class.text() != annotation.text() {
        annotation.fail("must be the same as `spec.ingressClassName`");
    }

    for tls in spec.each("tls") {
        tls.at("hosts").all(wildcard_host);
        tls.at("secretName").nonzero().is(dns_subdomain);
    }
    for entry in rules.items() {
        rule(&entry);
    }
}

/// An update may give an Ingress a class that its annotation contradicts.
pub fn is_for_creation_only(object: &Object, problem: &Diagnostic) -> bool {
    object.kind() == "Ingress"
        && *problem.path() == FieldPath::of("metadata.annotations").key(CLASS_ANNOTATION)
}

/// Follows `validateIngressRules`.
fn rule(rule: &Node<'_>) {
    rule.at("host").nonzero().is(rule_host);
    if let Some(http) = rule.get("http") {
        let paths = http.at("paths");
        paths.required();
        for entry in paths.items() {
            http_path(&entry);
        }
    }
}

fn rule_host(host: &str) -> Verdict {
    require(ip(host).is_err(), "must be a DNS name, not an IP address")?;
    wildcard_host(host)
}

/// Follows `validateHTTPIngressPath`.
fn http_path(entry: &Node<'_>) {
    let path_type = entry.at("pathType");
    path_type.required();

    let path = entry.at("path");
    let is_literal = matches!(path_type.text(), "Exact" | "Prefix");
    let needs_slash = is_literal || path.is_filled();
    if needs_slash && !path.text().starts_with('/') {
        path.fail_as(codes::WRONG_FORMAT, "must start with `/`");
    }
    if is_literal {
        path.is(plain_path);
    }
    backend(&entry.at("backend"));
}

fn plain_path(path: &str) -> Verdict {
    const DETOURS: [&str; 5] = ["//", "/./", "/../", "%2f", "%2F"];
    let has_detour = DETOURS.iter().any(|detour| path.contains(detour));
    let ends_in_dots = path.ends_with("/.") || path.ends_with("/..");
    require(
        !has_detour && !ends_in_dots,
        "must not hold `//`, `%2f`, `/.` or `/..`",
    )
}

/// Follows `validateIngressBackend`.
fn backend(backend: &Node<'_>) {
    backend.required();
    backend.exactly_one_of(&["service", "resource"]);
    if let Some(resource) = backend.get("resource") {
        typed_reference(&resource);
    }
    let Some(service) = backend.get("service") else {
        return;
    };
    super::service::service_name(service.at("name").required());

    let port = service.at("port");
    port.required().exactly_one_of(&["name", "number"]);
    text::port(&port.at("name"));
    text::port(&port.at("number"));
}

/// Follows `validateIngressTypedLocalObjectReference`.
fn typed_reference(reference: &Node<'_>) {
    reference.at("apiGroup").is(dns_subdomain);
    for field in ["kind", "name"] {
        reference.at(field).required().is(path_segment);
    }
}

/// Follows `validateIngressClassSpec`.
pub fn class(object: &Node<'_>) {
    let controller = object.at("spec.controller");
    controller.required().at_most(250).is(domain_prefixed_path);

    if let Some(parameters) = object.get("spec.parameters") {
        typed_reference(&parameters);
        let scope = parameters.at("scope");
        scope.one_of(&["Cluster", "Namespace"]);
        let namespace = parameters.at("namespace");
        namespace.exactly_if(scope.text() == "Namespace", "with `scope: Namespace`");
        namespace.is(dns_label);
    }
}
