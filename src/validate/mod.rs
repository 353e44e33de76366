//! What the API server would refuse.

mod decode;

pub use decode::check_value;

use crate::catalog::KubeVersion;
use crate::diagnostic::Diagnostics;
use crate::object::{Object, Origin};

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

/// Every problem of these objects, in input order.
pub fn validate(_objects: &[Object], _context: Context<'_>) -> Diagnostics {
    Diagnostics::default()
}
