//! When each built-in API was first served and when it was removed.

use std::ops::Range;

use super::scope::Scope;
use crate::kube::{GroupKind, KubeVersion};
use crate::object::split_api_version;

/// One API version of some kinds.
#[derive(Debug)]
pub struct Api {
    pub api_version: &'static str,
    pub kinds: &'static [&'static str],
    pub since: KubeVersion,
    /// The first release that does not serve it.
    pub removed: Option<KubeVersion>,

    /// Whether a cluster serves it only after switching it on, as it must for every alpha API and for newer beta ones.
    pub is_optional: bool,
}

/// An API that the minor releases in `served` had.
const fn gone(
    api_version: &'static str,
    kinds: &'static [&'static str],
    served: Range<u16>,
) -> Api {
    Api {
        api_version,
        kinds,
        since: KubeVersion::v1(served.start),
        removed: Some(KubeVersion::v1(served.end)),
        is_optional: false,
    }
}

/// The same for an API that was never served by default.
const fn optional(
    api_version: &'static str,
    kinds: &'static [&'static str],
    served: Range<u16>,
) -> Api {
    Api {
        is_optional: true,
        ..gone(api_version, kinds, served)
    }
}

const fn stable(api_version: &'static str, kinds: &'static [&'static str], since: u16) -> Api {
    Api {
        api_version,
        kinds,
        since: KubeVersion::v1(since),
        removed: None,
        is_optional: false,
    }
}

const RBAC: &[&str] = &["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"];
const WEBHOOKS: &[&str] = &[
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];
const POLICIES: &[&str] = &[
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
];
const MUTATING_POLICIES: &[&str] = &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"];
const ADDRESSES: &[&str] = &["IPAddress", "ServiceCIDR"];

const FLOW: &[&str] = &["FlowSchema", "PriorityLevelConfiguration"];
const APPS: &[&str] = &[
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "ReplicaSet",
    "ControllerRevision",
];
const REVIEWS: &[&str] = &[
    "SubjectAccessReview",
    "SelfSubjectAccessReview",
    "LocalSubjectAccessReview",
    "SelfSubjectRulesReview",
];
const FIRST_DEVICES: &[&str] = &["ResourceClass", "ResourceClaim", "ResourceClaimTemplate"];
const DEVICES: &[&str] = &[
    "DeviceClass",
    "ResourceClaim",
    "ResourceClaimTemplate",
    "ResourceSlice",
];

/// Each kind's versions stand oldest first. A catalogue kind with no row has always been served.
pub const APIS: &[Api] = &[
    gone(
        "extensions/v1beta1",
        &[
            "Deployment",
            "DaemonSet",
            "ReplicaSet",
            "NetworkPolicy",
            "PodSecurityPolicy",
        ],
        2..16,
    ),
    gone(
        "apps/v1beta1",
        &["Deployment", "StatefulSet", "ControllerRevision"],
        5..16,
    ),
    gone("apps/v1beta2", APPS, 8..16),
    stable("apps/v1", APPS, 9),
    gone("extensions/v1beta1", &["Ingress"], 2..22),
    gone("networking.k8s.io/v1beta1", &["Ingress"], 14..22),
    gone("networking.k8s.io/v1beta1", &["IngressClass"], 18..22),
    stable("networking.k8s.io/v1", &["NetworkPolicy"], 7),
    stable("networking.k8s.io/v1", &["Ingress", "IngressClass"], 19),
    optional("networking.k8s.io/v1alpha1", &["IPAddress"], 27..33),
    optional("networking.k8s.io/v1alpha1", &["ServiceCIDR"], 29..33),
    optional("networking.k8s.io/v1beta1", ADDRESSES, 31..37),
    stable("networking.k8s.io/v1", ADDRESSES, 33),
    gone("rbac.authorization.k8s.io/v1alpha1", RBAC, 3..23),
    gone("rbac.authorization.k8s.io/v1beta1", RBAC, 6..22),
    stable("rbac.authorization.k8s.io/v1", RBAC, 8),
    gone(
        "apiextensions.k8s.io/v1beta1",
        &["CustomResourceDefinition"],
        7..22,
    ),
    stable("apiextensions.k8s.io/v1", &["CustomResourceDefinition"], 16),
    gone("admissionregistration.k8s.io/v1beta1", WEBHOOKS, 9..22),
    stable("admissionregistration.k8s.io/v1", WEBHOOKS, 16),
    gone("admissionregistration.k8s.io/v1alpha1", POLICIES, 26..32),
    gone("admissionregistration.k8s.io/v1beta1", POLICIES, 28..34),
    stable("admissionregistration.k8s.io/v1", POLICIES, 30),
    stable("admissionregistration.k8s.io/v1", MUTATING_POLICIES, 36),
    gone("apiregistration.k8s.io/v1beta1", &["APIService"], 7..22),
    stable("apiregistration.k8s.io/v1", &["APIService"], 10),
    gone("authentication.k8s.io/v1beta1", &["TokenReview"], 4..22),
    stable("authentication.k8s.io/v1", &["TokenReview"], 6),
    gone(
        "authentication.k8s.io/v1beta1",
        &["SelfSubjectReview"],
        27..33,
    ),
    stable("authentication.k8s.io/v1", &["SelfSubjectReview"], 28),
    gone("authorization.k8s.io/v1beta1", REVIEWS, 4..22),
    stable("authorization.k8s.io/v1", REVIEWS, 6),
    gone(
        "certificates.k8s.io/v1beta1",
        &["CertificateSigningRequest"],
        6..22,
    ),
    stable("certificates.k8s.io/v1", &["CertificateSigningRequest"], 19),
    gone("coordination.k8s.io/v1beta1", &["Lease"], 12..22),
    stable("coordination.k8s.io/v1", &["Lease"], 14),
    gone("scheduling.k8s.io/v1alpha1", &["PriorityClass"], 8..23),
    gone("scheduling.k8s.io/v1beta1", &["PriorityClass"], 11..22),
    stable("scheduling.k8s.io/v1", &["PriorityClass"], 14),
    gone("storage.k8s.io/v1alpha1", &["VolumeAttachment"], 9..24),
    gone("storage.k8s.io/v1alpha1", &["CSIStorageCapacity"], 19..24),
    gone("storage.k8s.io/v1beta1", &["StorageClass"], 4..22),
    gone("storage.k8s.io/v1beta1", &["VolumeAttachment"], 10..22),
    gone("storage.k8s.io/v1beta1", &["CSIDriver", "CSINode"], 14..22),
    gone("storage.k8s.io/v1beta1", &["CSIStorageCapacity"], 21..27),
    stable("storage.k8s.io/v1", &["StorageClass"], 6),
    stable("storage.k8s.io/v1", &["VolumeAttachment"], 13),
    stable("storage.k8s.io/v1", &["CSINode"], 17),
    stable("storage.k8s.io/v1", &["CSIDriver"], 18),
    stable("storage.k8s.io/v1", &["CSIStorageCapacity"], 24),
    optional(
        "storage.k8s.io/v1alpha1",
        &["VolumeAttributesClass"],
        29..35,
    ),
    optional("storage.k8s.io/v1beta1", &["VolumeAttributesClass"], 31..37),
    stable("storage.k8s.io/v1", &["VolumeAttributesClass"], 34),
    gone("batch/v2alpha1", &["CronJob"], 5..21),
    gone("batch/v1beta1", &["CronJob"], 8..25),
    stable("batch/v1", &["CronJob"], 21),
    gone("discovery.k8s.io/v1alpha1", &["EndpointSlice"], 16..21),
    gone("discovery.k8s.io/v1beta1", &["EndpointSlice"], 17..25),
    stable("discovery.k8s.io/v1", &["EndpointSlice"], 21),
    gone("events.k8s.io/v1beta1", &["Event"], 8..25),
    stable("events.k8s.io/v1", &["Event"], 19),
    gone("autoscaling/v2beta1", &["HorizontalPodAutoscaler"], 8..25),
    gone("autoscaling/v2beta2", &["HorizontalPodAutoscaler"], 12..26),
    stable("autoscaling/v2", &["HorizontalPodAutoscaler"], 23),
    gone(
        "policy/v1beta1",
        &["PodDisruptionBudget", "PodSecurityPolicy"],
        5..25,
    ),
    stable("policy/v1", &["PodDisruptionBudget"], 21),
    gone("node.k8s.io/v1alpha1", &["RuntimeClass"], 12..24),
    gone("node.k8s.io/v1beta1", &["RuntimeClass"], 14..25),
    stable("node.k8s.io/v1", &["RuntimeClass"], 20),
    gone("flowcontrol.apiserver.k8s.io/v1alpha1", FLOW, 18..21),
    gone("flowcontrol.apiserver.k8s.io/v1beta1", FLOW, 20..26),
    gone("flowcontrol.apiserver.k8s.io/v1beta2", FLOW, 23..29),
    gone("flowcontrol.apiserver.k8s.io/v1beta3", FLOW, 26..32),
    stable("flowcontrol.apiserver.k8s.io/v1", FLOW, 29),
    gone("settings.k8s.io/v1alpha1", &["PodPreset"], 6..20),
    gone("auditregistration.k8s.io/v1alpha1", &["AuditSink"], 13..19),
    gone("networking.k8s.io/v1alpha1", &["ClusterCIDR"], 25..29),
    gone("resource.k8s.io/v1alpha1", FIRST_DEVICES, 26..27),
    gone("resource.k8s.io/v1alpha2", FIRST_DEVICES, 27..31),
    gone("resource.k8s.io/v1alpha3", DEVICES, 31..34),
    stable("resource.k8s.io/v1", DEVICES, 34),
    stable("resource.k8s.io/v1", &["DeviceTaintRule"], 37),
    stable(
        "certificates.k8s.io/v1",
        &["ClusterTrustBundle", "PodCertificateRequest"],
        37,
    ),
    stable(
        "storagemigration.k8s.io/v1",
        &["StorageVersionMigration"],
        37,
    ),
];

impl Api {
    fn group(&self) -> &'static str {
        split_api_version(self.api_version).0
    }

    pub fn is_served_by(&self, release: KubeVersion) -> bool {
        self.since <= release && !self.is_removed_by(release)
    }

    pub fn is_removed_by(&self, release: KubeVersion) -> bool {
        self.removed.is_some_and(|removed| removed <= release)
    }
}

