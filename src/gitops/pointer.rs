//! The kinds that point at further objects, and those that they read.

use serde_json::Value;

use crate::object::Object;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PointerKind {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
    /// Flux Operator's, which is only named as not expanded.
    ResourceSet,
}

impl PointerKind {
    pub fn of(object: &Object) -> Option<Self> {
        match (object.group(), object.kind()) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Self::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Self::HelmRelease),
            ("argoproj.io", "Application") => Some(Self::Application),
            ("argoproj.io", "ApplicationSet") => Some(Self::ApplicationSet),
            ("fluxcd.controlplane.io", "ResourceSet") => Some(Self::ResourceSet),
            _ => None,
        }
    }
}

/// Whether it can lead to other folders of a repository. A release leads only to its chart.
pub fn deploys_folders(object: &Object) -> bool {
    PointerKind::of(object).is_some_and(|kind| kind != PointerKind::HelmRelease)
}

pub fn is_flux_source(object: &Object) -> bool {
    matches!(
        object.group(),
        "source.toolkit.fluxcd.io" | "source.extensions.fluxcd.io"
    )
}

/// Whether following may have to look it up.
pub fn is_consulted(object: &Object) -> bool {
    PointerKind::of(object).is_some()
        || is_flux_source(object)
        || object.is("", "ConfigMap")
        || object.is("", "Secret")
}

/// Whether the objects of a Flux Kustomization with this spec stay when it is deleted.
pub fn outlives_deletion(spec: &Value) -> bool {
    match spec["deletionPolicy"].as_str() {
        Some("Delete" | "WaitForTermination") => false,
        Some("Orphan") => true,
        _ => spec["prune"] != true,
    }
}
