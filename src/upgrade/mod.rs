//! Converts objects whose API a release no longer serves.

use crate::catalog::KubeVersion;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::object::Object;

/// What to do with a kind that has no successor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Removed {
    #[default]
    Refuse,
    Drop,
}

/// Converts, in place, whatever `target` no longer serves, and leaves the other objects untouched.
pub fn upgrade(_objects: &mut Vec<Object>, _target: KubeVersion, _removed: Removed, _diagnostics: &mut Diagnostics) {}

/// A copy of a built-in object in another API version of its kind; `None` if dryrig has no such conversion.
pub fn convert(_object: &Object, _api_version: &str) -> Option<Object> {
    None
}
