//! A new claim or Ingress that names no class gets the default one.

use serde_json::Value;

use super::request::{CLAIM, Request};
use crate::kube::GroupKind;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::server::surroundings::{Consulted, INGRESS_CLASS, STORAGE_CLASS};
use crate::server::write::{Admission, Filled};

pub const STORAGE_CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

struct DefaultClass {
    user: GroupKind<'static>,
    class: GroupKind<'static>,
    /// The field of the user's `spec` that names its class.
    field: &'static str,
    /// The annotation that did so before there was a field.
    older_annotation: &'static str,
    /// The annotations that make a class the default.
    marks: &'static [&'static str],
}

const DEFAULT_CLASSES: [DefaultClass; 2] = [
    DefaultClass {
        user: CLAIM,
        class: STORAGE_CLASS,
        field: "storageClassName",
        older_annotation: STORAGE_CLASS_ANNOTATION,
        marks: &[
            "storageclass.kubernetes.io/is-default-class",
            "storageclass.beta.kubernetes.io/is-default-class",
        ],
    },
    DefaultClass {
        user: GroupKind::new("networking.k8s.io", "Ingress"),
        class: INGRESS_CLASS,
        field: "ingressClassName",
        older_annotation: "kubernetes.io/ingress.class",
        marks: &["ingressclass.kubernetes.io/is-default-class"],
    },
];

pub fn fill(request: &Request<'_>, body: &mut Value, admission: &mut Admission) {
    let Some(row) = DEFAULT_CLASSES.iter().find(|row| request.creates(row.user)) else {
        return;
    };
    if body["spec"].get(row.field).is_some()
        || request.object.annotation(row.older_annotation).is_some()
    {
        return;
    }
    let is_default = |class: &Consulted| {
        row.marks
            .iter()
            .any(|mark| class.body.at("metadata.annotations")[mark] == "true")
    };
    let defaults = request
        .surroundings()
        .all(row.class)
        .filter(|class| is_default(class));
    // Of several, the newest wins, and then the first by name. One that is not in the dump is newer than all that are.
    let newest = defaults.min_by_key(|class| {
        let created = class
            .dumped()
            .map(|dumped| dumped.at("metadata.creationTimestamp").text());
        std::cmp::Reverse((created.is_none(), created))
    });
    if let Some((class, spec)) = newest.zip(body.map_at("spec")) {
        spec.insert(row.field.into(), class.name().into());
        admission.filled.push(Filled {
            path: FieldPath::of("spec").key(row.field),
            value: class.name().into(),
            source: format!("the default {}", row.class.kind),
        });
    }
}

/// The class of a claim, which is empty if it has none.
pub fn storage_class_of(claim: &Value) -> &str {
    let annotated = claim.at("metadata.annotations")[STORAGE_CLASS_ANNOTATION].as_str();
    annotated.unwrap_or(claim.at("spec.storageClassName").text())
}
