//! Where each workload kind keeps its pod, and which ConfigMaps and Secrets a pod uses.

use serde_json::Value;

use super::lifecycle;
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Trail, visit_route};

pub const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

/// Labels that the server gives a Job and its pods, and refuses to be told.
pub const JOB_LABELS: &[&str] = &[
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
];

#[derive(Debug)]
pub struct WorkloadKind {
    kind: GroupKind<'static>,
    /// The path of the pod's `metadata` and `spec`; empty for a Pod.
    pub template: &'static str,
    /// The path of the selector that the template must match, if the kind has one.
    pub selector: Option<&'static str>,
    /// Whether a changed template replaces running pods.
    pub rolls: bool,
}

const WORKLOADS: &[WorkloadKind] = &[
    WorkloadKind {
        kind: GroupKind::new("apps", "Deployment"),
        template: "spec.template",
        selector: Some("spec.selector"),
        rolls: true,
    },
    WorkloadKind {
        kind: GroupKind::new("apps", "StatefulSet"),
        template: "spec.template",
        selector: Some("spec.selector"),
        rolls: true,
    },
    WorkloadKind {
        kind: GroupKind::new("apps", "DaemonSet"),
        template: "spec.template",
        selector: Some("spec.selector"),
        rolls: true,
    },
    WorkloadKind {
        kind: GroupKind::new("apps", "ReplicaSet"),
        template: "spec.template",
        selector: Some("spec.selector"),
        rolls: false,
    },
    WorkloadKind {
        kind: GroupKind::core("ReplicationController"),
        template: "spec.template",
        selector: Some("spec.selector"),
        rolls: false,
    },
    WorkloadKind {
        kind: GroupKind::new("batch", "Job"),
        template: "spec.template",
        selector: Some("spec.selector"),
        rolls: false,
    },
    WorkloadKind {
        kind: GroupKind::new("batch", "CronJob"),
        template: "spec.jobTemplate.spec.template",
        selector: Some("spec.jobTemplate.spec.selector"),
        rolls: false,
    },
    WorkloadKind {
        kind: GroupKind::core("PodTemplate"),
        template: "template",
        selector: None,
        rolls: false,
    },
    WorkloadKind {
        kind: GroupKind::core("Pod"),
        template: "",
        selector: None,
        rolls: false,
    },
    WorkloadKind {
        kind: GroupKind::new("argoproj.io", "Rollout"),
        template: "spec.template",
        selector: Some("spec.selector"),
        rolls: true,
    },
    WorkloadKind {
        kind: GroupKind::new("apps.openshift.io", "DeploymentConfig"),
        template: "spec.template",
        selector: Some("spec.selector"),
        rolls: true,
    },
];

/// The row for an object that runs pods, in any API version of its kind.
pub fn workload(object: &Object) -> Option<&'static WorkloadKind> {
    let GroupKind { group, kind } = GroupKind::of(object);
    let current = GroupKind::new(lifecycle::current_group(group, kind), kind);
    WORKLOADS.iter().find(|row| row.kind == current)
}

/// Whether an init container keeps running beside the main ones.
pub fn is_native_sidecar(init_container: &Value) -> bool {
    init_container["restartPolicy"] == "Always"
}

/// The two kinds that a pod reads its configuration from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ConfigKind {
    ConfigMap,
    Secret,
}

impl ConfigKind {
    pub fn kind(self) -> &'static str {
        match self {
            Self::ConfigMap => "ConfigMap",
            Self::Secret => "Secret",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Environment,
    Volume,
    /// Read by the node to pull an image or mount a volume; the pod never sees it.
    Credentials,
}

/// One place where a pod names a ConfigMap or Secret.
#[derive(Debug)]
pub struct Reference<'o> {
    pub target: ConfigKind,
    pub name: &'o str,
    /// The keys that it asks for; empty if it takes whatever is there.
    pub keys: Vec<&'o str>,
    pub optional: bool,
    pub usage: Usage,
    /// From the object's root to the name.
    pub path: FieldPath,
}

