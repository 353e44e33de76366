//! Numbers by which a part's Services and network policy miss the ports of its pods.
//!
//! A container may listen on a port that it does not list, so manifests get no such check. An App's author lists ports in
//! order to have them served.

use serde_json::Value;

use super::codes;
use crate::config::{ConfigPlace, Spec};
use crate::diagnostic::Diagnostic;
use crate::kube::selector::Selector;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Trail, visit_route};
use crate::schema::pods;

/// One part, as it was rendered.
struct RenderedPart<'p> {
    place: ConfigPlace<'p>,
    pod_labels: &'p Value,
    /// What its containers list.
    ports: Vec<&'p Value>,
    services: Vec<&'p Object>,
    policy: Option<&'p Object>,
}

/// Warnings for the parts of the `spec` at this place. `objects` are the App's.
pub fn missed_ports(spec: &Spec, place: &ConfigPlace<'_>, objects: &[Object]) -> Vec<Diagnostic> {
    let mut places = vec![place.at("operator"), place.at("workload")];
    places.extend(
        spec.workloads
            .keys()
            .map(|key| place.at("workloads").key(key)),
    );
    let mut warnings = Vec::new();
    for place in places {
        if let Some(part) = RenderedPart::at(place, objects) {
            warnings.extend(part.unlisted_targets());
            warnings.extend(part.service_ports_in_policy());
            warnings.extend(part.blocked_webhook(objects));
        }
    }
    warnings
}

impl<'p> RenderedPart<'p> {
    fn at(place: ConfigPlace<'p>, objects: &'p [Object]) -> Option<Self> {
        let mut template = None;
        let mut services = Vec::new();
        let mut policy = None;
        for object in place.made_among(objects) {
            if let Some(workload) = pods::workload(object) {
                template = Some(object.body().at(workload.template));
            } else if is_proxying_service(object) {
                services.push(object);
            } else if is_policy(object) {
                policy = Some(object);
            }
        }
        let template = template?;
        let mut ports = Vec::new();
        for list in pods::CONTAINER_LISTS {
            for container in template["spec"][list].items() {
                ports.extend(container["ports"].items());
            }
        }
        Some(Self {
            place,
            pod_labels: template.at("metadata.labels"),
            ports,
            services,
            policy,
        })
    }

    /// Pods that list no port at all say nothing about where they listen.
    fn lacks(&self, number: &Value) -> bool {
        let is_listed = self
            .ports
            .iter()
            .any(|port| port["containerPort"] == *number);
        number.is_number() && !self.ports.is_empty() && !is_listed
    }

    fn unlisted_targets(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for service in &self.services {
            for (index, port) in ports_of(service).iter().enumerate() {
                let target = target_of(port);
                if !self.lacks(target) {
                    continue;
                }
                let path = FieldPath::of("spec.ports").index(index).key("targetPort");
                let message =
                    format!("requests go to the pods' port {target}, which no container lists");
                let numbers: Vec<String> = self
                    .ports
                    .iter()
                    .map(|port| port["containerPort"].to_string())
                    .collect();
                let help = format!(
                    "they list {}; choose one of those, or list this one too",
                    numbers.join(", ")
                );
                warnings.push(
                    service
                        .warning(codes::UNLISTED_PORT, &path, message)
                        .with_help(help),
                );
            }
        }
        warnings
    }

    /// A policy sees a request only after the Service has changed its port.
    fn service_ports_in_policy(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let Some(policy) = self.policy else {
            return warnings;
        };
        let route = "spec.ingress.*.ports.*";
        visit_route(policy.body(), route, &Trail::Root, &mut |allowed, trail| {
            let number = &allowed["port"];
            let mut served = self.services.iter().flat_map(|service| ports_of(service));
            let namesake = served.find(|port| port["port"] == *number && target_of(port) != number);
            if let Some(port) = namesake
                && self.lacks(number)
            {
                let message =
                    format!("{number} is a Service's port, but a policy goes by the pods' own");
                let warning =
                    policy.warning(codes::UNLISTED_PORT, &trail.key("port").path(), message);
                warnings.push(warning.with_help(format!("did you mean {}?", target_of(port))));
            }
        });
        warnings
    }

    fn blocked_webhook(&self, objects: &[Object]) -> Option<Diagnostic> {
        let mut of_webhooks = self.place.at("webhooks").made_among(objects);
        let service = of_webhooks.find(|object| is_proxying_service(object))?;
        let target = target_of(ports_of(service).first()?);
        let mut spellings = vec![target];
        for port in &self.ports {
            if port["name"] == *target || port["containerPort"] == *target {
                spellings.extend([&port["name"], &port["containerPort"]]);
            }
        }

        // Policies add up, so a rule of any of them is enough.
        let policies: Vec<&Object> = objects
            .iter()
            .filter(|object| self.is_guarded_by(object))
            .collect();
        let mut rules = policies
            .iter()
            .flat_map(|policy| policy.body().at("spec.ingress").items());
        if rules.any(|rule| lets_in(rule, &spellings)) {
            return None;
        }
        let message = format!("no rule lets the API server reach the webhooks' port {target}");
        let warning = policies.first()?.warning(
            codes::WEBHOOK_BLOCKED,
            &FieldPath::of("spec.ingress"),
            message,
        );
        Some(warning.with_help(format!(
            "add `{{ports: [{{port: {target}}}]}}` to `ingress`"
        )))
    }

    fn is_guarded_by(&self, object: &Object) -> bool {
        let spec = &object.body()["spec"];
        let types = spec["policyTypes"].items();
        is_policy(object)
            && (types.is_empty() || types.iter().any(|direction| direction == "Ingress"))
            && Selector::from_field(&spec["podSelector"]).matches(self.pod_labels)
    }
}

fn is_proxying_service(object: &Object) -> bool {
    object.is("", "Service") && object.body().at("spec.type") != "ExternalName"
}

fn is_policy(object: &Object) -> bool {
    object.is("networking.k8s.io", "NetworkPolicy")
}

fn ports_of(service: &Object) -> &[Value] {
    service.body().at("spec.ports").items()
}

fn target_of(port: &Value) -> &Value {
    match &port["targetPort"] {
        target if target.is_zero() => &port["port"],
        target => target,
    }
}

/// Whether an ingress rule allows the port that has these names and numbers, from any source.
fn lets_in(rule: &Value, spellings: &[&Value]) -> bool {
    let allows = |allowed: &Value| {
        let first = &allowed["port"];
        let is_in_range =
            |port: &&Value| match (first.as_i64(), port.as_i64(), allowed["endPort"].as_i64()) {
                (Some(first), Some(number), Some(last)) => (first..=last).contains(&number),
                _ => false,
            };
        first.is_null() || spellings.contains(&first) || spellings.iter().any(is_in_range)
    };
    rule["ports"].is_zero() || rule["ports"].items().iter().any(allows)
}
