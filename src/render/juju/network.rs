//! The Services and the Ingress of Juju's workload.

use k8s_openapi::api::core::v1::ServicePort;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::model::{Model, answer};
use crate::config::{ConfigPlace, IngressSettings, ServiceSettings, Workload, WorkloadType};
use crate::render::build::Build;
use crate::render::codes;
use crate::render::ingress::{self, IngressRouting};
use crate::render::names::{self, shorten};
use crate::render::service::{self, Backend, ExposedPort};
use crate::render::stamp::{MetadataStamp, map_of, merged};

const TOLERATE_UNREADY: &str = "service.alpha.kubernetes.io/tolerate-unready-endpoints";

/// Juju's own default, which gives way to the cluster's default IngressClass.
const DEFAULT_CLASS: &str = "nginx";

impl Model<'_> {
    /// Renders the Services and the Ingress, and returns the name of the headless Service.
    pub(super) fn expose(
        &self,
        workload: &Workload,
        workload_type: WorkloadType,
        place: &ConfigPlace<'_>,
        build: &mut Build<'_>,
    ) -> Option<String> {
        let mut ports = service::ports_of_workload(workload, place);
        // Juju gives only the first port a target.
        for port in ports.iter_mut().skip(1) {
            port.spec.target_port = None;
        }
        let selector = self.scheme.app_selector();
        let mut backend = Backend {
            name: &self.workload_name,
            selector: &selector,
            ports,
            place,
        };

        let defaults = ServiceSettings::default();
        let settings = workload.service.as_ref().unwrap_or(&defaults);
        backend.use_listed_ports(settings);
        let is_enabled = settings.enabled != Some(false);
        if is_enabled {
            backend.render_service(settings, &self.stamp(), build);
        }
        if let Some(ingress) = &workload.ingress {
            if !is_enabled {
                backend.ports = vec![self.existing_service_port(ingress, place, build)?];
            }
            self.render_ingress(&backend, ingress, build);
        }

        if workload_type != WorkloadType::Stateful {
            return None;
        }
        // Juju's headless Service lists no ports.
        backend.ports.clear();
        let stamp = self
            .stamp()
            .annotated(&map_of(&[(TOLERATE_UNREADY, "true")]));
        Some(backend.render_headless(&stamp, build))
    }

    /// The port of a Service that is not rendered, or `None` after an error.
    fn existing_service_port<'o>(
        &self,
        ingress: &IngressSettings,
        workload_place: &ConfigPlace<'o>,
        build: &mut Build<'_>,
    ) -> Option<ExposedPort<'o>> {
        let place = workload_place.at("ingress.port");
        let number = match ingress.port {
            Some(IntOrString::Int(number)) => Some(number),
            Some(IntOrString::String(_)) => None,
            None => self
                .dump
                .first_port(&shorten(&self.workload_name, names::LABEL)),
        };
        let Some(port) = number else {
            let message = "the Service is not enabled, so the number of its port is unknown";
            let help = "set this key to a number, or leave it out and pass `--live`";
            let problem = place.error(codes::INGRESS_WITHOUT_BACKEND, message);
            return build.refuse(problem.with_help(help));
        };
        let spec = ServicePort {
            port,
            ..ServicePort::default()
        };
        Some(ExposedPort { spec, place })
    }

    fn render_ingress(
        &self,
        backend: &Backend<'_, '_>,
        settings: &IngressSettings,
        build: &mut Build<'_>,
    ) {
        let mut annotations = map_of(&[
            ("ingress.kubernetes.io/rewrite-target", ""),
            ("ingress.kubernetes.io/ssl-redirect", "false"),
            ("ingress.kubernetes.io/ssl-passthrough", "false"),
            ("kubernetes.io/ingress.allow-http", "false"),
        ]);
        let path = match settings.path.as_deref().unwrap_or("/") {
            "$appname" => format!("/{}", build.app),
            path => format!("/{}", path.strip_prefix('/').unwrap_or(path)),
        };
        let class = settings.class.as_deref().unwrap_or(DEFAULT_CLASS);
        let key = self.place.at("defaultIngressClass");
        let configured = self.config.default_ingress_class.as_deref();
        let cluster_default = answer(&key, configured, self.dump.default_ingress_class(), build);

        let routing = match cluster_default {
            Some(cluster_default) if class == DEFAULT_CLASS => IngressRouting {
                class: Some(cluster_default.to_owned()),
                path,
                path_type: "ImplementationSpecific",
            },
            _ => {
                annotations.insert("kubernetes.io/ingress.class".into(), class.into());
                IngressRouting {
                    class: None,
                    path,
                    path_type: "Prefix",
                }
            }
        };
        let labels = merged(&[&self.config.resource_tags, &self.stamp().labels]);
        let stamp = MetadataStamp {
            labels,
            annotations,
        };
        ingress::render(backend, backend.name, settings, routing, &stamp, build);
    }
}
