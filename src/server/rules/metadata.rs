//! Object metadata, labels and label selectors.
//!
//! The rules for metadata follow `staging/src/k8s.io/apimachinery/pkg/api/validation/objectmeta.go`, and those for
//! labels and selectors follow `staging/src/k8s.io/apimachinery/pkg/apis/meta/v1/validation/validation.go`.

use super::codes;
use super::text::{SyntaxCheck, caseless_qualified_name};
use crate::kube::syntax::as_prefix;
use crate::kube::syntax::{Verdict, label_value, qualified_name, require};
use crate::server::node::Node;

const MOST_ANNOTATION_BYTES: usize = 256 << 10;

/// Follows the first part of `ValidateObjectMetaAccessor`.
pub fn name(metadata: &Node<'_>, syntax: SyntaxCheck) {
    let prefix = metadata.at("generateName").nonzero();
    prefix.is(|text| as_prefix(text, syntax));

    let name = metadata.at("name").nonzero();
    name.required_if(!prefix.is_set(), "unless `generateName` is set");
    name.is(syntax);
}

/// Follows the rest of `ValidateObjectMetaAccessor`: everything but the name.
pub fn common(metadata: &Node<'_>) {
    labels_and_annotations(metadata);
    finalizers(&metadata.at("finalizers"));
    owner_references(&metadata.at("ownerReferences"));
}

/// Follows `ValidateFinalizers`.
fn finalizers(finalizers: &Node<'_>) {
    for finalizer in finalizers.items() {
        finalizer.required().is(qualified_name);
    }
    if finalizers.holds("orphan") && finalizers.holds("foregroundDeletion") {
        finalizers.fail("cannot hold both `orphan` and `foregroundDeletion`");
    }
}

/// Follows `ValidateOwnerReferences`.
fn owner_references(owners: &Node<'_>) {
    let mut controller = None;
    for owner in owners.items() {
        owner_reference(&owner);
        if !owner.is_true("controller") {
            continue;
        }
        match controller {
            None => controller = Some(owner.value()),
            // The server drops an exact repeat before it looks.
            Some(first) if first == owner.value() => {}
            Some(_) => owner
                .at("controller")
                .fail("only one owner can be the controller"),
        }
    }
}

/// Follows `validateOwnerReference`.
fn owner_reference(owner: &Node<'_>) {
    owner.requires(&["apiVersion", "kind", "name", "uid"]);
    owner.at("apiVersion").is(api_version);
    if owner.text_at("apiVersion") == "v1" && owner.text_at("kind") == "Event" {
        owner.fail("an Event cannot be an owner");
    }
}

fn api_version(text: &str) -> Verdict {
    let is_well_formed = !text.ends_with('/') && text.matches('/').count() <= 1;
    require(
        is_well_formed,
        "must be a version, or a group and a version",
    )
}

pub fn labels_and_annotations(metadata: &Node<'_>) {
    labels(&metadata.at("labels"));
    annotations(&metadata.at("annotations"));
}

/// Follows `ValidateAnnotations`.
fn annotations(annotations: &Node<'_>) {
    let mut bytes = 0;
    for (key, value) in annotations.entries() {
        value.key_is(key, caseless_qualified_name);
        bytes += key.len() + value.text().len();
    }
    if bytes > MOST_ANNOTATION_BYTES {
        annotations.fail_as(codes::WRONG_LENGTH, "must be at most 256 KiB in all");
    }
}

/// Follows `ValidateLabels`.
pub fn labels(labels: &Node<'_>) {
    for (key, value) in labels.entries() {
        value.key_is(key, qualified_name).is(label_value);
    }
}

/// Follows `ValidateLabelSelector`.
pub fn selector(selector: &Node<'_>) {
    labels(&selector.at("matchLabels"));
    for expression in selector.each("matchExpressions") {
        expression
            .at("operator")
            .required()
            .one_of(&["In", "NotIn", "Exists", "DoesNotExist"]);
        requirement(&expression);
        expression.at("values").all(label_value);
    }
}

/// The key of a label or node selector's expression, and whether it has as many values as its operator takes.
pub fn requirement(expression: &Node<'_>) {
    expression.at("key").required().is(qualified_name);
    let values = expression.at("values").nonzero();
    match expression.text_at("operator") {
        "In" | "NotIn" => {
            values.required_here("with the operators In and NotIn");
        }
        "Exists" | "DoesNotExist" => {
            values.forbidden("with the operators Exists and DoesNotExist");
        }
        "Gt" | "Lt" if values.count() != 1 => values.fail("must be one value for Gt and Lt"),
        _ => {}
    }
}

/// Follows `validateKubeFinalizerName` in `pkg/apis/core/validation/validation.go`.
pub fn finalizer_with_domain(name: &str) -> Verdict {
    let is_standard = matches!(name, "kubernetes" | "orphan" | "foregroundDeletion");
    require(
        is_standard || name.contains('/'),
        "must have a domain, as in example.com/cleanup",
    )
}
