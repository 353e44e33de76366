//! Drops what OLM loses when it decodes a bundle into Kubernetes' own types.

use serde_json::Value;

use super::codes;
use crate::diagnostic::{Diagnostics, Severity};
use crate::kube::KubeVersion;

use crate::object::{Object, ValueExt};
use crate::schema::codes::UNKNOWN_FIELD;
use crate::schema::{Release, Shape, lifecycle};
use crate::server;

/// Removes each field that the object's kind does not have, with a warning at its line.
pub fn drop_unknown_fields(object: &mut Object, release: &Release, diagnostics: &mut Diagnostics) {
    let Some(shape) = shape_of(object, release) else {
        return;
    };
    for problem in server::check_value(object.body(), shape) {
        if !problem.is(UNKNOWN_FIELD) {
            continue;
        }
        let path = problem.path();
        let message = "dropped: Kubernetes has no such field";
        let mut warning = object.diagnostic(
            codes::BUNDLE_FIELD_DROPPED,
            Severity::Warning,
            path,
            message,
        );
        if let Some(help) = problem.help() {
            warning = warning.with_help(help);
        }
        diagnostics.push(warning);
        path.take_key_from(object.body_mut());
    }
}

/// Returns `None` for a custom kind, and for a v1beta1 CRD, whose upgrade drops unknown fields by itself.
fn shape_of<'r>(object: &Object, release: &'r Release) -> Option<&'r Shape> {
    if let Some(resource) = release.resource(object.api_version(), object.kind()) {
        return Some(resource.shape);
    }
    if object.is_crd() {
        return None;
    }
    // The other kinds that a bundle may hold kept their fields when they left beta.
    let newest = lifecycle::newest_served(object.group(), object.kind(), KubeVersion::CATALOG)?;
    Some(release.resource(newest.api_version, object.kind())?.shape)
}

/// Generators and dumps leave these in a manifest. Only the server sets them, and it refuses some in a new object.
pub fn drop_server_fields(body: &mut Value) {
    const SERVER_FIELDS: [&str; 7] = [
        "status",
        "metadata.creationTimestamp",
        "metadata.generation",
        "metadata.managedFields",
        "metadata.resourceVersion",
        "metadata.selfLink",
        "metadata.uid",
    ];
    for field in SERVER_FIELDS {
        body.take_at(field);
    }
}
