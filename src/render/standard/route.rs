//! The HTTPRoute in front of a part's Service.

use serde_json::{Value, json};

use super::companion_draft::CompanionDraft;
use crate::config::{self, ConfigPlace, RouteSettings};
use crate::kube::syntax;
use crate::object::ValueExt;
use crate::render::build::{Build, to_value};
use crate::render::part::Part;
use crate::render::service::Backend;

pub fn render(
    settings: &RouteSettings,
    backend: &Backend<'_, '_>,
    part: &Part<'_>,
    build: &mut Build<'_>,
) {
    let place = part.place.at("route");
    if settings.parent_refs.is_empty() {
        let message = "a route needs a Gateway, or no request reaches it";
        build.report(
            place
                .at("parentRefs")
                .error(config::codes::INVALID_VALUE, message),
        );
    }
    for (hostname, place) in place.at("hostnames").each(&settings.hostnames) {
        let without_wildcard = hostname.strip_prefix("*.").unwrap_or(hostname);
        if let Err(rule) = syntax::dns_subdomain(without_wildcard) {
            build.report(place.error(config::codes::INVALID_VALUE, rule));
        }
    }
    let Some(port) = backend.chosen_port(settings.port.as_ref(), "a route", &place, build) else {
        return;
    };

    let mut spec = json!({"parentRefs": settings.parent_refs});
    if !settings.hostnames.is_empty() {
        spec["hostnames"] = to_value(&settings.hostnames);
    }
    spec["rules"] = if settings.rules.is_empty() {
        json!([{}])
    } else {
        to_value(&settings.rules)
    };
    config::remove_nulls(&mut spec);
    for (rule, place) in place.at("rules").each(spec["rules"].items()) {
        check_backends(rule, &place, build);
    }
    for rule in spec["rules"].items_mut() {
        if rule.get("backendRefs").is_none() && !redirects(rule) {
            rule["backendRefs"] = json!([{"name": backend.service_name(), "port": port}]);
        }
    }

    let draft = CompanionDraft {
        name: settings.name.as_deref(),
        labels: &settings.labels,
        annotations: &settings.annotations,
        spec,
        place,
    };
    draft.render("gateway.networking.k8s.io/v1", "HTTPRoute", part, build);
}

/// The Gateway API refuses a reference to a Service that names no port.
fn check_backends(rule: &Value, place: &ConfigPlace<'_>, build: &mut Build<'_>) {
    for (backend, place) in place.at("backendRefs").each(rule["backendRefs"].items()) {
        let is_service =
            backend["group"].is_zero() && matches!(backend["kind"].text(), "" | "Service");
        if is_service && backend["port"].is_null() {
            let problem = place
                .at("port")
                .error(config::codes::MISSING_KEY, "this key is required");
            build
                .report(problem.with_help("or leave out `backendRefs`, to get the part's Service"));
        }
    }
}

/// The Gateway API refuses a rule that both redirects and has backends.
fn redirects(rule: &Value) -> bool {
    let filters = rule["filters"].items();
    filters
        .iter()
        .any(|filter| filter["type"] == "RequestRedirect")
}
