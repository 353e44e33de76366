//! Object metadata, labels and label selectors.

use super::Syntax;
use super::text::{as_prefix, caseless_qualified_name};
use crate::kube::syntax::{Verdict, label_value, qualified_name, require};
use crate::server::node::Node;

const ANNOTATION_BYTES: usize = 256 << 10;

pub fn name(metadata: &Node<'_>, syntax: Syntax) {
    let prefix = metadata.at("generateName").nonzero();
    prefix.is(|text| as_prefix(text, syntax));
    metadata
        .at("name")
        .nonzero()
        .required_if(!prefix.is_set(), "unless `generateName` is set")
        .is(syntax);
}

/// Everything but the name.
pub fn common(metadata: &Node<'_>) {
    labels_and_annotations(metadata);
    let finalizers = metadata.at("finalizers");
    finalizers
        .items()
        .for_each(|finalizer| _ = finalizer.required().is(qualified_name));
    let is_torn = finalizers.holds("orphan") && finalizers.holds("foregroundDeletion");
    finalizers.fail_if(
        is_torn,
        "cannot hold both `orphan` and `foregroundDeletion`",
    );
    owners(metadata);
}

fn owners(metadata: &Node<'_>) {
    let mut controller = None;
    for owner in metadata.each("ownerReferences") {
        owner.requires(&["apiVersion", "kind", "name", "uid"]);
        let api_version = owner.text_at("apiVersion");
        let is_malformed = api_version.ends_with('/') || api_version.matches('/').count() > 1;
        owner
            .at("apiVersion")
            .fail_if(is_malformed, "must be a version, or a group and a version");
        owner.fail_if(
            api_version == "v1" && owner.text_at("kind") == "Event",
            "an Event cannot be an owner",
        );
        // The server drops an exact repeat before it looks.
        if owner.is_true("controller") && *controller.get_or_insert(owner.value()) != owner.value()
        {
            owner
                .at("controller")
                .fail("only one owner can be the controller");
        }
    }
}

pub fn labels_and_annotations(metadata: &Node<'_>) {
    labels(&metadata.at("labels"));
    let (annotations, mut bytes) = (metadata.at("annotations"), 0);
    for (key, value) in annotations.entries() {
        value.key_is(key, caseless_qualified_name);
        bytes += key.len() + value.text().len();
    }
    annotations.fail_if(bytes > ANNOTATION_BYTES, "must be at most 256 KiB in all");
}

pub fn labels(labels: &Node<'_>) {
    for (key, value) in labels.entries() {
        value.key_is(key, qualified_name).is(label_value);
    }
}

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
    let (operator, values) = (
        expression.text_at("operator"),
        expression.at("values").nonzero(),
    );
    values.required_if(
        matches!(operator, "In" | "NotIn"),
        "with the operators In and NotIn",
    );
    values.forbidden_if(
        matches!(operator, "Exists" | "DoesNotExist"),
        "with the operators Exists and DoesNotExist",
    );
    values.fail_if(
        matches!(operator, "Gt" | "Lt") && values.count() != 1,
        "must be one value for Gt and Lt",
    );
}

pub fn finalizer_with_domain(name: &str) -> Verdict {
    let holds =
        name.contains('/') || matches!(name, "kubernetes" | "orphan" | "foregroundDeletion");
    require(holds, "must have a domain, as in example.com/cleanup")
}
