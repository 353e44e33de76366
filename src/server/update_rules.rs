//! The fields that the server refuses to change on an existing built-in object.
//!
//! Each kind's rows follow its `Validate<Kind>Update` in Kubernetes' `pkg/apis/<group>/validation/validation.go`. Those
//! of CRDs follow `ValidateCustomResourceDefinitionUpdate` in apiextensions-apiserver's file of that name.

use serde_json::Value;

use crate::kube::GroupKind;
use crate::kube::gates::{Features, Gate};
use crate::kube::quantity::Quantity;
use crate::object::ValueExt;
use crate::path::FieldPath;

/// The two sides of an update.
#[derive(Clone, Copy)]
pub struct Revisions<'v> {
    /// With its status.
    pub old: &'v Value,
    pub new: &'v Value,
    pub features: Features,
}

struct UpdateRule {
    kind: GroupKind<'static>,
    /// Each also covers all that is inside it, and `*` is any list item.
    fields: &'static [&'static str],
    refused: Refused,
}

/// When a change to a row's fields is refused.
#[derive(Clone, Copy)]
enum Refused {
    Always,
    /// It may be set later, but then never changes.
    OnceSet,
    If(fn(Revisions<'_>) -> bool),
    /// An exception inside a field of a later row.
    Never,
    /// An exception that holds only in some updates. In the others, the later rows decide.
    NeverIf(fn(Revisions<'_>) -> bool),
}

/// The first row that has something to say about a change decides.
const UPDATE_RULES: &[UpdateRule] = &[
    UpdateRule {
        kind: GroupKind::new("certificates.k8s.io", "CertificateSigningRequest"),
        fields: &["spec"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::core("ConfigMap"),
        fields: &["data", "binaryData", "immutable"],
        refused: Refused::If(is_frozen),
    },
    UpdateRule {
        kind: GroupKind::new("apps", "ControllerRevision"),
        fields: &["data"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("storage.k8s.io", "CSIDriver"),
        fields: &["spec.attachRequired", "spec.volumeLifecycleModes"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("storage.k8s.io", "CSIStorageCapacity"),
        fields: &["nodeTopology", "storageClassName"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition"),
        fields: &[
            "spec.group",
            "spec.scope",
            "spec.names.kind",
            "spec.names.plural",
        ],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("apps", "DaemonSet"),
        fields: &["spec.selector"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("apps", "Deployment"),
        fields: &["spec.selector"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("discovery.k8s.io", "EndpointSlice"),
        fields: &["addressType"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("networking.k8s.io", "IngressClass"),
        fields: &["spec.controller"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("networking.k8s.io", "IPAddress"),
        fields: &["spec.parentRef"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("batch", "Job"),
        fields: &[
            "spec.template.metadata.labels",
            "spec.template.metadata.annotations",
            "spec.template.spec.affinity.nodeAffinity",
            "spec.template.spec.nodeSelector",
            "spec.template.spec.tolerations",
            "spec.template.spec.schedulingGates",
        ],
        refused: Refused::NeverIf(may_be_rescheduled),
    },
    UpdateRule {
        kind: GroupKind::new("batch", "Job"),
        fields: &[
            "spec.template.spec.containers.*.resources",
            "spec.template.spec.initContainers.*.resources",
        ],
        refused: Refused::NeverIf(may_be_resized),
    },
    UpdateRule {
        kind: GroupKind::new("batch", "Job"),
        fields: &["spec.completions"],
        refused: Refused::NeverIf(is_elastic),
    },
    UpdateRule {
        kind: GroupKind::new("batch", "Job"),
        fields: &[
            "spec.selector",
            "spec.template",
            "spec.completions",
            "spec.completionMode",
            "spec.podFailurePolicy",
            "spec.successPolicy",
            "spec.backoffLimitPerIndex",
            "spec.managedBy",
        ],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::core("Node"),
        fields: &["spec.podCIDR", "spec.podCIDRs", "spec.providerID"],
        refused: Refused::OnceSet,
    },
    UpdateRule {
        kind: GroupKind::core("PersistentVolume"),
        fields: &[
            "spec.capacity",
            "spec.accessModes",
            "spec.claimRef",
            "spec.persistentVolumeReclaimPolicy",
            "spec.storageClassName",
            "spec.mountOptions",
            "spec.volumeAttributesClassName",
        ],
        refused: Refused::Never,
    },
    UpdateRule {
        kind: GroupKind::core("PersistentVolume"),
        fields: &["spec.nodeAffinity"],
        refused: Refused::NeverIf(|update| update.features.has(Gate::MutablePVNodeAffinity)),
    },
    UpdateRule {
        kind: GroupKind::core("PersistentVolume"),
        fields: &["spec.nodeAffinity", "spec.csi.controllerExpandSecretRef"],
        refused: Refused::OnceSet,
    },
    UpdateRule {
        kind: GroupKind::core("PersistentVolume"),
        fields: &["spec"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::core("PersistentVolumeClaim"),
        fields: &["spec.resources.requests.storage"],
        refused: Refused::NeverIf(grows),
    },
    UpdateRule {
        kind: GroupKind::core("PersistentVolumeClaim"),
        fields: &["spec.volumeAttributesClassName"],
        refused: Refused::NeverIf(is_bound),
    },
    UpdateRule {
        kind: GroupKind::core("PersistentVolumeClaim"),
        fields: &["spec.volumeName", "spec.storageClassName"],
        refused: Refused::OnceSet,
    },
    UpdateRule {
        kind: GroupKind::core("PersistentVolumeClaim"),
        fields: &["spec"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::core("Pod"),
        fields: &["spec.containers.*.image", "spec.initContainers.*.image"],
        refused: Refused::Never,
    },
    UpdateRule {
        kind: GroupKind::core("Pod"),
        fields: &["spec.activeDeadlineSeconds"],
        refused: Refused::NeverIf(deadline_shrinks),
    },
    UpdateRule {
        kind: GroupKind::core("Pod"),
        fields: &["spec.tolerations"],
        refused: Refused::NeverIf(keeps_tolerations),
    },
    UpdateRule {
        kind: GroupKind::core("Pod"),
        fields: &["spec.schedulingGates"],
        refused: Refused::NeverIf(only_lifts_gates),
    },
    UpdateRule {
        kind: GroupKind::core("Pod"),
        fields: &["spec"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("scheduling.k8s.io", "PriorityClass"),
        fields: &["value", "preemptionPolicy"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("apps", "ReplicaSet"),
        fields: &["spec.selector"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("resource.k8s.io", "ResourceClaim"),
        fields: &["spec"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("resource.k8s.io", "ResourceClaimTemplate"),
        fields: &["spec"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::core("ResourceQuota"),
        fields: &["spec.scopes"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("resource.k8s.io", "ResourceSlice"),
        fields: &["spec.driver", "spec.nodeName", "spec.pool.name"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("rbac.authorization.k8s.io", "RoleBinding"),
        fields: &["roleRef"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("rbac.authorization.k8s.io", "ClusterRoleBinding"),
        fields: &["roleRef"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("node.k8s.io", "RuntimeClass"),
        fields: &["handler"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::core("Secret"),
        fields: &["data", "immutable"],
        refused: Refused::If(is_frozen),
    },
    UpdateRule {
        kind: GroupKind::core("Secret"),
        fields: &["type"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::core("Service"),
        fields: &["spec.clusterIP", "spec.healthCheckNodePort"],
        refused: Refused::If(stays_allocated),
    },
    UpdateRule {
        kind: GroupKind::core("Service"),
        fields: &["spec.ipFamilies"],
        refused: Refused::If(changes_primary_family),
    },
    UpdateRule {
        kind: GroupKind::core("Service"),
        fields: &["spec.loadBalancerClass"],
        refused: Refused::If(stays_balanced),
    },
    UpdateRule {
        kind: GroupKind::new("networking.k8s.io", "ServiceCIDR"),
        fields: &["spec.cidrs"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("apps", "StatefulSet"),
        fields: &[
            "spec.selector",
            "spec.serviceName",
            "spec.podManagementPolicy",
            "spec.volumeClaimTemplates",
        ],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("storage.k8s.io", "StorageClass"),
        fields: &[
            "provisioner",
            "parameters",
            "reclaimPolicy",
            "volumeBindingMode",
        ],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("storage.k8s.io", "VolumeAttachment"),
        fields: &["spec"],
        refused: Refused::Always,
    },
    UpdateRule {
        kind: GroupKind::new("storage.k8s.io", "VolumeAttributesClass"),
        fields: &["driverName", "parameters"],
        refused: Refused::Always,
    },
];

pub fn has_rules_for(kind: GroupKind<'_>) -> bool {
    UPDATE_RULES.iter().any(|rule| rule.kind == kind)
}

/// Whether the server refuses the change that this update makes at `path`.
pub fn refuses(kind: GroupKind<'_>, path: &FieldPath, update: Revisions<'_>) -> bool {
    for rule in UPDATE_RULES.iter().filter(|rule| rule.kind == kind) {
        let Some(field) = rule.fields.iter().find(|field| covers(field, path)) else {
            continue;
        };
        match rule.refused {
            Refused::Always => return true,
            Refused::OnceSet => return !update.old.at(field).is_null(),
            Refused::If(holds) => return holds(update),
            Refused::Never => return false,
            Refused::NeverIf(holds) if holds(update) => return false,
            Refused::NeverIf(_) => {}
        }
    }
    false
}

fn covers(field: &str, path: &FieldPath) -> bool {
    let mut keys = path
        .segments()
        .iter()
        .map(|segment| segment.as_key().unwrap_or("*"));
    field.split('.').all(|key| keys.next() == Some(key))
}

fn is_frozen(update: Revisions<'_>) -> bool {
    update.old["immutable"] == true
}

fn never_started(update: Revisions<'_>) -> bool {
    update.old.at("spec.suspend") == true && update.old.at("status.startTime").is_null()
}

/// Whether the controller has seen a Job suspended, and has stopped its pods.
fn is_at_rest(update: Revisions<'_>) -> bool {
    let job = update.old;
    let is_suspension =
        |condition: &Value| condition["type"] == "Suspended" && condition["status"] == "True";
    let has_stopped = job
        .at("status.conditions")
        .items()
        .iter()
        .any(is_suspension);
    let is_idle = job.at("status.active").as_i64().unwrap_or(0) == 0;
    is_idle && (never_started(update) || (job.at("spec.suspend") == true && has_stopped))
}

fn may_be_rescheduled(update: Revisions<'_>) -> bool {
    if update
        .features
        .has(Gate::MutableSchedulingDirectivesForSuspendedJobs)
    {
        return is_at_rest(update);
    }
    update
        .features
        .has(Gate::JobMutableNodeSchedulingDirectives)
        && never_started(update)
}

fn may_be_resized(update: Revisions<'_>) -> bool {
    update
        .features
        .has(Gate::MutablePodResourcesForSuspendedJobs)
        && is_at_rest(update)
}

fn is_elastic(update: Revisions<'_>) -> bool {
    let spec = &update.new["spec"];
    update.features.has(Gate::ElasticIndexedJob)
        && spec["completionMode"] == "Indexed"
        && spec["completions"] == spec["parallelism"]
}

fn is_bound(update: Revisions<'_>) -> bool {
    update.old.at("status.phase") == "Bound"
}

/// A request may also fall back, as long as it stays above what the volume already has.
fn grows(update: Revisions<'_>) -> bool {
    let size = |value: &Value| Quantity::from_value(value).map(Quantity::nanos).ok();
    let requested = size(update.new.at("spec.resources.requests.storage"));
    let requested_before = size(update.old.at("spec.resources.requests.storage"));
    let capacity = size(update.old.at("status.capacity.storage"));
    let exceeds_capacity = update.features.has(Gate::RecoverVolumeExpansionFailure)
        && capacity.is_some()
        && requested > capacity;
    is_bound(update) && (requested >= requested_before || exceeds_capacity)
}

fn deadline_shrinks(update: Revisions<'_>) -> bool {
    let seconds = |pod: &Value| {
        pod.at("spec.activeDeadlineSeconds")
            .as_i64()
            .unwrap_or(i64::MAX)
    };
    seconds(update.new) <= seconds(update.old)
}

fn only_lifts_gates(update: Revisions<'_>) -> bool {
    let old_gates = update.old.at("spec.schedulingGates").items();
    let new_gates = update.new.at("spec.schedulingGates").items();
    new_gates.iter().all(|gate| old_gates.contains(gate))
}

fn keeps_tolerations(update: Revisions<'_>) -> bool {
    let old_tolerations = update.old.at("spec.tolerations").items();
    let new_tolerations = update.new.at("spec.tolerations").items();
    old_tolerations.iter().all(|old| {
        new_tolerations
            .iter()
            .any(|new| is_same_toleration(old, new))
    })
}

/// Only `tolerationSeconds` may change.
fn is_same_toleration(old: &Value, new: &Value) -> bool {
    ["key", "operator", "value", "effect"]
        .iter()
        .all(|key| old[key] == new[key])
}

fn stays_allocated(update: Revisions<'_>) -> bool {
    let old = &update.old["spec"];
    let new = &update.new["spec"];
    let differs =
        |key: &str| old.get(key).is_some() && new.get(key).is_some() && old[key] != new[key];
    let stops_being_headless =
        old["clusterIP"] == "None" && new["clusterIP"].is_null() && new["type"] != "ExternalName";
    // An earlier manifest need not name the address that its Service has got.
    let becomes_headless =
        old["clusterIP"].is_null() && old["type"] != "ExternalName" && new["clusterIP"] == "None";
    differs("clusterIP")
        || differs("healthCheckNodePort")
        || stops_being_headless
        || becomes_headless
}

fn changes_primary_family(update: Revisions<'_>) -> bool {
    let [old, new] = [update.old, update.new].map(|service| &service.at("spec.ipFamilies")[0]);
    let has_address = !matches!(update.new.at("spec.clusterIP").text(), "" | "None");
    has_address && old.is_string() && new.is_string() && old != new
}

fn stays_balanced(update: Revisions<'_>) -> bool {
    update.old.at("spec.type") == "LoadBalancer" && update.new.at("spec.type") == "LoadBalancer"
}
