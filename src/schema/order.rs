//! The order in which objects can be installed: each kind comes after those that it needs.

use super::lifecycle;
use crate::kube::GroupKind;
use crate::object::Object;

/// Stands for custom resources and every other kind that has no row.
const OTHERS: GroupKind<'_> = GroupKind::new("*", "*");

/// Admission comes last: a webhook whose pods are not running yet would refuse whatever followed it.
const ORDER: &[GroupKind<'_>] = &[
    GroupKind::core("Namespace"),
    GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition"),
    GroupKind::new("scheduling.k8s.io", "PriorityClass"),
    GroupKind::new("node.k8s.io", "RuntimeClass"),
    GroupKind::new("networking.k8s.io", "IngressClass"),
    GroupKind::new("storage.k8s.io", "CSIDriver"),
    GroupKind::new("storage.k8s.io", "StorageClass"),
    GroupKind::new("storage.k8s.io", "VolumeAttributesClass"),
    GroupKind::new("resource.k8s.io", "DeviceClass"),
    GroupKind::new("networking.k8s.io", "NetworkPolicy"),
    GroupKind::core("ResourceQuota"),
    GroupKind::core("LimitRange"),
    GroupKind::new("policy", "PodSecurityPolicy"),
    GroupKind::new("policy", "PodDisruptionBudget"),
    GroupKind::core("ServiceAccount"),
    GroupKind::new("rbac.authorization.k8s.io", "ClusterRole"),
    GroupKind::new("rbac.authorization.k8s.io", "ClusterRoleBinding"),
    GroupKind::new("rbac.authorization.k8s.io", "Role"),
    GroupKind::new("rbac.authorization.k8s.io", "RoleBinding"),
    GroupKind::core("Secret"),
    GroupKind::core("ConfigMap"),
    GroupKind::core("PersistentVolume"),
    GroupKind::core("PersistentVolumeClaim"),
    GroupKind::new("resource.k8s.io", "ResourceClaimTemplate"),
    GroupKind::new("resource.k8s.io", "ResourceClaim"),
    GroupKind::core("Service"),
    GroupKind::new("apps", "DaemonSet"),
    GroupKind::core("Pod"),
    GroupKind::core("ReplicationController"),
    GroupKind::new("apps", "ReplicaSet"),
    GroupKind::new("apps", "Deployment"),
    GroupKind::new("apps", "StatefulSet"),
    GroupKind::new("autoscaling", "HorizontalPodAutoscaler"),
    GroupKind::new("batch", "Job"),
    GroupKind::new("batch", "CronJob"),
    GroupKind::new("networking.k8s.io", "Ingress"),
    GroupKind::new("apiregistration.k8s.io", "APIService"),
    OTHERS,
    GroupKind::new("admissionregistration.k8s.io", "ValidatingAdmissionPolicy"),
    GroupKind::new(
        "admissionregistration.k8s.io",
        "ValidatingAdmissionPolicyBinding",
    ),
    GroupKind::new(
        "admissionregistration.k8s.io",
        "MutatingWebhookConfiguration",
    ),
    GroupKind::new(
        "admissionregistration.k8s.io",
        "ValidatingWebhookConfiguration",
    ),
];

/// Lower ranks are installed first, and deleted last.
pub fn rank(object: &Object) -> usize {
    rank_of(object.group(), object.kind())
}

pub fn rank_of(group: &str, kind: &str) -> usize {
    let current = GroupKind::new(lifecycle::current_group(group, kind), kind);
    let position = |wanted| ORDER.iter().position(|row| *row == wanted);
    position(current)
        .or_else(|| position(OTHERS))
        .expect("the table has a row for other kinds")
}

/// Sorts into install order. Objects of one rank keep their order.
pub fn sort(objects: &mut [Object]) {
    objects.sort_by_cached_key(rank);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{Catalog, Release};

    #[test]
    fn custom_resources_stand_between_their_crd_and_the_webhooks() {
        let custom = rank_of("example.com", "Service");
        assert!(rank_of("apiextensions.k8s.io", "CustomResourceDefinition") < custom);
        assert!(rank_of("", "Service") < custom);
        let admission = "admissionregistration.k8s.io";
        assert!(custom < rank_of(admission, "ValidatingWebhookConfiguration"));
        assert_eq!(
            rank_of("extensions", "Deployment"),
            rank_of("apps", "Deployment")
        );
    }

    #[test]
    fn every_row_names_a_real_kind() {
        let catalog = Catalog::of(&Release::default(), std::iter::empty::<&Object>());
        for GroupKind { group, kind } in ORDER.iter().filter(|row| **row != OTHERS) {
            assert!(catalog.scope(group, kind).is_some(), "{kind}.{group}");
        }
    }
}
