//! Ports of native sidecars, which a part's Service does not take up as it does those of the main containers.

use k8s_openapi::api::core::v1::Container;
use serde_json::Value;

use super::codes;
use crate::config::{ConfigPlace, Exact, PartKeys, ServiceSettings, Spec, Workload};
use crate::diagnostic::Diagnostic;
use crate::kube::selector::Selector;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods;

/// What the config says of one part's Service and init containers.
struct PartPorts<'c> {
    place: ConfigPlace<'c>,
    service: Option<&'c ServiceSettings>,
    /// A sidecar that a step adds is not among them, and nobody expects a Service to follow that.
    init_containers: Vec<&'c str>,
}

/// A warning for each such port of the `spec` at this place that nothing among the App's objects leads to.
pub fn unexposed_sidecar_ports(
    spec: &Spec,
    place: &ConfigPlace<'_>,
    objects: &[Object],
) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for part in parts(spec, place) {
        let has_chosen_ports = part
            .service
            .is_some_and(|service| service.enabled == Some(false) || !service.ports.is_empty());
        if has_chosen_ports || part.init_containers.is_empty() {
            continue;
        }
        if let Some(controller) = part.controller_among(objects) {
            warnings.extend(part.unexposed(controller, objects));
        }
    }
    warnings
}

fn parts<'c>(spec: &'c Spec, place: &ConfigPlace<'c>) -> Vec<PartPorts<'c>> {
    let mut parts = Vec::new();
    if let Some(operator) = &spec.operator {
        parts.push(PartPorts {
            place: place.at("operator"),
            service: operator.service.as_ref(),
            init_containers: init_container_names(&operator.init_containers, &operator.keys),
        });
    }
    let of_workload = |workload: &'c Workload, place| PartPorts {
        place,
        service: workload.service.as_ref(),
        init_containers: init_container_names(&workload.init_containers, &workload.keys),
    };
    if let Some(workload) = &spec.workload {
        parts.push(of_workload(workload, place.at("workload")));
    }
    for (key, workload) in &spec.workloads {
        parts.push(of_workload(workload, place.at("workloads").key(key)));
    }
    parts
}

fn init_container_names<'c>(own: &'c [Exact<Container>], keys: &'c PartKeys) -> Vec<&'c str> {
    let of_pod = keys.pod.iter().flat_map(|pod| &pod.init_containers);
    of_pod
        .chain(own)
        .map(|container| container.name.as_str())
        .collect()
}

impl PartPorts<'_> {
    /// `None` for a job, which has no Service unless it asks for one.
    fn controller_among<'o>(&self, objects: &'o [Object]) -> Option<&'o Object> {
        let written = self.place.origin();
        objects.iter().find(|object| {
            object.origin().base() == written.base()
                && pods::workload(object).is_some_and(|kind| kind.rolls)
        })
    }

    fn unexposed(&self, controller: &Object, objects: &[Object]) -> Vec<Diagnostic> {
        let template = controller.body().at("spec.template");
        let targets = targets_in(template.at("metadata.labels"), objects);
        let list = FieldPath::of("spec.template.spec.initContainers");
        let mut warnings = Vec::new();
        for (index, container) in template
            .at("spec.initContainers")
            .items()
            .iter()
            .enumerate()
        {
            if !pods::is_native_sidecar(container)
                || !self.init_containers.contains(&container["name"].text())
            {
                continue;
            }
            for (port_index, port) in container["ports"].items().iter().enumerate() {
                let number = &port["containerPort"];
                if targets.contains(&number) || targets.contains(&&port["name"]) {
                    continue;
                }
                let path = list.index(index).key("ports").index(port_index);
                let message =
                    format!("only a native sidecar has the port {number}, so no Service has it");
                let help = "list the Service's ports under `service.ports`, or set `service: {enabled: false}`";
                let warning = controller.warning(codes::SIDECAR_PORT_NOT_EXPOSED, &path, message);
                warnings.push(warning.with_help(help));
            }
        }
        warnings
    }
}

/// The names and numbers by which Services and PodMonitors reach the pods that have these labels.
fn targets_in<'o>(labels: &Value, objects: &'o [Object]) -> Vec<&'o Value> {
    let mut targets = Vec::new();
    for object in objects {
        let spec = &object.body()["spec"];
        let ports = match object.kind() {
            "Service" if !spec["selector"].is_zero() => &spec["ports"],
            "PodMonitor" => &spec["podMetricsEndpoints"],
            _ => continue,
        };
        if !Selector::from_field(&spec["selector"]).matches(labels) {
            continue;
        }
        for port in ports.items() {
            let mut spellings = ["targetPort", "port", "portNumber"]
                .iter()
                .map(|key| &port[key]);
            targets.extend(spellings.find(|target| !target.is_zero()));
        }
    }
    targets
}