/// Where a pod may name a ConfigMap or Secret.
struct ReferenceRoute {
    /// The route to the struct that holds the name, where `*` is every list item.
    holder: &'static str,
    name_field: &'static str,
    target: ConfigKind,
    usage: Usage,
}

/// These start at a pod spec.
const POD_ROUTES: &[ReferenceRoute] = &[
    ReferenceRoute {
        holder: "volumes.*.configMap",
        name_field: "name",
        target: ConfigKind::ConfigMap,
        usage: Usage::Volume,
    },
    ReferenceRoute {
        holder: "volumes.*.secret",
        name_field: "secretName",
        target: ConfigKind::Secret,
        usage: Usage::Volume,
    },
    ReferenceRoute {
        holder: "volumes.*.projected.sources.*.configMap",
        name_field: "name",
        target: ConfigKind::ConfigMap,
        usage: Usage::Volume,
    },
    ReferenceRoute {
        holder: "volumes.*.projected.sources.*.secret",
        name_field: "name",
        target: ConfigKind::Secret,
        usage: Usage::Volume,
    },
    ReferenceRoute {
        holder: "volumes.*.csi.nodePublishSecretRef",
        name_field: "name",
        target: ConfigKind::Secret,
        usage: Usage::Credentials,
    },
    ReferenceRoute {
        holder: "imagePullSecrets.*",
        name_field: "name",
        target: ConfigKind::Secret,
        usage: Usage::Credentials,
    },
];

/// These start at a list of containers.
const CONTAINER_ROUTES: &[ReferenceRoute] = &[
    ReferenceRoute {
        holder: "*.env.*.valueFrom.configMapKeyRef",
        name_field: "name",
        target: ConfigKind::ConfigMap,
        usage: Usage::Environment,
    },
    ReferenceRoute {
        holder: "*.env.*.valueFrom.secretKeyRef",
        name_field: "name",
        target: ConfigKind::Secret,
        usage: Usage::Environment,
    },
    ReferenceRoute {
        holder: "*.envFrom.*.configMapRef",
        name_field: "name",
        target: ConfigKind::ConfigMap,
        usage: Usage::Environment,
    },
    ReferenceRoute {
        holder: "*.envFrom.*.secretRef",
        name_field: "name",
        target: ConfigKind::Secret,
        usage: Usage::Environment,
    },
];

/// Every ConfigMap and Secret that an object's pods name; empty if it runs none.
pub fn references(object: &Object) -> Vec<Reference<'_>> {
    let Some(workload) = workload(object) else {
        return Vec::new();
    };
    let spec = &object.body().at(workload.template)["spec"];
    let spec_path = FieldPath::of(workload.template).key("spec");
    let mut found = Vec::new();
    for route in POD_ROUTES {
        route.collect(spec, &spec_path, &mut found);
    }
    for list in CONTAINER_LISTS {
        let Some(containers) = spec.get(list) else {
            continue;
        };
        let list_path = spec_path.key(list);
        for route in CONTAINER_ROUTES {
            route.collect(containers, &list_path, &mut found);
        }
    }
    found
}

impl ReferenceRoute {
    fn collect<'o>(
        &self,
        start: &'o Value,
        start_path: &FieldPath,
        found: &mut Vec<Reference<'o>>,
    ) {
        visit_route(start, self.holder, &Trail::Root, &mut |holder, trail| {
            let name = holder[self.name_field].text();
            if name.is_empty() {
                return;
            }
            found.push(Reference {
                target: self.target,
                name,
                keys: requested_keys(holder),
                optional: holder["optional"] == true,
                usage: self.usage,
                path: start_path.join(trail.key(self.name_field).path().segments()),
            });
        });
    }
}

/// A volume lists its keys under `items`, and a variable has one `key` of its own.
fn requested_keys(holder: &Value) -> Vec<&str> {
    let selectors = holder["items"].items().iter().chain([holder]);
    selectors
        .filter_map(|selector| selector["key"].as_str())
        .collect()
}
