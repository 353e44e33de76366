//! The metadata in which a manifest must agree with the object that it updates, whatever its kind.
//!
//! These rules follow `ValidateObjectMetaAccessorUpdate` in apimachinery, and the server's check for conflicts.

use super::codes::IMMUTABLE_FIELD;
use super::rule_codes::{FORBIDDEN_FIELD, INVALID_VALUE};
use crate::diagnostic::Diagnostic;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;

const EXPORTED: &str = "a manifest that was exported from a cluster should not keep this field";

pub fn unmet_preconditions(manifest: &Object, live: &Object) -> Vec<Diagnostic> {
    let (sent, stored) = (&manifest.body()["metadata"], &live.body()["metadata"]);
    let differs =
        |key: &str| !sent[key].is_zero() && stored[key].is_string() && sent[key] != stored[key];
    let error = |code, key: &str, message: &str| {
        manifest.error(code, &FieldPath::of("metadata").key(key), message)
    };
    let mut problems = Vec::new();
    if differs("uid") {
        problems.push(
            error(IMMUTABLE_FIELD, "uid", "is not that of the existing object").with_help(EXPORTED),
        );
    }
    if differs("resourceVersion") && sent["resourceVersion"] != "0" {
        problems.push(
            error(
                INVALID_VALUE,
                "resourceVersion",
                "the existing object has changed since this version",
            )
            .with_help(EXPORTED),
        );
    }
    let adds_finalizer = sent["finalizers"]
        .items()
        .iter()
        .any(|finalizer| !stored["finalizers"].items().contains(finalizer));
    if adds_finalizer && stored["deletionTimestamp"].is_string() {
        problems.push(error(
            FORBIDDEN_FIELD,
            "finalizers",
            "cannot gain an item while the existing object is being deleted",
        ));
    }
    problems
}
