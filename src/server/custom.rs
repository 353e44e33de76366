//! The checks that only a custom resource goes through, each of which reads its compiled CRD.

use foldhash::HashSet;
use serde_json::Value;

use super::codes::{
    PRUNED_FIELD, UNCHECKED_CEL_RULES, UNCHECKED_SCHEMA_KEYWORD, UNCHECKED_WITHOUT_SCHEMA,
};
use super::decode::decode;
use super::node::Node;
use super::resource_metadata::{Naming, check_metadata};
use super::rules;
use crate::diagnostic::Diagnostic;
use crate::path::FieldPath;
use crate::schema::codes::WRONG_TYPE;
use crate::schema::openapi::Schema;
use crate::schema::{CompiledVersion, Release, Shape};

/// Checks each value, here or below, that the schema marks as a resource of its own.
pub fn check_embedded_resources(node: &Node<'_>, schema: &Schema, release: &Release) {
    if schema.is_embedded_resource && node.value().is_object() {
        for name in ["apiVersion", "kind"] {
            let field = node.at(name);
            field.required();
            if !field.value().is_string() {
                field.report(Diagnostic::error(WRONG_TYPE, "must be a string"));
            }
        }
        node.at("kind").is(rules::kind_name);
        check_metadata(node, Naming::Optional, release);
    }
    if let Some(item_schema) = &schema.items {
        for item in node.items() {
            check_embedded_resources(&item, item_schema, release);
        }
    }
    for (key, child) in node.entries() {
        if let Some(child_schema) = schema.child(key) {
            check_embedded_resources(&child, child_schema, release);
        }
    }
}

/// A finding for each field that the server would prune, unless an earlier finding is about that field.
pub fn pruned_fields(body: &Value, shape: &Shape, earlier: &[Diagnostic]) -> Vec<Diagnostic> {
    let reported: HashSet<&FieldPath> = earlier.iter().map(Diagnostic::path).collect();
    let mut found = Vec::new();
    for unknown in decode(body, shape).unknown {
        if reported.contains(unknown.path()) {
            continue;
        }
        let message = "unknown field, which the server would prune";
        let mut pruned = Diagnostic::warning(PRUNED_FIELD, message);
        if let Some(help) = unknown.help() {
            pruned = pruned.with_help(help);
        }
        found.push(pruned.on_field(unknown.path().clone()));
    }
    found
}

/// The warning for what could not be checked of a resource in its stored form.
pub fn unchecked(stored: &Value, version: &CompiledVersion) -> Option<Diagnostic> {
    if let Some(keyword) = version.passed_over {
        let message = format!("its JSON schema uses `{keyword}`, so a part of it was not checked");
        return Some(Diagnostic::warning(UNCHECKED_SCHEMA_KEYWORD, message));
    }
    match &version.schema {
        None => Some(Diagnostic::warning(
            UNCHECKED_WITHOUT_SCHEMA,
            "its CRD has no schema, so only metadata was checked",
        )),
        Some(schema) if schema.has_cel_rules_for(stored) => Some(Diagnostic::warning(
            UNCHECKED_CEL_RULES,
            "the CEL rules of its CRD were not run",
        )),
        Some(_) => None,
    }
}
