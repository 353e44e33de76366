//! A part's Services, and the Ingress, route and monitor that point at them.

use super::{monitor, route};
use crate::config::{ConfigPlace, HeadlessService, IngressSettings, ServiceSettings, WorkloadType};
use crate::kube::syntax;
use crate::render::build::Build;
use crate::render::codes;
use crate::render::ingress::{self, IngressRouting};
use crate::render::names::{self, shorten};
use crate::render::part::Part;
use crate::render::service::{self, Backend, ServiceRole};
use crate::render::stamp::MetadataStamp;

/// One of a part's Services, other than the headless one.
struct PartService<'s> {
    /// Its key under `services`. The main Service has none.
    key: Option<&'s str>,
    name: String,
    settings: &'s ServiceSettings,
    place: ConfigPlace<'s>,
}

/// Renders them all, and returns the name of the Service that governs a StatefulSet's pods.
pub fn render(part: &Part<'_>, build: &mut Build<'_>) -> String {
    let no_settings = ServiceSettings::default();
    let services = services_of(part, &no_settings, build);
    let main = &services[0];
    let governing = render_headless(part, main, build);
    for service in &services {
        if service.is_rendered(part) {
            service.render(part, build);
        }
    }

    let place = &part.place;
    if let Some(settings) = part.ingress
        && let Some(service) = chosen(&services, None, "an Ingress", &place.at("ingress"), build)
    {
        let backend = service.backend(part);
        ingress::render(
            &backend,
            &part.name,
            settings,
            routing(settings),
            &part.stamp,
            build,
        );
    }
    if let Some(settings) = &part.keys.route
        && let Some(service) = chosen(
            &services,
            settings.service.as_deref(),
            "a route",
            &place.at("route"),
            build,
        )
    {
        route::render(settings, &service.backend(part), part, build);
    }
    if let Some(settings) = &part.keys.monitor {
        let place = place.at("monitor");
        if let Some(service) = chosen(
            &services,
            settings.service.as_deref(),
            "a monitor",
            &place,
            build,
        ) {
            if service.is_rendered(part) {
                let labels = service.stamp(part).labels;
                monitor::render(settings, &service.backend(part), &labels, part, build);
            } else {
                let problem = place.error(
                    codes::INGRESS_WITHOUT_BACKEND,
                    "a monitor needs a Service with a port",
                );
                build.report(problem.with_help("give a container `ports`"));
            }
        }
    }
    governing
}

/// The main Service, and then those of `services`.
fn services_of<'s>(
    part: &'s Part<'_>,
    no_settings: &'s ServiceSettings,
    build: &mut Build<'_>,
) -> Vec<PartService<'s>> {
    let settings = part.service.unwrap_or(no_settings);
    let mut services = vec![PartService {
        key: None,
        name: name_of(settings, &part.name),
        settings,
        place: part.place.at("service"),
    }];
    for (key, settings) in &part.keys.services {
        let place = part.place.at("services").key(key);
        if let Err(rule) = syntax::dns_label(key) {
            build.report(place.error(codes::UNUSABLE_NAME, rule));
            continue;
        }
        services.push(PartService {
            key: Some(key),
            name: name_of(settings, &format!("{}-{key}", part.name)),
            settings,
            place,
        });
    }
    services
}

/// A name that the config gives is never shortened.
fn name_of(settings: &ServiceSettings, derived: &str) -> String {
    match &settings.name {
        Some(given) => given.clone(),
        None => shorten(derived, names::LABEL),
    }
}

impl PartService<'_> {
    fn is_enabled(&self) -> bool {
        self.settings.enabled != Some(false)
    }

    /// The main Service needs no key of its own once a container has ports. A job's pods are too brief for that.
    fn is_rendered(&self, part: &Part<'_>) -> bool {
        let is_asked_for = self.key.is_some() || part.service.is_some();
        let is_job = part.workload_type == WorkloadType::Job;
        let is_pointed_at =
            part.ingress.is_some() || part.keys.route.is_some() || part.keys.monitor.is_some();
        let is_implied = (!is_job || is_pointed_at) && !self.backend(part).ports.is_empty();
        self.is_enabled() && (is_asked_for || is_implied)
    }

    fn backend<'b>(&'b self, part: &'b Part<'b>) -> Backend<'b, 'b> {
        backend_of(part, &self.name, self.settings, &self.place)
    }

    fn stamp(&self, part: &Part<'_>) -> MetadataStamp {
        part.stamp.labelled(&self.settings.labels)
    }

    fn render(&self, part: &Part<'_>, build: &mut Build<'_>) {
        let mut stamp = self.stamp(part);
        if let Some(settings) = &part.keys.monitor
            && settings.service.as_deref() == self.key
        {
            stamp = stamp.labelled(&monitor::marker(&self.name));
        }
        let backend = self.backend(part);
        backend.render_named(
            ServiceRole::Ordinary,
            self.settings,
            &stamp,
            &self.place,
            build,
        );
    }
}

fn backend_of<'b>(
    part: &'b Part<'b>,
    name: &'b str,
    settings: &ServiceSettings,
    place: &ConfigPlace<'b>,
) -> Backend<'b, 'b> {
    let ports = if settings.ports.is_empty() {
        service::ports_of(part.containers.iter().cloned())
    } else {
        service::listed_ports(settings, place)
    };
    Backend {
        name,
        selector: &part.selector,
        ports,
        place: &part.place,
    }
}

/// The Service that the key at `place` points at, or `None` after an error. `what` names that key's object.
fn chosen<'s, 'p>(
    services: &'s [PartService<'p>],
    wanted: Option<&str>,
    what: &str,
    place: &ConfigPlace<'_>,
    build: &mut Build<'_>,
) -> Option<&'s PartService<'p>> {
    let Some(service) = services.iter().find(|service| service.key == wanted) else {
        let known = services.iter().filter_map(|service| service.key);
        let problem = place.at("service").error(
            codes::INGRESS_WITHOUT_BACKEND,
            "`services` has no such entry",
        );
        return build.refuse(problem.suggesting(wanted.unwrap_or_default(), known));
    };
    if !service.is_enabled() {
        let message = format!("{what} needs the Service, which is not enabled");
        return build.refuse(place.error(codes::INGRESS_WITHOUT_BACKEND, message));
    }
    Some(service)
}

/// Returns the name that the StatefulSet is to refer to, which is empty if there is none.
fn render_headless(part: &Part<'_>, main: &PartService<'_>, build: &mut Build<'_>) -> String {
    if part.workload_type != WorkloadType::Stateful {
        return String::new();
    }
    let mut only_named = ServiceSettings::default();
    let mut place = part.place.at("headlessService");
    let settings = match &part.keys.headless_service {
        None if part.is_operator => return main.name.clone(),
        None => {
            place = part.place.clone();
            &only_named
        }
        Some(HeadlessService::Name(name)) => {
            only_named.name = Some(name.clone());
            &only_named
        }
        Some(HeadlessService::Settings(settings)) => settings,
    };
    if settings.enabled == Some(false) {
        return settings.name.clone().unwrap_or_default();
    }
    let name = name_of(settings, &format!("{}-endpoints", part.name));
    let stamp = part.stamp.labelled(&settings.labels);
    let backend = backend_of(part, &name, settings, &place);
    backend.render_named(ServiceRole::Headless, settings, &stamp, &place, build);
    name
}

fn routing(ingress: &IngressSettings) -> IngressRouting {
    IngressRouting {
        class: ingress.class.clone(),
        path: ingress.path.as_deref().unwrap_or("/").to_owned(),
        path_type: "Prefix",
    }
}
