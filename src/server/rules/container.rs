//! Containers and their ports. Their environment, mounts and probes have files of their own.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use foldhash::HashSet;

use super::probe::PROBES;
use super::text::{self, port_name};
use super::volume::Volumes;
use super::{codes, env, mount, probe, restart};

use crate::kube::syntax::dns_label;
use crate::server::node::Node;

/// A port of the node, which only one container at a time can listen on.
#[derive(PartialEq, Eq, Hash)]
struct HostPort<'a> {
    protocol: &'a str,
    address: &'a str,
    number: i64,
}

/// A pod's containers, and then its init containers.
pub fn all_containers<'a>(spec: &Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    spec.each("containers").chain(spec.each("initContainers"))
}

/// Follows `validateContainers`.
pub fn containers(spec: &Node<'_>, volumes: &Volumes<'_>) {
    let mut host_ports = HashSet::default();
    for container in spec.each("containers") {
        common(&container, spec, volumes);
        ports(&container, spec, &mut host_ports);
        restart::of_container(&container);
    }
}

/// Follows `validateInitContainers`.
pub fn init_containers(spec: &Node<'_>, volumes: &Volumes<'_>) {
    for container in spec.each("initContainers") {
        restart::of_init_container(&container);
        let is_sidecar = container.text_at("restartPolicy") == "Always";
        if !is_sidecar {
            for field in PROBES.into_iter().chain(["lifecycle"]) {
                container
                    .at(field)
                    .forbidden("in an init container without `restartPolicy: Always`");
            }
        }
        common(&container, spec, volumes);
        // Init containers run one at a time, so they may share host ports.
        ports(&container, spec, &mut HashSet::default());
    }
}

/// Follows `validateContainerCommon`.
fn common(container: &Node<'_>, spec: &Node<'_>, volumes: &Volumes<'_>) {
    container.at("name").required().is(dns_label);
    container.at("image").required();
    env::environment(container);
    mount::mounts(container, volumes);
    mount::devices(container, volumes);
    probe::probes(container);
    probe::hooks(container, spec);
    resize_policies(&container.at("resizePolicy"), spec);
}

/// Follows `validateResizePolicy`.
fn resize_policies(policies: &Node<'_>, spec: &Node<'_>) {
    policies.unique("resourceName");
    for policy in policies.items() {
        policy
            .at("resourceName")
            .required()
            .one_of(&["cpu", "memory"]);
        let allowed: &[&str] = match spec.text_at("restartPolicy") {
            "Never" => &["NotRequired"],
            _ => &["NotRequired", "RestartContainer"],
        };
        policy.at("restartPolicy").required().one_of(allowed);
    }
}

/// Follows `validateContainerPorts`, `validatePodHostNetworkDeps` and `AccumulateUniqueHostPorts`.
fn ports<'a>(container: &Node<'a>, spec: &Node<'_>, taken: &mut HashSet<HostPort<'a>>) {
    let ports = container.at("ports");
    ports.unique("name");
    for port in ports.items() {
        port.at("name").nonzero().is(port_name);
        let container_port = port.at("containerPort");
        container_port.required();
        text::port(&container_port);

        let host_port = port.at("hostPort").nonzero();
        text::port(&host_port);
        let Some(number) = host_port.number() else {
            continue;
        };
        if spec.is_true("hostNetwork") && container_port.number() != Some(number) {
            host_port.fail("must equal `containerPort` when `hostNetwork` is true");
        }
        let wanted = HostPort {
            protocol: port.text_at("protocol"),
            address: port.text_at("hostIP"),
            number,
        };
        if !taken.insert(wanted) {
            host_port.fail_as(
                codes::DUPLICATE_ITEM,
                "is already taken by another port of this pod",
            );
        }
    }
}
