//! kustomize's ranking of kinds, by which it sorts both its output and its field specs.

pub const KINDS_FIRST: &[&str] = &[
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
pub const KINDS_LAST: &[&str] = &[
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

/// A kind that is listed twice counts where it stands last.
pub fn rank(kind: &str, first: &[impl AsRef<str>], last: &[impl AsRef<str>]) -> usize {
    if let Some(position) = last.iter().rposition(|listed| listed.as_ref() == kind) {
        return first.len() + 1 + position;
    }
    let position = first.iter().rposition(|listed| listed.as_ref() == kind);
    position.unwrap_or(first.len())
}
