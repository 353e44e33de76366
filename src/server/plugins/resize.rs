//! A claim may grow only if its StorageClass allows that.

use serde_json::Value;

use super::default_classes::storage_class_of;
use super::pod_amounts::amount;
use super::request::{CLAIM, Request};
use crate::diagnostic::Diagnostic;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::server::admission_codes::{CLAIM_NOT_EXPANDABLE, UNCHECKED_WITHOUT_OBJECT};
use crate::server::surroundings::STORAGE_CLASS;
use crate::server::write::Admission;

const SIZE: &str = "spec.resources.requests.storage";

pub fn allow(request: &Request<'_>, claim: &Value, admission: &mut Admission) {
    let Some(old) = request.old.filter(|_| request.kind == CLAIM) else {
        return;
    };
    if amount(claim.at(SIZE)) <= amount(old.at(SIZE)) {
        return;
    }
    let name = storage_class_of(old);
    let refusal = |message: String| Some(Diagnostic::error(CLAIM_NOT_EXPANDABLE, message));
    // Only a claim that the cluster holds is sure to have got the default class by now.
    let is_classless = name.is_empty()
        && (old.at("spec.storageClassName").is_string() || old.at("metadata.uid").is_string());
    let problem = match request.global(STORAGE_CLASS, name) {
        Some(class) if class.body["allowVolumeExpansion"] == true => return,
        Some(_) => refusal(format!(
            "the claim cannot grow, since StorageClass {name} lacks `allowVolumeExpansion: true`"
        )),
        None if is_classless => {
            refusal("the claim cannot grow, since it has no StorageClass".into())
        }
        None if name.is_empty() => None,
        None => request.absence(CLAIM_NOT_EXPANDABLE, STORAGE_CLASS, name),
    };
    match problem {
        Some(problem) => admission
            .problems
            .push(problem.on_field(FieldPath::of(SIZE))),
        None => {
            let message =
                "the claim's StorageClass is not at hand, so whether it may grow was not checked";
            admission.gaps.push(
                Diagnostic::warning(UNCHECKED_WITHOUT_OBJECT, message)
                    .with_help("add the StorageClasses to the dump"),
            );
        }
    }
}