pub fn find(api_version: &str, kind: &str) -> Option<&'static Api> {
    APIS.iter()
        .find(|api| api.api_version == api_version && api.kinds.contains(&kind))
}

/// The newest version of a kind that a release serves by default; `None` if the kind has no row or is gone for good.
pub fn newest_served(group: &str, kind: &str, release: KubeVersion) -> Option<&'static Api> {
    let group = current_group(group, kind);
    APIS.iter().rfind(|api| {
        api.kinds.contains(&kind)
            && current_group(api.group(), kind) == group
            && api.is_served_by(release)
            && !api.is_optional
    })
}

/// The group that a kind lives in today: the old `extensions` group was split up.
pub fn current_group<'g>(group: &'g str, kind: &str) -> &'g str {
    match (group, kind) {
        ("extensions", "Deployment" | "DaemonSet" | "ReplicaSet") => "apps",
        ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
        ("extensions", "PodSecurityPolicy") => "policy",
        _ => group,
    }
}

/// Whether Kubernetes itself serves, or once served, this API group.
pub fn is_builtin_group(group: &str) -> bool {
    group.is_empty() || APIS.iter().any(|api| api.group() == group)
}

/// For the kinds that are gone for good, of which no release at hand has a schema.
pub(super) fn scope_of_removed_kind(kind: GroupKind<'_>) -> Option<Scope> {
    match (kind.group, kind.kind) {
        ("policy", "PodSecurityPolicy")
        | ("auditregistration.k8s.io", "AuditSink")
        | ("networking.k8s.io", "ClusterCIDR")
        | ("resource.k8s.io", "ResourceClass") => Some(Scope::Cluster),
        ("settings.k8s.io", "PodPreset") => Some(Scope::Namespaced),
        _ => None,
    }
}
