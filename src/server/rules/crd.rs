//! CustomResourceDefinitions.
//!
//! These rules follow `staging/src/k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go`.

use serde_json::Value;

use super::text::kind_name;
use super::webhook::{client_config, review_versions};
use crate::kube::pattern::Patterns;
use crate::kube::syntax::{Verdict, dns_1035_label, dns_subdomain, require};
use crate::object::ValueExt;
use crate::schema::openapi::{self, CEL_RULES, RULES_SINCE, Schema};
use crate::server::node::Node;

const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] = [
    "byte",
    "date",
    "date-time",
    "double",
    "float",
    "int32",
    "int64",
    "password",
];

/// Follows `ValidateCustomResourceDefinition` and `validateCustomResourceDefinitionSpec`.
pub fn definition(crd: &Node<'_>) {
    let spec = crd.at("spec");
    let group = spec.at("group");
    group.required().is(group_name);
    names(&spec.at("names"));

    let expected_name = format!("{}.{}", spec.text_at("names.plural"), group.text());
    if crd.text_at("metadata.name") != expected_name {
        let quoted = Value::from(expected_name);
        crd.at("metadata.name")
            .fail(format!("must be the plural and the group, {quoted}"));
    }

    spec.at("scope")
        .required()
        .one_of(&["Cluster", "Namespaced"]);
    if spec.is_true("preserveUnknownFields") {
        let rule = "cannot be true; put `x-kubernetes-preserve-unknown-fields: true` in the schema";
        spec.at("preserveUnknownFields").fail(rule);
    }
    approval(crd, group.text());
    versions(&spec.at("versions"));
    if let Some(settings) = spec.get("conversion") {
        conversion(&settings);
    }
}

fn group_name(group: &str) -> Verdict {
    dns_subdomain(group)?;
    require(
        group.contains('.'),
        "must be a domain with at least one dot",
    )
}

/// Follows `ValidateCustomResourceDefinitionNames`.
fn names(names: &Node<'_>) {
    names.at("plural").required().is(dns_1035_label);
    let kind = names.at("kind");
    kind.required().is(kind_name);

    let list_kind = names.at("listKind");
    list_kind.clone().nonzero().is(kind_name);
    if list_kind.is_set() && list_kind.text() == kind.text() {
        list_kind.fail("must differ from `kind`");
    }

    names.at("singular").nonzero().is(dns_1035_label);
    names.at("shortNames").all(dns_1035_label);
    names.at("categories").all(dns_1035_label);
}

/// Follows `validateAPIApproval`.
fn approval(crd: &Node<'_>, group: &str) {
    if is_under(group, "k8s.io") || is_under(group, "kubernetes.io") {
        let annotations = crd.at("metadata.annotations");
        let approval = annotations.entry("api-approved.kubernetes.io");
        approval.required_here("for a group under k8s.io or kubernetes.io");
        approval.is(approval_note);
    }
}

fn is_under(group: &str, domain: &str) -> bool {
    group
        .strip_suffix(domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

fn approval_note(text: &str) -> Verdict {
    let is_url = text
        .split_once("://")
        .is_some_and(|(_, rest)| !rest.is_empty() && !rest.starts_with('/'));
    require(
        is_url || text.starts_with("unapproved"),
        "must be a URL, or start with `unapproved`",
    )
}

fn versions(versions: &Node<'_>) {
    versions.required().unique("name");
    let stored = versions.items().filter(|entry| entry.is_true("storage"));
    if stored.count() != 1 {
        versions.fail("must have exactly one version with `storage: true`");
    }
    let patterns = Patterns::default();
    for entry in versions.items() {
        version(&entry, &patterns);
    }
}

/// Follows `validateCustomResourceDefinitionVersion`.
fn version(version: &Node<'_>, patterns: &Patterns) {
    version.at("name").required().is(dns_1035_label);
    if let Some(warning) = version.get("deprecationWarning") {
        warning.forbidden_if(!version.is_true("deprecated"), "without `deprecated: true`");
        warning.at_most(256).required();
    }

    let schema = version.at("schema.openAPIV3Schema");
    schema.required();
    if schema.is_set() {
        let has_status = version.has("subresources.status");
        let mut faults = openapi::check_schema(schema.value(), has_status, patterns);
        // Rules take their types from the schema, so its faults would only echo in them.
        if faults.is_empty() && version.release() >= RULES_SINCE && has_rules(schema.value()) {
            faults = openapi::check_rules(
                &Schema::compile(schema.value(), patterns),
                version.release(),
            );
        }
        for fault in faults {
            schema.report(fault);
        }
    }

    if let Some(scale) = version.get("subresources.scale") {
        scale_subresource(&scale);
    }
    for column in version.each("additionalPrinterColumns") {
        printer_column(&column);
    }
    selectable_fields(&version.at("selectableFields"), schema.value());
}

fn has_rules(schema: &Value) -> bool {
    let below = [&schema["items"], &schema["additionalProperties"]]
        .into_iter()
        .filter(|child| child.is_object());
    schema.get(CEL_RULES).is_some() || schema["properties"].children().chain(below).any(has_rules)
}

/// Follows `ValidateCustomResourceDefinitionSubresources`.
fn scale_subresource(scale: &Node<'_>) {
    scale.at("specReplicasPath").required().is(under_spec);
    scale.at("statusReplicasPath").required().is(under_status);
    scale
        .at("labelSelectorPath")
        .nonzero()
        .is(under_spec_or_status);
}

fn under_spec(path: &str) -> Verdict {
    require(path.starts_with(".spec."), "must be under .spec")
}

fn under_status(path: &str) -> Verdict {
    require(path.starts_with(".status."), "must be under .status")
}

fn under_spec_or_status(path: &str) -> Verdict {
    let is_under_one = under_spec(path).is_ok() || under_status(path).is_ok();
    require(is_under_one, "must be under .spec or .status")
}

/// Follows `ValidateCustomResourceColumnDefinition`.
fn printer_column(column: &Node<'_>) {
    column.at("name").required();
    column.at("type").required().one_of(&COLUMN_TYPES);
    column.at("format").nonzero().one_of(&COLUMN_FORMATS);
    column.at("jsonPath").required().is(simple_json_path);
}

fn simple_json_path(path: &str) -> Verdict {
    require(path.starts_with('.'), "must be a path that starts with `.`")
}

/// Follows `ValidateCustomResourceSelectableFields`.
fn selectable_fields(fields: &Node<'_>, schema: &Value) {
    fields.at_most(8).unique("jsonPath");
    for field in fields.items() {
        let path = field.at("jsonPath");
        path.required().is(simple_json_path);
        if !is_selectable(path.text(), schema) {
            path.fail("must lead to a string, integer or boolean field outside `metadata`");
        }
    }
}

fn is_selectable(path: &str, root: &Value) -> bool {
    let mut schema = root;
    for key in path.split('.').skip(1) {
        schema = openapi::field_schema(schema, key);
    }
    let is_scalar = matches!(schema["type"].text(), "string" | "integer" | "boolean");
    is_scalar && !path.starts_with(".metadata.")
}

/// Follows `validateCustomResourceConversion`.
fn conversion(conversion: &Node<'_>) {
    let strategy = conversion.at("strategy");
    strategy.required().one_of(&["None", "Webhook"]);

    let config = conversion.at("webhook.clientConfig");
    let versions = conversion.at("webhook.conversionReviewVersions");
    if strategy.text() == "Webhook" {
        client_config(&config);
        review_versions(&versions);
    } else {
        config.forbidden("without `strategy: Webhook`");
        versions.nonzero().forbidden("without `strategy: Webhook`");
    }
}
