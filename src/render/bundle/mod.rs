//! An OLM bundle as plain manifests.

pub mod codes;

use crate::config::ConfigPlace;
use crate::config::bundle::Bundle;
use crate::diagnostic::Diagnostics;
use crate::object::{Loader, Object};
use crate::server::Cluster;

/// The bundle's objects, each in its namespace. `cluster` has the App's namespace and version.
pub fn read(
    _settings: &Bundle,
    _place: &ConfigPlace<'_>,
    _cluster: &Cluster<'_>,
    _loader: &dyn Loader,
    _diagnostics: &mut Diagnostics,
) -> Vec<Object> {
    Vec::new()
}
