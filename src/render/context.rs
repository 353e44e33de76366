//! The inputs of rendering other than the configs.

use crate::kube::KubeVersion;
use crate::object::{Loader, Object};

/// What rendering needs to know beside the configs.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    /// Overrides each config's own.
    pub namespace: Option<&'c str>,
    /// Overrides each config's own.
    pub kube_version: Option<KubeVersion>,
    /// CRDs that something else installs.
    pub crds: &'c [Object],
    /// Existing objects, which answer the questions that Juju asks a cluster.
    pub live: &'c [Object],
    pub loader: &'c dyn Loader,
}
