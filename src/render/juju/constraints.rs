//! What Juju's constraints and devices add to the workload's pod.

use foldhash::HashSet;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::affinity;
use super::model::Model;
use crate::config::juju::{Architecture, Constraints, Device, MemorySize};
use crate::config::{self, ConfigPlace};
use crate::kube::{quantity, syntax};
use crate::path::FieldPath;
use crate::render::build::Build;
use crate::render::codes;
use crate::render::pod::PodDraft;

const ARCHITECTURE_LABEL: &str = "kubernetes.io/arch";
const ACCELERATOR_LABEL: &str = "accelerator";

/// Juju's units of size. Each is 1024 times the one before it.
const SIZE_UNITS: [char; 4] = ['M', 'G', 'T', 'P'];

/// An amount of one resource, which a constraint or a device asks for.
struct Demand<'d, 'o> {
    resource: &'d str,
    amount: Quantity,
    /// A device is a limit as well as a request.
    is_limit: bool,
    place: ConfigPlace<'o>,
}

impl Model<'_> {
    pub(super) fn add_constraints(&self, pod: &mut PodDraft, build: &mut Build<'_>) {
        let Some(constraints) = &self.config.constraints else {
            return;
        };
        let place = self.place.at("constraints");
        for demand in requests(constraints, &place, build) {
            demand.add_to(0, pod, build);
        }
        if let Some(architecture) = constraints.arch {
            select_nodes(ARCHITECTURE_LABEL, label_of(architecture), pod);
        }
        if constraints.cores.is_some() {
            let message = "Juju ignores this on Kubernetes";
            let problem = place.at("cores").warning(codes::JUJU_IGNORED_KEY, message);
            build.report(problem.with_help("`cpuPower: 1000` asks for one core"));
        }
        pod.spec.affinity = affinity::of(constraints, &place, build);
        pod.links.add("spec.template.spec.affinity", &place);
    }

    pub(super) fn add_devices(&self, pod: &mut PodDraft, build: &mut Build<'_>) {
        let mut types = HashSet::default();
        for (device, place) in self.place.at("devices").each(&self.config.devices) {
            if !types.insert(&device.device_type) {
                let message = "there already is a device of this type";
                build.report(place.at("type").error(codes::DUPLICATE_ENTRY, message));
                continue;
            }
            select_accelerator(device, &place.at("attributes.gpu"), pod, build);
            let Some(demand) = demand_of(device, &place, build) else {
                continue;
            };
            for container in 0..pod.spec.containers.len() {
                demand.add_to(container, pod, build);
            }
        }
    }
}

impl Demand<'_, '_> {
    fn add_to(&self, index: usize, pod: &mut PodDraft, build: &mut Build<'_>) {
        // A pod without containers is left for validation to report.
        let Some(container) = pod.spec.containers.get_mut(index) else {
            return;
        };
        let resources = container.resources.get_or_insert_default();
        let mut lists = vec![("requests", &mut resources.requests)];
        if self.is_limit {
            lists.push(("limits", &mut resources.limits));
        }
        for (list_name, list) in lists {
            let amounts = list.get_or_insert_default();
            if amounts.contains_key(self.resource) {
                let message = format!(
                    "the container `{}` sets this in its own `resources.{list_name}`",
                    container.name.escape_debug()
                );
                let problem = self.place.error(codes::DUPLICATE_ENTRY, message);
                build.report(problem.with_help("keep one of the two"));
                return;
            }
            amounts.insert(self.resource.to_owned(), self.amount.clone());
            let field = FieldPath::of("spec.template.spec.containers")
                .index(index)
                .key("resources")
                .key(list_name)
                .key(self.resource);
            pod.links.add_path(field, &self.place);
        }
    }
}

