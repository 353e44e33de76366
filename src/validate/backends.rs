//! Webhooks, APIServices, Ingresses and routes whose Service, or its port, does not exist.

use foldhash::HashSet;
use serde_json::Value;

use super::codes;
use super::inventory::Inventory;
use super::whereabouts::{Whereabouts, searched_places};
use crate::data::View;
use crate::diagnostic::Diagnostic;
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Trail, visit_route};

/// The port that the API server calls where a reference names none.
const DEFAULT_PORT: i64 = 443;

/// The AWS load balancer controller takes a backend with this port for the name of an annotation, not of a Service.
const ANNOTATION_PORT: &str = "use-annotation";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    /// The reference is `{name, namespace, port}`, and may leave out the port.
    ApiServer,
    /// The reference is `{name, port: {name, number}}`.
    Ingress,
    /// The reference is `{group, kind, name, namespace, port}`, and by default means a Service of the same namespace.
    Gateway,
}

/// A kind that sends requests to Services.
struct CallingKind {
    group: &'static str,
    kinds: &'static [&'static str],
    /// The routes to its references, where `*` is every list item.
    routes: &'static [&'static str],
    caller: Caller,
}

const CALLING_KINDS: &[CallingKind] = &[
    CallingKind {
        group: "admissionregistration.k8s.io",
        kinds: &[
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
        ],
        routes: &["webhooks.*.clientConfig.service"],
        caller: Caller::ApiServer,
    },
    CallingKind {
        group: "apiextensions.k8s.io",
        kinds: &["CustomResourceDefinition"],
        routes: &[
            "spec.conversion.webhook.clientConfig.service",
            "spec.conversion.webhookClientConfig.service",
        ],
        caller: Caller::ApiServer,
    },
    CallingKind {
        group: "apiregistration.k8s.io",
        kinds: &["APIService"],
        routes: &["spec.service"],
        caller: Caller::ApiServer,
    },
    CallingKind {
        group: "networking.k8s.io",
        kinds: &["Ingress"],
        routes: &[
            "spec.defaultBackend.service",
            "spec.rules.*.http.paths.*.backend.service",
        ],
        caller: Caller::Ingress,
    },
    CallingKind {
        group: "gateway.networking.k8s.io",
        kinds: &["GRPCRoute", "HTTPRoute", "TCPRoute", "TLSRoute", "UDPRoute"],
        routes: &[
            "spec.rules.*.backendRefs.*",
            "spec.rules.*.filters.*.requestMirror.backendRef",
        ],
        caller: Caller::Gateway,
    },
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Port<'o> {
    Number(i64),
    Name(&'o str),
}

/// A port of a Service, as a reference means it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Backend<'o> {
    name: &'o str,
    namespace: Whereabouts<'o>,
    port: Option<Port<'o>>,
}

impl<'o> Backend<'o> {
    /// `None` if the reference is to something other than a Service.
    fn of(reference: &'o Value, caller: Caller, home: Whereabouts<'o>) -> Option<Self> {
        let port = match caller {
            Caller::ApiServer => Some(Port::Number(
                reference["port"].as_i64().unwrap_or(DEFAULT_PORT),
            )),
            Caller::Gateway => reference["port"].as_i64().map(Port::Number),
            Caller::Ingress => match reference.at("port.name").text() {
                "" => reference.at("port.number").as_i64().map(Port::Number),
                name => Some(Port::Name(name)),
            },
        };
        let is_service = reference["group"].is_zero()
            && matches!(reference["kind"].text(), "" | "Service")
            && port != Some(Port::Name(ANNOTATION_PORT));
        if !is_service {
            return None;
        }
        let namespace = match reference["namespace"].text() {
            "" => home,
            name => Whereabouts::Namespace(name),
        };
        Some(Self {
            name: reference["name"].as_str()?,
            namespace,
            port,
        })
    }
}

struct Reference<'o> {
    user: &'o Object,
    caller: Caller,
    backend: Backend<'o>,
    path: FieldPath,
}

