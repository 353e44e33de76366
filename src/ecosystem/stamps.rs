//! Labels and annotations that deployers add as they install, and that no manifest holds.

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const INSTANCE: &str = "app.kubernetes.io/instance";
pub const HELM_RELEASE: &str = "meta.helm.sh/release-name";
pub const HELM_NAMESPACE: &str = "meta.helm.sh/release-namespace";
pub const ARGO_TRACKING: &str = "argocd.argoproj.io/tracking-id";
pub const FLUX_HELM_RELEASE: &str = "helm.toolkit.fluxcd.io/name";
pub const FLUX_KUSTOMIZATION: &str = "kustomize.toolkit.fluxcd.io/name";
/// `kubectl rollout restart` puts this annotation on a pod template.
pub const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

pub const LABELS: &[&str] = &[
    MANAGED_BY,
    INSTANCE,
    "argocd.argoproj.io/instance",
    FLUX_KUSTOMIZATION,
    "kustomize.toolkit.fluxcd.io/namespace",
    FLUX_HELM_RELEASE,
    "helm.toolkit.fluxcd.io/namespace",
    "applyset.kubernetes.io/part-of",
];

pub const ANNOTATIONS: &[&str] = &[
    HELM_RELEASE,
    HELM_NAMESPACE,
    ARGO_TRACKING,
    "argocd.argoproj.io/installation-id",
    "kubernetes.io/change-cause",
    "field.cattle.io/publicEndpoints",
];

/// The stamps that a deployer puts only on an object that it has installed itself, and never in a template.
pub const OF_INSTALLATION: &[&str] = &[
    HELM_RELEASE,
    ARGO_TRACKING,
    FLUX_KUSTOMIZATION,
    FLUX_HELM_RELEASE,
];

pub fn is_stamp(key: &str) -> bool {
    LABELS.contains(&key) || ANNOTATIONS.contains(&key)
}