fn requests<'o>(
    constraints: &Constraints,
    place: &ConfigPlace<'o>,
    build: &mut Build<'_>,
) -> Vec<Demand<'static, 'o>> {
    let mut demands = Vec::new();
    if let Some(size) = &constraints.mem {
        let place = place.at("mem");
        match mebibytes(size) {
            Some(mebibytes) => demands.push(Demand {
                resource: "memory",
                amount: canonical(mebibytes, "Mi"),
                is_limit: false,
                place,
            }),
            None => {
                let message = "must be a number of MiB, or a size such as 512M or 1.5G";
                build.report(place.error(config::codes::INVALID_VALUE, message));
            }
        }
    }
    if let Some(millicores) = constraints.cpu_power {
        demands.push(Demand {
            resource: "cpu",
            amount: canonical(millicores, "m"),
            is_limit: false,
            place: place.at("cpuPower"),
        });
    }
    demands
}

/// Juju rounds a size up to whole MiB.
fn mebibytes(size: &MemorySize) -> Option<u32> {
    let text = match size {
        MemorySize::Mebibytes(count) => return Some(*count),
        MemorySize::WithUnit(text) => text,
    };
    let number = text.strip_suffix(SIZE_UNITS).unwrap_or(text);
    if !number
        .chars()
        .all(|character| character.is_ascii_digit() || character == '.')
    {
        return None;
    }
    let mut amount: f64 = number.parse().ok()?;
    let unit = SIZE_UNITS.iter().position(|unit| text.ends_with(*unit));
    for _ in 0..unit.unwrap_or(0) {
        amount *= 1024.0;
    }
    (amount <= f64::from(u32::MAX)).then_some(amount.ceil() as u32)
}

/// The amount as the server spells it.
fn canonical(count: u32, suffix: &str) -> Quantity {
    let amount: quantity::Quantity = format!("{count}{suffix}")
        .parse()
        .expect("a whole number with one of Kubernetes' suffixes is a quantity");
    Quantity(amount.to_string())
}

fn label_of(architecture: Architecture) -> &'static str {
    match architecture {
        Architecture::Amd64 => "amd64",
        Architecture::Arm64 => "arm64",
        Architecture::Ppc64el => "ppc64le",
        Architecture::S390x => "s390x",
    }
}

fn select_nodes(label: &str, value: &str, pod: &mut PodDraft) {
    let selector = pod.spec.node_selector.get_or_insert_default();
    selector.insert(label.to_owned(), value.to_owned());
}

fn demand_of<'d, 'o>(
    device: &'d Device,
    place: &ConfigPlace<'o>,
    build: &mut Build<'_>,
) -> Option<Demand<'d, 'o>> {
    let resource = &device.device_type;
    if !resource.contains('/') {
        let message =
            "must be the name of a node's resource with its domain, such as nvidia.com/gpu";
        return build.refuse(
            place
                .at("type")
                .error(config::codes::INVALID_VALUE, message),
        );
    }
    if device.count == Some(0) {
        let message = "must be at least 1";
        return build.refuse(
            place
                .at("count")
                .error(config::codes::INVALID_VALUE, message),
        );
    }
    Some(Demand {
        resource,
        amount: canonical(device.count.unwrap_or(1), ""),
        is_limit: true,
        place: place.at("type"),
    })
}

fn select_accelerator(
    device: &Device,
    place: &ConfigPlace<'_>,
    pod: &mut PodDraft,
    build: &mut Build<'_>,
) {
    let Some(model) = &device.attributes.gpu else {
        return;
    };
    let selector = pod.spec.node_selector.as_ref();
    let earlier = selector.and_then(|labels| labels.get(ACCELERATOR_LABEL));
    if let Err(rule) = syntax::label_value(model) {
        build.report(place.error(config::codes::INVALID_VALUE, rule));
    } else if let Some(earlier) = earlier.filter(|earlier| *earlier != model) {
        let message = format!("another device asks for `{earlier}`, and a node has only one model");
        build.report(place.error(codes::DUPLICATE_ENTRY, message));
    } else {
        select_nodes(ACCELERATOR_LABEL, model, pod);
    }
}
