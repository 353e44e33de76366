//! Turns App configs into manifests.

use crate::catalog::KubeVersion;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::drift;
use crate::object::{Loader, Object, Origin};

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

/// Manifests, and what the configs among their inputs said about them.
#[derive(Default)]
pub struct Rendered {
    pub objects: Vec<Object>,
    /// The namespace of the Apps, if they share one.
    pub namespace: Option<String>,
    /// Each App's `spec.drift`, and where it stands.
    pub drift: Vec<(drift::Settings, Origin)>,
}

/// The objects of these Apps, in install order.
pub fn render(_apps: &[Object], _context: Context<'_>, diagnostics: &mut Diagnostics) -> Result<Rendered, Failed> {
    Err(diagnostics.fail(Diagnostic::error("rendering is not built yet")))
}
