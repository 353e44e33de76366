//! A change that the server takes or refuses depending on what it once filled in itself.

use super::codes::MAY_BE_IMMUTABLE;
use crate::diagnostic::Diagnostic;
use crate::object::Object;
use crate::path::FieldPath;

const CLASS: &str = "spec.storageClassName";

/// `predecessor` is a manifest, so it does not show the default class that the stored claim has probably been given.
pub fn newly_named(claim: &Object, predecessor: &Object) -> Option<Diagnostic> {
    let has_class = |object: &Object| !object.view().at(CLASS).is_null();
    if !claim.is("", "PersistentVolumeClaim") || has_class(predecessor) || !has_class(claim) {
        return None;
    }
    let message = "the server refuses this if it has given the claim another class by default";
    let warning = claim.warning(MAY_BE_IMMUTABLE, &FieldPath::of(CLASS), message);
    Some(warning.with_help("a claim's class cannot change, and replacing the claim may lose its data; `dryrig diff --live` shows which class it has"))
}
