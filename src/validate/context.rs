//! The cluster that the objects are meant for.

use crate::kube::KubeVersion;
use crate::object::Object;

/// What is known about the cluster that the objects are meant for.
#[derive(Clone, Copy, Default)]
pub struct Context<'o> {
    pub kube_version: KubeVersion,
    pub namespace: Option<&'o str>,
    /// CRDs that are not among the objects.
    pub crds: &'o [Object],
    /// Existing objects, which may provide what the objects refer to.
    pub live: &'o [Object],
}
