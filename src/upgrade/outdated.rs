//! Tells whether a release still serves an API version, and what follows it.

use super::kinds;
use crate::kube::KubeVersion;
use crate::object::split_api_version;
use crate::path::FieldPath;
use crate::schema::lifecycle;

/// A field that names an API version which the target no longer serves.
#[derive(Clone, Debug)]
pub struct Outdated {
    /// The object's own `apiVersion`, or that of a reference in it.
    pub path: FieldPath,
    pub api_version: &'static str,
    /// The first release that does not serve it.
    pub removed_in: KubeVersion,
    /// `None` if dryrig cannot convert the kind, usually because it is gone for good.
    pub successor: Option<&'static str>,
}

impl Outdated {
    /// `path` is called only if the version is outdated, which few are.
    pub fn find(
        api_version: &str,
        kind: &str,
        target: KubeVersion,
        path: impl FnOnce() -> FieldPath,
    ) -> Option<Self> {
        let api = lifecycle::find(api_version, kind).filter(|api| api.is_removed_by(target))?;
        let (group, _) = split_api_version(api_version);
        let successor = if kinds::is_redesigned(api_version) {
            None
        } else {
            lifecycle::newest_served(group, kind, target)
        };
        Some(Self {
            path: path(),
            api_version: api.api_version,
            removed_in: api.removed?,
            successor: successor.map(|api| api.api_version),
        })
    }
}
