//! The ServiceMonitor of a part's Service.

use serde_json::json;

use super::companion_draft::CompanionDraft;
use crate::config::{self, ConfigPlace, MonitorSettings, StringMap};
use crate::render::build::{Build, to_value};
use crate::render::part::Part;
use crate::render::service::Backend;
use crate::render::stamp::{map_of, merged};
use crate::render::{codes, labels};

/// A part's Services share their labels and often their ports, so without this one each pod would be scraped twice.
pub fn marker(service_name: &str) -> StringMap {
    map_of(&[("dryrig/monitored", service_name)])
}

/// `service_labels` are those of the Service, before its marker.
pub fn render(
    settings: &MonitorSettings,
    backend: &Backend<'_, '_>,
    service_labels: &StringMap,
    part: &Part<'_>,
    build: &mut Build<'_>,
) {
    let place = part.place.at("monitor");
    check_endpoints(settings, backend, &place.at("endpoints"), build);

    let selected = merged(&[
        &labels::identifying(service_labels),
        &marker(&backend.service_name()),
    ]);
    let mut spec = to_value(settings);
    config::remove_nulls(&mut spec);
    spec["selector"] = json!({"matchLabels": selected});
    let draft = CompanionDraft {
        name: settings.name.as_deref(),
        labels: &settings.labels,
        annotations: &settings.annotations,
        spec,
        place,
    };
    draft.render("monitoring.coreos.com/v1", "ServiceMonitor", part, build);
}

/// Prometheus passes over a port that the Service does not have, and says nothing.
fn check_endpoints(
    settings: &MonitorSettings,
    backend: &Backend<'_, '_>,
    list: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) {
    if settings.endpoints.is_empty() {
        let message = "a monitor needs an endpoint, or nothing is scraped";
        build.report(list.error(config::codes::INVALID_VALUE, message));
    }
    let names: Vec<&str> = backend
        .ports
        .iter()
        .filter_map(|port| port.spec.name.as_deref())
        .collect();
    for (endpoint, place) in list.each(&settings.endpoints) {
        let Some(wanted) = endpoint.port.as_deref() else {
            continue;
        };
        if names.contains(&wanted) {
            continue;
        }
        let help = if names.is_empty() {
            "give the container's port a `name`".to_owned()
        } else {
            format!("it has {}", names.join(", "))
        };
        let problem = place.at("port").error(
            codes::INGRESS_WITHOUT_BACKEND,
            "the Service has no port of this name",
        );
        build.report(problem.with_help(help));
    }
}