/// One warning for each Service or port that is missing, however often the object names it.
pub fn missing<'o>(object: &'o Object, inventory: &Inventory<'o>) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut seen = HashSet::default();
    for reference in references(object, inventory) {
        let mut sought = reference.backend;
        let services = inventory.services.named(sought.name, sought.namespace);
        if services.is_empty() {
            sought.port = None;
        }
        if !seen.insert(sought) {
            continue;
        }
        if services.is_empty() {
            warnings.extend(reference.missing_service(inventory));
        } else {
            warnings.extend(reference.missing_port(&services));
        }
    }
    warnings
}

fn references<'o>(object: &'o Object, inventory: &Inventory<'o>) -> Vec<Reference<'o>> {
    let GroupKind { group, kind } = GroupKind::of(object);
    let mut rows = CALLING_KINDS.iter();
    let Some(row) = rows.find(|row| row.group == group && row.kinds.contains(&kind)) else {
        return Vec::new();
    };
    let home = inventory.home_of(object);
    let mut found = Vec::new();
    for route in row.routes {
        visit_route(object.body(), route, &Trail::Root, &mut |value, trail| {
            if let Some(backend) = Backend::of(value, row.caller, home) {
                found.push(Reference {
                    user: object,
                    caller: row.caller,
                    backend,
                    path: trail.path(),
                });
            }
        });
    }
    found
}

impl<'o> Reference<'o> {
    fn missing_service(&self, inventory: &Inventory<'o>) -> Option<Diagnostic> {
        let Backend {
            name, namespace, ..
        } = self.backend;
        let is_elsewhere = !inventory
            .services
            .named(name, Whereabouts::Anywhere)
            .is_empty();
        let is_conclusive = if self.caller == Caller::ApiServer {
            // An operator that made a webhook's Service would register the webhook too, so custom resources excuse nothing.
            is_elsewhere
                || namespace
                    .reach()
                    .any(|place| inventory.has_workloads_of(place))
        } else {
            inventory.is_complete_for(namespace)
        };
        // The API server makes a Service for itself.
        let is_built_in = name == "kubernetes"
            && matches!(
                namespace,
                Whereabouts::Namespace("default") | Whereabouts::Unstated
            );
        if !is_conclusive || is_built_in {
            return None;
        }

        let searched = searched_places(inventory.cluster);
        let mut message = format!("nothing in {searched} provides Service {name:?}");
        if let Whereabouts::Namespace(namespace) = namespace {
            message += &format!(" in the namespace {namespace:?}");
        }
        let has_wrong_namespace = is_elsewhere && self.has_field("namespace");
        let field = if has_wrong_namespace {
            "namespace"
        } else {
            "name"
        };
        let warning = self
            .user
            .warning(codes::MISSING_SERVICE, &self.path.key(field), message);
        if is_elsewhere {
            Some(warning.with_help("there is one in another namespace"))
        } else {
            Some(warning)
        }
    }

    fn missing_port(&self, services: &[&Object]) -> Option<Diagnostic> {
        let wanted = self.backend.port?;
        let mut offered = Vec::new();
        for service in services {
            let spec = service.view().at("spec");
            // Such a Service is only a DNS name, at which any port may be called.
            if spec.at("type").text() == "ExternalName" {
                return None;
            }
            offered.extend(spec.at("ports").items().map(View::value));
        }
        let is_wanted = |port: &Value| match wanted {
            Port::Number(number) => port["port"] == number,
            Port::Name(name) => port["name"] == name,
        };
        if offered.iter().any(|port| is_wanted(port)) {
            return None;
        }

        let service = self.backend.name;
        let mut message = match wanted {
            Port::Number(number) => format!("Service {service:?} has no port {number}"),
            Port::Name(name) => format!("Service {service:?} has no port {name:?}"),
        };
        if !self.has_field("port") {
            message += ", which is the default";
        }
        let warning = self
            .user
            .warning(codes::MISSING_PORT, &self.path.key("port"), message);
        if offered.is_empty() {
            return Some(warning);
        }
        let known: Vec<String> = offered.iter().map(|port| port_in_words(port)).collect();
        Some(warning.with_help(format!("it has {}", known.join(", "))))
    }

    fn has_field(&self, key: &str) -> bool {
        self.path.key(key).get(self.user.body()).is_some()
    }
}

fn port_in_words(port: &Value) -> String {
    match port["name"].text() {
        "" => port["port"].to_string(),
        name => format!("{} ({name})", port["port"]),
    }
}
