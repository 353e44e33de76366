//! A part's `webhooks` key.

use foldhash::HashSet;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::{Value, json};

use super::authority::Authority;
use super::conversion::Conversion;
use super::endpoint::{CERTIFICATE_FOLDER, CERTIFICATE_VOLUME, Endpoint, WebhookType};
use super::{admission, codes};
use crate::config::webhooks::{AdmissionWebhook, ConversionWebhook, Webhooks};
use crate::config::{self, ConfigPlace, WorkloadType};
use crate::diagnostic::Diagnostic;
use crate::object::{Object, Origin};
use crate::path::FieldPath;
use crate::render::build::Build;
use crate::render::codes::{DUPLICATE_ENTRY, EMPTY_VALUE, INAPPLICABLE_KEY, UNKNOWN_CONTAINER};
use crate::render::links::FieldLinks;
use crate::render::names::{self, shorten};
use crate::render::part::Part;
use crate::render::pod_editor::PodEditor;
use crate::render::stamp::Winner;

const SERVICE_PORT: i32 = 443;
/// The names that kubebuilder's projects and most charts give the port.
const USUAL_PORT_NAMES: [&str; 2] = ["webhook", "webhook-server"];
/// Where controller-runtime serves webhooks.
const USUAL_PORT: i32 = 9443;

/// It runs once all of the App's other objects, its CRDs among them, are in `build.objects`.
pub fn render(settings: &Webhooks, part: &Part<'_>, build: &mut Build<'_>) {
    let place = part.place.at("webhooks");
    if part.workload_type == WorkloadType::Job {
        build.report(place.error(INAPPLICABLE_KEY, "a job cannot serve webhooks"));
        return;
    }
    if settings.validating.is_empty()
        && settings.mutating.is_empty()
        && settings.conversion.is_none()
    {
        let problem = place.error(EMPTY_VALUE, "there is no webhook");
        build.report(problem.with_help("give `validating`, `mutating` or `conversion`"));
        return;
    }
    let authority = Authority::of(&settings.certificate, &place.at("certificate"), build);
    let Some(namespace) = build.require_namespace("a webhook", &place) else {
        return;
    };
    // A Service's name may have no dot, although a workload's may.
    let service = shorten(
        &format!("{}-webhook", part.name.replace('.', "-")),
        names::LABEL,
    );
    let endpoint = Endpoint {
        certificate: format!("{service}-cert"),
        issuer: format!("{service}-cert-selfsigned-issuer"),
        service,
        namespace: namespace.to_owned(),
        authority,
    };
    let server = PartServer {
        settings,
        part,
        endpoint,
        place,
    };
    server.render(build);
}

/// A part whose pods serve webhooks.
struct PartServer<'s> {
    settings: &'s Webhooks,
    part: &'s Part<'s>,
    endpoint: Endpoint,
    /// The part's `webhooks` key.
    place: ConfigPlace<'s>,
}

