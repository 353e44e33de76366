//! What the steps know beside the objects.

use crate::kube::KubeVersion;
use crate::object::{Loader, Object};
use crate::schema::Catalog;

/// What the steps need to know beside the objects.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub namespace: Option<&'c str>,
    /// APIs are upgraded only if this is set.
    pub kube_version: Option<KubeVersion>,
    /// CRDs that are not among the objects.
    pub crds: &'c [Object],
    pub loader: &'c dyn Loader,
}

/// The part of a [`Context`] that a running step sees. It has no loader, so threads can share it.
#[derive(Clone, Copy)]
pub struct ClusterFacts<'c> {
    pub namespace: Option<&'c str>,
    pub kube_version: Option<KubeVersion>,
    pub crds: &'c [Object],
}

impl<'c> ClusterFacts<'c> {
    pub fn of(context: Context<'c>) -> Self {
        Self {
            namespace: context.namespace,
            kube_version: context.kube_version,
            crds: context.crds,
        }
    }

    /// A CRD among `objects` wins over one that was given beside them.
    pub fn catalog(&self, objects: &'c [Object]) -> Catalog<'c> {
        Catalog::new(objects.iter().chain(self.crds))
    }
}
