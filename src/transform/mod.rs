//! Post-render steps, shared by `post-render` and `render`.

pub mod folder;
mod markers;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::catalog::KubeVersion;
use crate::diagnostic::Diagnostics;
use crate::object::{Loader, Object, Origin};

/// Steps to run on the manifests.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Transforms {}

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

/// Runs the steps. `written` is where `transforms` stands in its config.
pub fn apply(
    _objects: &mut Vec<Object>,
    _transforms: &Transforms,
    _written: &Origin,
    _context: Context<'_>,
    _diagnostics: &mut Diagnostics,
) {
}

/// Stamps each pod template with a checksum of the ConfigMaps and Secrets among `objects` that it uses.
pub fn add_checksums(_objects: &mut [Object], _namespace: Option<&str>) {}
