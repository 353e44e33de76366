//! The objects that Kubernetes makes for itself, which belong to no app whatever a selector says.
//!
//! A real-server test lists everything in a new cluster and finds each object here.

use super::managers;
use crate::kube::GroupKind;
use crate::object::{Object, ValueExt};

/// Kinds whose objects record the cluster's own state.
const KINDS: &[GroupKind<'static>] = &[
    GroupKind::core("ComponentStatus"),
    GroupKind::core("Event"),
    GroupKind::core("Node"),
    GroupKind::new("events.k8s.io", "Event"),
    GroupKind::new("internal.apiserver.k8s.io", "StorageVersion"),
    GroupKind::new("networking.k8s.io", "IPAddress"),
    GroupKind::new("storage.k8s.io", "CSINode"),
    GroupKind::new("storage.k8s.io", "VolumeAttachment"),
];

/// Keys of the labels and annotations that Kubernetes puts on what it makes and maintains.
const MARKS: &[&str] = &[
    "addonmanager.kubernetes.io/mode",
    "apf.kubernetes.io/autoupdate-spec",
    "apiserver.kubernetes.io/identity",
    "kube-aggregator.kubernetes.io/automanaged",
    "pv.kubernetes.io/provisioned-by",
];

/// Objects that every cluster has under a fixed name.
struct WellKnown {
    kind: GroupKind<'static>,
    /// `None` stands for any namespace, or for none.
    namespace: Option<&'static str>,
    names: &'static [&'static str],
}

const WELL_KNOWN: &[WellKnown] = &[
    WellKnown {
        kind: GroupKind::core("Namespace"),
        namespace: None,
        names: &["default", "kube-node-lease", "kube-public", "kube-system"],
    },
    WellKnown {
        kind: GroupKind::core("ServiceAccount"),
        namespace: None,
        names: &["default"],
    },
    WellKnown {
        kind: GroupKind::core("ConfigMap"),
        namespace: None,
        names: &["kube-root-ca.crt"],
    },
    WellKnown {
        kind: GroupKind::core("ConfigMap"),
        namespace: Some("kube-system"),
        names: &[
            "extension-apiserver-authentication",
            "kube-apiserver-legacy-service-account-token-tracking",
            "kubeadm-config",
            "kubelet-config",
        ],
    },
    WellKnown {
        kind: GroupKind::core("ConfigMap"),
        namespace: Some("kube-public"),
        names: &["cluster-info"],
    },
    WellKnown {
        kind: GroupKind::core("Service"),
        namespace: Some("default"),
        names: &["kubernetes"],
    },
    WellKnown {
        kind: GroupKind::core("Endpoints"),
        namespace: Some("default"),
        names: &["kubernetes"],
    },
    WellKnown {
        kind: GroupKind::new("discovery.k8s.io", "EndpointSlice"),
        namespace: Some("default"),
        names: &["kubernetes"],
    },
    WellKnown {
        kind: GroupKind::new("coordination.k8s.io", "Lease"),
        namespace: Some("kube-system"),
        names: &["kube-controller-manager", "kube-scheduler"],
    },
    WellKnown {
        kind: GroupKind::new("networking.k8s.io", "ServiceCIDR"),
        namespace: None,
        names: &["kubernetes"],
    },
    WellKnown {
        kind: GroupKind::new("scheduling.k8s.io", "PriorityClass"),
        namespace: None,
        names: &["system-cluster-critical", "system-node-critical"],
    },
];

pub fn is_kubernetes_own(object: &Object) -> bool {
    KINDS.contains(&GroupKind::of(object))
        || is_marked(object)
        || is_well_known(object)
        || is_controller_account(object)
        || was_made_by_control_plane(object)
}

fn is_marked(object: &Object) -> bool {
    let has_mark = |key: &&str| object.label(key).or(object.annotation(key)).is_some();
    object.label("kubernetes.io/bootstrapping") == Some("rbac-defaults")
        || MARKS.iter().any(has_mark)
}

fn is_well_known(object: &Object) -> bool {
    let is_listed = WELL_KNOWN.iter().any(|known| {
        known.kind == GroupKind::of(object)
            && known.names.contains(&object.name())
            && known
                .namespace
                .is_none_or(|namespace| object.namespace() == Some(namespace))
    });
    let is_of_kubeadm =
        object.group() == "rbac.authorization.k8s.io" && object.name().starts_with("kubeadm:");
    is_listed || is_of_kubeadm || object.namespace() == Some("kube-node-lease")
}

/// Each built-in controller has an account that holds nothing but its name, and so has no manager either.
fn is_controller_account(object: &Object) -> bool {
    let metadata = object.view().at("metadata");
    object.is("", "ServiceAccount")
        && object.namespace() == Some("kube-system")
        && metadata.at("labels").value().is_zero()
        && metadata.at("annotations").value().is_zero()
}

/// A claim that a StatefulSet's controller made holds the app's data, and goes with the app.
fn was_made_by_control_plane(object: &Object) -> bool {
    if object.is("", "PersistentVolumeClaim") {
        return false;
    }
    managers::writers(object).next().is_some()
        && managers::writers(object).all(managers::is_control_plane)
}
