//! The fields that the server refuses to change on an existing object.

use serde_json::Value;

use super::Change;
use super::forgive::keep_spelling;
use crate::kube::quantity::Quantity;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};
use crate::schema::{Catalog, Resource};

/// The live object, with its status, and the predicted one.
#[derive(Clone, Copy)]
struct Update<'v> {
    live: &'v Value,
    predicted: &'v Value,
}

#[derive(Clone, Copy)]
enum When {
    Always,
    /// It may be set later, but then never changes.
    OnceSet,
    If(fn(Update<'_>) -> bool),
    /// An exception inside a field of a later row.
    Never,
    NeverIf(fn(Update<'_>) -> bool),
}

use When::{Always, If, Never, NeverIf, OnceSet};

/// By kind, which is unique among built-in kinds but for `Event`. The first row that applies to a change decides;
/// `*` is any list item.
const IMMUTABLE: &[(&str, &[&str], When)] = &[
    ("CertificateSigningRequest", &["spec"], Always),
    (
        "ConfigMap",
        &["data", "binaryData", "immutable"],
        If(is_frozen),
    ),
    ("ControllerRevision", &["data"], Always),
    (
        "CSIDriver",
        &["spec.attachRequired", "spec.volumeLifecycleModes"],
        Always,
    ),
    (
        "CSIStorageCapacity",
        &["nodeTopology", "storageClassName"],
        Always,
    ),
    (
        "CustomResourceDefinition",
        &[
            "spec.group",
            "spec.scope",
            "spec.names.kind",
            "spec.names.plural",
        ],
        Always,
    ),
    ("DaemonSet", &["spec.selector"], Always),
    ("Deployment", &["spec.selector"], Always),
    ("EndpointSlice", &["addressType"], Always),
    ("IngressClass", &["spec.controller"], Always),
    ("IPAddress", &["spec.parentRef"], Always),
    ("Job", JOB_SCHEDULING, NeverIf(never_started)),
    ("Job", &["spec.completions"], NeverIf(is_elastic)),
    (
        "Job",
        &[
            "spec.selector",
            "spec.template",
            "spec.completions",
            "spec.completionMode",
        ],
        Always,
    ),
    (
        "Job",
        &[
            "spec.podFailurePolicy",
            "spec.successPolicy",
            "spec.backoffLimitPerIndex",
            "spec.managedBy",
        ],
        Always,
    ),
    (
        "Node",
        &["spec.podCIDR", "spec.podCIDRs", "spec.providerID"],
        OnceSet,
    ),
    ("PersistentVolume", VOLUME_SETTINGS, Never),
    (
        "PersistentVolume",
        &["spec.nodeAffinity", "spec.csi.controllerExpandSecretRef"],
        OnceSet,
    ),
    ("PersistentVolume", &["spec"], Always),
    (
        "PersistentVolumeClaim",
        &["spec.resources.requests.storage"],
        NeverIf(grows),
    ),
    (
        "PersistentVolumeClaim",
        &["spec.volumeAttributesClassName"],
        NeverIf(is_bound),
    ),
    (
        "PersistentVolumeClaim",
        &["spec.volumeName", "spec.storageClassName"],
        OnceSet,
    ),
    ("PersistentVolumeClaim", &["spec"], Always),
    (
        "Pod",
        &["spec.containers.*.image", "spec.initContainers.*.image"],
        Never,
    ),
    (
        "Pod",
        &["spec.activeDeadlineSeconds"],
        NeverIf(deadline_shrinks),
    ),
    ("Pod", &["spec.tolerations"], NeverIf(keeps_tolerations)),
    ("Pod", &["spec.schedulingGates"], NeverIf(only_lifts_gates)),
    ("Pod", &["spec"], Always),
    ("PriorityClass", &["value", "preemptionPolicy"], Always),
    ("ReplicaSet", &["spec.selector"], Always),
    ("ResourceClaim", &["spec"], Always),
    ("ResourceClaimTemplate", &["spec"], Always),
    ("ResourceQuota", &["spec.scopes"], Always),
    (
        "ResourceSlice",
        &["spec.driver", "spec.nodeName", "spec.pool.name"],
        Always,
    ),
    ("RoleBinding", &["roleRef"], Always),
    ("ClusterRoleBinding", &["roleRef"], Always),
    ("RuntimeClass", &["handler"], Always),
    ("Secret", &["data", "immutable"], If(is_frozen)),
    ("Secret", &["type"], Always),
    (
        "Service",
        &["spec.clusterIP", "spec.healthCheckNodePort"],
        If(stays_allocated),
    ),
    ("Service", &["spec.loadBalancerClass"], If(stays_balanced)),
    ("ServiceCIDR", &["spec.cidrs"], Always),
    (
        "StatefulSet",
        &[
            "spec.selector",
            "spec.serviceName",
            "spec.podManagementPolicy",
            "spec.volumeClaimTemplates",
        ],
        Always,
    ),
    (
        "StorageClass",
        &[
            "provisioner",
            "parameters",
            "reclaimPolicy",
            "volumeBindingMode",
        ],
        Always,
    ),
    ("VolumeAttachment", &["spec"], Always),
    (
        "VolumeAttributesClass",
        &["driverName", "parameters"],
        Always,
    ),
];

const JOB_SCHEDULING: &[&str] = &[
    "spec.template.metadata.labels",
    "spec.template.metadata.annotations",
    "spec.template.spec.affinity.nodeAffinity",
    "spec.template.spec.nodeSelector",
    "spec.template.spec.tolerations",
    "spec.template.spec.schedulingGates",
];

const VOLUME_SETTINGS: &[&str] = &[
    "spec.capacity",
    "spec.accessModes",
    "spec.claimRef",
    "spec.persistentVolumeReclaimPolicy",
    "spec.storageClassName",
    "spec.mountOptions",
    "spec.volumeAttributesClassName",
];

fn is_frozen(update: Update<'_>) -> bool {
    update.live["immutable"] == true
}

fn never_started(update: Update<'_>) -> bool {
    update.live.at("spec.suspend") == true && update.live.at("status.startTime").is_null()
}

fn is_elastic(Update { predicted, .. }: Update<'_>) -> bool {
    predicted.at("spec.completionMode") == "Indexed"
        && predicted.at("spec.completions") == predicted.at("spec.parallelism")
}

fn is_bound(update: Update<'_>) -> bool {
    update.live.at("status.phase") == "Bound"
}

/// A request may also fall back, as long as it stays above what the volume already has.
fn grows(update: Update<'_>) -> bool {
    let size = |value: &Value| Quantity::from_value(value).map(Quantity::nanos).ok();
    let (request, capacity) = (
        "spec.resources.requests.storage",
        size(update.live.at("status.capacity.storage")),
    );
    let wanted = size(update.predicted.at(request));
    is_bound(update)
        && (wanted >= size(update.live.at(request)) || (capacity.is_some() && wanted > capacity))
}

fn deadline_shrinks(update: Update<'_>) -> bool {
    let seconds = |object: &Value| {
        object
            .at("spec.activeDeadlineSeconds")
            .as_i64()
            .unwrap_or(i64::MAX)
    };
    seconds(update.predicted) <= seconds(update.live)
}

fn only_lifts_gates(update: Update<'_>) -> bool {
    let before = update.live.at("spec.schedulingGates").items();
    update
        .predicted
        .at("spec.schedulingGates")
        .items()
        .iter()
        .all(|gate| before.contains(gate))
}

fn keeps_tolerations(update: Update<'_>) -> bool {
    let is_same = |a: &Value, b: &Value| {
        ["key", "operator", "value", "effect"]
            .iter()
            .all(|key| a[key] == b[key])
    };
    let wanted = update.predicted.at("spec.tolerations").items();
    update
        .live
        .at("spec.tolerations")
        .items()
        .iter()
        .all(|old| wanted.iter().any(|new| is_same(old, new)))
}

fn stays_allocated(Update { live, predicted }: Update<'_>) -> bool {
    let differs = |key| matches!((live["spec"].get(key), predicted["spec"].get(key)), (Some(old), Some(new)) if old != new);
    let gains_address =
        predicted.at("spec.clusterIP").is_null() && predicted.at("spec.type") != "ExternalName";
    differs("clusterIP")
        || differs("healthCheckNodePort")
        || (live.at("spec.clusterIP") == "None" && gains_address)
}

fn stays_balanced(Update { live, predicted }: Update<'_>) -> bool {
    [live, predicted]
        .iter()
        .all(|service| service.at("spec.type") == "LoadBalancer")
}

/// Marks the changes that need a replace. `current` is `live` in the form that was compared.
pub fn mark(
    changes: &mut [Change],
    live: &Object,
    current: &Value,
    predicted: &Value,
    catalog: &Catalog<'_>,
) {
    let Some(resource) = catalog.resource(live.api_version(), live.kind()) else {
        return;
    };
    // Another spelling of one amount is no change to the server's checks.
    let mut meant = predicted.clone();
    keep_spelling(&mut meant, current, resource.shape, false);
    let update = Update {
        live: live.body(),
        predicted: &meant,
    };
    let rows: Vec<_> = IMMUTABLE
        .iter()
        .filter(|(kind, ..)| *kind == live.kind())
        .collect();
    for change in changes {
        let is_respelt = change.live.is_some()
            && change.path.get(current) == change.path.get(&meant)
            && is_amount(change);
        change.immutable = !is_respelt
            && match custom_schema(live, resource, catalog) {
                Some(schema) => is_pinned(schema, change.path.segments(), current, &meant),
                None => rows
                    .iter()
                    .find_map(|(_, fields, when)| verdict(fields, *when, &change.path, update))
                    .unwrap_or(false),
            };
    }
}

fn is_amount(change: &Change) -> bool {
    change
        .live
        .iter()
        .chain(&change.desired)
        .all(|value| Quantity::from_value(value).is_ok())
}

/// `None` if the row has nothing to say about this path.
fn verdict(fields: &[&str], when: When, path: &FieldPath, update: Update<'_>) -> Option<bool> {
    let covers = |field: &&&str| {
        let mut segments = path.segments().iter();
        field.split('.').all(|key| {
            segments
                .next()
                .is_some_and(|segment| segment.as_key().unwrap_or("*") == key)
        })
    };
    let field = fields.iter().find(covers)?;
    match when {
        Always => Some(true),
        OnceSet => Some(!update.live.at(field).is_null()),
        If(holds) => Some(holds(update)),
        Never => Some(false),
        NeverIf(holds) => holds(update).then_some(false),
    }
}

fn custom_schema<'o>(
    live: &Object,
    resource: Resource<'_>,
    catalog: &Catalog<'o>,
) -> Option<&'o Value> {
    Some(
        catalog
            .custom_kind(live.group(), live.kind())?
            .schema(resource.custom?),
    )
}

/// Whether a CRD's `self == oldSelf` rule stands on the way to a change. Such a rule runs only if both sides exist.
fn is_pinned(schema: &Value, path: &[Segment], old: &Value, new: &Value) -> bool {
    let pins = |rule: &Value| {
        matches!(
            rule["rule"].text().replace([' ', '\n'], "").as_str(),
            "self==oldSelf" | "oldSelf==self"
        )
    };
    if old.is_null() || new.is_null() {
        return false;
    }
    schema["x-kubernetes-validations"].items().iter().any(pins)
        || match path.split_first() {
            Some((Segment::Key(key), rest)) => is_pinned(
                schema["properties"]
                    .get(key)
                    .unwrap_or(&schema["additionalProperties"]),
                rest,
                &old[key],
                &new[key],
            ),
            Some((Segment::Index(index) | Segment::Item { index, .. }, rest)) => {
                let keys = schema["x-kubernetes-list-map-keys"].items();
                let is_same = |item: &&Value| {
                    !keys.is_empty()
                        && keys
                            .iter()
                            .all(|key| item[key.text()] == old[index][key.text()])
                };
                !rest.is_empty()
                    && new
                        .items()
                        .iter()
                        .find(is_same)
                        .is_some_and(|item| is_pinned(&schema["items"], rest, &old[index], item))
            }
            None => false,
        }
}
