//! The Services, certificates, mounts and configurations that a bundle's webhook definitions stand for.

use serde_json::{Value, json};

use super::csv::{DefinitionType, DeploymentEntry, WebhookDefinition};
use super::installation::Installation;
use super::watch::Watched;
use super::{codes, names};
use crate::config::ConfigPlace;
use crate::diagnostic::Diagnostics;
use crate::object::{Object, Origin, ValueExt};
use crate::path::FieldPath;
use crate::render::links::FieldLinks;
use crate::render::webhooks::{Authority, Conversion, Endpoint, WebhookType};

/// The fields that a definition and a webhook have in common.
const COPIED_FIELDS: [&str; 8] = [
    "admissionReviewVersions",
    "failurePolicy",
    "matchPolicy",
    "objectSelector",
    "reinvocationPolicy",
    "rules",
    "sideEffects",
    "timeoutSeconds",
];

/// The webhooks that one Deployment serves.
pub struct WebhookServer<'s> {
    pub endpoint: Endpoint,
    deployment: &'s DeploymentEntry,
    /// There is at least one.
    definitions: Vec<(&'s WebhookDefinition, ConfigPlace<'s>)>,
    installation: &'s Installation<'s>,
}

impl<'s> WebhookServer<'s> {
    /// Returns `None` if the Deployment serves no webhook.
    pub fn of(
        deployment: &'s DeploymentEntry,
        authority: &Authority,
        installation: &'s Installation<'s>,
    ) -> Option<Self> {
        let mut definitions = installation.csv.webhooks(&installation.root);
        definitions.retain(|(definition, _)| definition.deployment_name == deployment.name);
        if definitions.is_empty() {
            return None;
        }
        let service = names::of_service(&deployment.name);
        let certificate = names::suffixed(&service, "cert");
        let endpoint = Endpoint {
            issuer: names::suffixed(&certificate, "selfsigned-issuer"),
            service,
            certificate,
            namespace: installation.namespace.to_owned(),
            authority: authority.clone(),
        };
        Some(Self {
            endpoint,
            deployment,
            definitions,
            installation,
        })
    }

    /// What serves all of the webhooks is blamed on the first.
    pub fn origin(&self) -> Origin {
        let (_, first) = &self.definitions[0];
        first.at("deploymentName").origin()
    }

    /// Adds its objects, and points the CRDs among those already there at their conversion webhooks.
    pub fn render(&self, objects: &mut Vec<Object>, diagnostics: &mut Diagnostics) {
        let is_namesake = |object: &mut Object| {
            object.is("", "Service") && object.name() == self.endpoint.service
        };
        for namesake in objects.extract_if(.., is_namesake) {
            let message = "left out: the Service of the bundle's webhooks has this name";
            let field = FieldPath::of("metadata.name");
            diagnostics.push(namesake.warning(codes::BUNDLE_MANIFEST_REPLACED, &field, message));
        }
        let origin = self.origin();
        objects.push(Object::new(self.service_body(), origin.clone()));
        for body in self.endpoint.certificate_bodies() {
            objects.push(Object::new(body, origin.clone()));
        }
        for (definition, place) in &self.definitions {
            let webhook_type = match definition.definition_type {
                DefinitionType::Validating => WebhookType::Validating,
                DefinitionType::Mutating => WebhookType::Mutating,
                DefinitionType::Conversion => {
                    self.convert_crds(definition, place, objects, diagnostics);
                    continue;
                }
            };
            objects.push(self.configuration(webhook_type, definition, place));
        }
    }

    fn service_body(&self) -> Value {
        let mut ports = Vec::new();
        for (definition, _) in &self.definitions {
            let number = definition.service_port();
            let mut port =
                json!({"name": number.to_string(), "port": number, "targetPort": number});
            if let Some(target) = &definition.target_port {
                port["targetPort"] = json!(target);
            }
            if !ports.contains(&port) {
                ports.push(port);
            }
        }
        ports.sort_by_key(|port| (port["port"].as_i64(), port["targetPort"].as_i64()));
        let selector = self.deployment.spec.get("selector").unwrap_or(&Value::Null);
        self.endpoint
            .service_body(selector.at("matchLabels"), &ports)
    }

    fn configuration(
        &self,
        webhook_type: WebhookType,
        definition: &WebhookDefinition,
        place: &ConfigPlace<'_>,
    ) -> Object {
        let path = definition.webhook_path.as_deref();
        let mut webhook = json!({
            "name": definition.name(),
            "clientConfig": self.endpoint.client_config(path, definition.service_port()),
        });
        let csv = self.installation.contents.csv.body();
        let written = place.path().get(csv).unwrap_or(&Value::Null);
        for key in COPIED_FIELDS {
            let applies = key != "reinvocationPolicy" || webhook_type == WebhookType::Mutating;
            if applies && !written[key].is_null() {
                webhook[key] = written[key].clone();
            }
        }
        if let Watched::Only(namespaces) = &self.installation.watched {
            let is_watched = json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces});
            webhook["namespaceSelector"] = json!({"matchExpressions": [is_watched]});
        }

        let field = FieldPath::of("webhooks").index(0);
        let mut links = FieldLinks::default();
        links.add_path(field.key("name"), &place.at("generateName"));
        links.add_path(
            field.keys("clientConfig.service.path"),
            &place.at("webhookPath"),
        );
        links.add_path(field, place);
        let body = self
            .endpoint
            .configuration_body(webhook_type, definition.name(), &[webhook]);
        Object::new(body, links.into_origin(place))
    }

    fn convert_crds(
        &self,
        definition: &WebhookDefinition,
        place: &ConfigPlace<'_>,
        objects: &mut [Object],
        diagnostics: &mut Diagnostics,
    ) {
        let conversion = Conversion {
            endpoint: &self.endpoint,
            path: definition.webhook_path.as_deref().unwrap_or("/"),
            port: definition.service_port(),
            review_versions: &definition.admission_review_versions,
            path_written: place.at("webhookPath").origin(),
            versions_written: place.at("admissionReviewVersions").origin(),
        };
        for crd in objects.iter_mut().filter(|object| object.is_crd()) {
            if definition
                .conversion_crds
                .iter()
                .any(|name| name == crd.name())
            {
                let target = self.installation.release.version();
                diagnostics.extend(conversion.write_into(crd, target).err());
            }
        }
    }
}