impl PartServer<'_> {
    fn render(&self, build: &mut Build<'_>) {
        let port = self.port(build);
        self.render_service(&port, build);
        for body in self.endpoint.certificate_bodies() {
            self.add(body, self.place.at("certificate").origin(), build);
        }
        self.mount_certificate(&port, build);
        self.render_configuration(
            WebhookType::Mutating,
            "mutating",
            &self.settings.mutating,
            build,
        );
        self.render_configuration(
            WebhookType::Validating,
            "validating",
            &self.settings.validating,
            build,
        );
        if let Some(conversion) = &self.settings.conversion {
            self.convert_crds(conversion, build);
        }
    }

    fn add(&self, body: Value, origin: Origin, build: &mut Build<'_>) {
        let mut object = Object::new(body, origin);
        self.part.stamp.add_labels_to(&mut object, Winner::Object);
        build.objects.push(object);
    }

    /// The container port that the Service sends requests to.
    fn port(&self, build: &mut Build<'_>) -> IntOrString {
        let Some(port) = &self.settings.port else {
            let mut usual = USUAL_PORT_NAMES
                .iter()
                .map(|name| IntOrString::String((*name).into()));
            let named = usual.find(|port| self.container_with(port).is_some());
            return named.unwrap_or(IntOrString::Int(USUAL_PORT));
        };
        // A container may listen on a number that it does not list, but a name means nothing unless it is listed.
        if let IntOrString::String(name) = port
            && self.container_with(port).is_none()
        {
            let containers = self.part.containers.iter();
            let ports = containers.flat_map(|(container, _)| container.ports.iter().flatten());
            let known = ports.filter_map(|port| port.name.as_deref());
            let message = "no container has a port of this name";
            let problem = self
                .place
                .at("port")
                .error(codes::UNKNOWN_WEBHOOK_PORT, message);
            let help = "name one of the containers' `ports`, or give a number";
            build.report(problem.with_help(help).suggesting(name, known));
        }
        port.clone()
    }

    /// The position of the main container that lists a port.
    fn container_with(&self, wanted: &IntOrString) -> Option<usize> {
        self.part.containers.iter().position(|(container, _)| {
            container.ports.iter().flatten().any(|port| match wanted {
                IntOrString::Int(number) => port.container_port == *number,
                IntOrString::String(name) => port.name.as_ref() == Some(name),
            })
        })
    }

    fn render_service(&self, target: &IntOrString, build: &mut Build<'_>) {
        let port = json!({"name": "webhook", "port": SERVICE_PORT, "targetPort": target});
        let body = self
            .endpoint
            .service_body(&json!(self.part.selector), &[port]);
        let mut links = FieldLinks::default();
        let field = FieldPath::of("spec.ports").index(0).key("targetPort");
        links.add_path(field, &self.place.at("port"));
        self.add(body, links.into_origin(&self.place), build);
    }

    fn mount_certificate(&self, port: &IntOrString, build: &mut Build<'_>) {
        let mounting = self.mounting_containers(port, build);
        let name = self.part.controller_name();
        let is_controller =
            |object: &Object| object.kind() == self.part.controller_kind() && object.name() == name;
        let Some(position) = build.objects.iter().position(is_controller) else {
            return;
        };
        let mut editor = PodEditor::of(build.objects.remove(position));

        // Nothing of the user's is replaced, so a clash is left for validation to report.
        let secret = json!({"secretName": self.endpoint.secret()});
        let volume = json!({"name": CERTIFICATE_VOLUME, "secret": secret});
        let written = self.place.at("certificate").origin();
        editor.append(&PodEditor::pod_path(), "volumes", volume, written);

        let folder = self
            .settings
            .mount_path
            .as_deref()
            .unwrap_or(CERTIFICATE_FOLDER);
        let mount = json!({"name": CERTIFICATE_VOLUME, "mountPath": folder, "readOnly": true});
        for (index, container) in editor.container_paths().iter().enumerate() {
            if mounting.contains(&index) {
                editor.append(
                    container,
                    "volumeMounts",
                    mount.clone(),
                    self.place.origin(),
                );
            }
        }
        build.objects.insert(position, editor.finish());
    }

    /// The positions of the main containers that get the certificate.
    fn mounting_containers(&self, port: &IntOrString, build: &mut Build<'_>) -> Vec<usize> {
        let Some(names) = &self.settings.containers else {
            return vec![self.container_with(port).unwrap_or(0)];
        };
        let containers = self.part.containers.iter();
        let known: Vec<&str> = containers
            .map(|(container, _)| container.name.as_str())
            .collect();
        let mut positions = Vec::new();
        for (name, place) in self.place.at("containers").each(names) {
            match known.iter().position(|known| known == name) {
                Some(position) => positions.push(position),
                None => {
                    let problem = place.error(UNKNOWN_CONTAINER, "there is no such main container");
                    build.report(problem.suggesting(name, known.iter().copied()));
                }
            }
        }
        positions
    }

    fn render_configuration(
        &self,
        webhook_type: WebhookType,
        key: &str,
        webhooks: &[AdmissionWebhook],
        build: &mut Build<'_>,
    ) {
        if webhooks.is_empty() {
            return;
        }
        let list = self.place.at(key);
        let mut links = FieldLinks::default();
        let mut bodies = Vec::new();
        for (webhook, place) in list.each(webhooks) {
            let field = FieldPath::of("webhooks").index(bodies.len());
            links.add_path(field.keys("clientConfig.service.path"), &place.at("path"));
            links.add_path(field, &place);
            let client_config = self
                .endpoint
                .client_config(webhook.path.as_deref(), SERVICE_PORT);
            let body = admission::body(webhook, client_config);
            admission::check(&body, &place, build);
            bodies.push(body);
        }
        // The name must be a DNS subdomain. No namespace has a dot, so two installs never share it.
        let name = format!("{}.{}", self.endpoint.namespace, self.part.name);
        let name = shorten(&name, names::OBJECT);
        let body = self
            .endpoint
            .configuration_body(webhook_type, &name, &bodies);
        self.add(body, links.into_origin(&list), build);
    }

    fn convert_crds(&self, settings: &ConversionWebhook, build: &mut Build<'_>) {
        let place = self.place.at("conversion");
        let list = place.at("crds");
        if settings.crds.is_empty() {
            build.report(list.error(config::codes::INVALID_VALUE, "name at least one CRD"));
        }
        let default_versions = [admission::REVIEW_VERSION.to_owned()];
        let conversion = Conversion {
            endpoint: &self.endpoint,
            path: settings.path.as_deref().unwrap_or("/convert"),
            port: SERVICE_PORT,
            review_versions: settings
                .conversion_review_versions
                .as_deref()
                .unwrap_or(&default_versions),
            path_written: place.at("path").origin(),
            versions_written: place.at("conversionReviewVersions").origin(),
        };
        let mut named = HashSet::default();
        for (name, place) in list.each(&settings.crds) {
            if !named.insert(name) {
                build.report(place.error(DUPLICATE_ENTRY, "this CRD is named twice"));
                continue;
            }
            let mut crds = build.objects.iter_mut().filter(|object| object.is_crd());
            let outcome = match crds.find(|crd| crd.name() == name) {
                Some(crd) => conversion.write_into(crd, build.kube_version),
                None => Err(unknown_crd(name, &place, &build.objects)),
            };
            build.diagnostics.extend(outcome.err());
        }
    }
}

fn unknown_crd(name: &str, place: &ConfigPlace<'_>, objects: &[Object]) -> Diagnostic {
    let known = objects.iter().filter(|object| object.is_crd());
    place
        .error(
            codes::UNKNOWN_CONVERSION_CRD,
            "the App installs no CRD of this name",
        )
        .with_help("list its manifest under `spec.crds`")
        .suggesting(name, known.map(Object::name))
}
