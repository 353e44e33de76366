//! How the server reaches a webhook, for admission or for a CRD's conversion.
//!
//! These rules follow `staging/src/k8s.io/apiserver/pkg/util/webhook/validation.go`.

use super::text;
use crate::kube::syntax::{Verdict, dns_1035_label, dns_subdomain, require};
use crate::server::node::Node;

/// Follows `validateAdmissionReviewVersions` in `pkg/apis/admissionregistration/validation/validation.go`.
pub fn review_versions(versions: &Node<'_>) {
    versions.required().unique_items().all(dns_1035_label);
    if !versions.holds("v1") && !versions.holds("v1beta1") {
        versions.fail("must hold v1 or v1beta1");
    }
}

/// Follows `ValidateWebhookURL` and `ValidateWebhookService`.
pub fn client_config(config: &Node<'_>) {
    config.required();
    config.exactly_one_of(&["url", "service"]);
    config.at("url").is(url);
    if let Some(service) = config.get("service") {
        service.requires(&["name", "namespace"]);
        text::port(&service.at("port"));
        service.at("path").nonzero().is(service_path);
    }
}

fn url(url: &str) -> Verdict {
    let rest = match url.split_once("://") {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => rest,
        _ => return Err("must start with https://"),
    };
    // An empty query or fragment counts as none.
    let rest = rest.trim_end_matches(['?', '#']);
    let host = rest.split('/').next().unwrap_or_default();
    require(!host.is_empty() && !host.contains(' '), "must have a host")?;
    require(
        !host.contains('@') && !rest.contains(['?', '#']),
        "must have no user, query or fragment",
    )
}

fn service_path(path: &str) -> Verdict {
    let segments = path.strip_prefix('/').ok_or("must start with `/`")?;
    let is_plain = segments
        .split_terminator('/')
        .all(|segment| dns_subdomain(segment).is_ok());
    require(
        is_plain,
        "must be made of lower-case DNS names, with one `/` between them",
    )
}
