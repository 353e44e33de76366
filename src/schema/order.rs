//! The order in which objects can be installed: each kind comes after those that it needs.

use crate::object::Object;

/// Stands for custom resources and every other kind that has no row.
const OTHERS: (&str, &str) = ("*", "*");

/// Admission comes last: a webhook whose pods are not running yet would refuse whatever followed it.
const ORDER: &[(&str, &str)] = &[
    ("", "Namespace"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("scheduling.k8s.io", "PriorityClass"),
    ("node.k8s.io", "RuntimeClass"),
    ("networking.k8s.io", "IngressClass"),
    ("storage.k8s.io", "CSIDriver"),
    ("storage.k8s.io", "StorageClass"),
    ("storage.k8s.io", "VolumeAttributesClass"),
    ("resource.k8s.io", "DeviceClass"),
    ("networking.k8s.io", "NetworkPolicy"),
    ("", "ResourceQuota"),
    ("", "LimitRange"),
    ("policy", "PodSecurityPolicy"),
    ("policy", "PodDisruptionBudget"),
    ("", "ServiceAccount"),
    ("rbac.authorization.k8s.io", "ClusterRole"),
    ("rbac.authorization.k8s.io", "ClusterRoleBinding"),
    ("rbac.authorization.k8s.io", "Role"),
    ("rbac.authorization.k8s.io", "RoleBinding"),
    ("", "Secret"),
    ("", "ConfigMap"),
    ("", "PersistentVolume"),
    ("", "PersistentVolumeClaim"),
    ("resource.k8s.io", "ResourceClaimTemplate"),
    ("resource.k8s.io", "ResourceClaim"),
    ("", "Service"),
    ("apps", "DaemonSet"),
    ("", "Pod"),
    ("", "ReplicationController"),
    ("apps", "ReplicaSet"),
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("autoscaling", "HorizontalPodAutoscaler"),
    ("batch", "Job"),
    ("batch", "CronJob"),
    ("networking.k8s.io", "Ingress"),
    ("apiregistration.k8s.io", "APIService"),
    OTHERS,
    ("admissionregistration.k8s.io", "ValidatingAdmissionPolicy"),
    (
        "admissionregistration.k8s.io",
        "ValidatingAdmissionPolicyBinding",
    ),
    (
        "admissionregistration.k8s.io",
        "MutatingWebhookConfiguration",
    ),
    (
        "admissionregistration.k8s.io",
        "ValidatingWebhookConfiguration",
    ),
];

/// Lower ranks are installed first, and deleted last.
pub fn rank(object: &Object) -> usize {
    rank_of(object.group(), object.kind())
}

pub fn rank_of(group: &str, kind: &str) -> usize {
    let position = |wanted: (&str, &str)| ORDER.iter().position(|row| *row == wanted);
    position((super::lifecycle::current_group(group, kind), kind))
        .or_else(|| position(OTHERS))
        .unwrap_or_default()
}

/// Sorts into install order. Objects of one rank keep their order.
pub fn sort(objects: &mut [Object]) {
    objects.sort_by_cached_key(rank);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn custom_resources_stand_between_their_crd_and_the_webhooks() {
        let custom = rank_of("example.com", "Service");
        assert!(rank_of("apiextensions.k8s.io", "CustomResourceDefinition") < custom);
        assert!(rank_of("", "Service") < custom);
        assert!(
            custom
                < rank_of(
                    "admissionregistration.k8s.io",
                    "ValidatingWebhookConfiguration"
                )
        );
        assert_eq!(
            rank_of("extensions", "Deployment"),
            rank_of("apps", "Deployment")
        );
    }

    #[test]
    fn every_row_names_a_real_kind() {
        let catalog = crate::schema::Catalog::default();
        for (group, kind) in ORDER.iter().filter(|row| **row != OTHERS) {
            assert!(catalog.scope(group, kind).is_some(), "{kind}.{group}");
        }
    }
}
