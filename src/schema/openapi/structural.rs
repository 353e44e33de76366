//! Whether a schema is structural: every field and type is declared outside `allOf`, `anyOf`, `oneOf` and `not`.
//!
//! This follows `pkg/apiserver/schema/validation.go` in apiextensions-apiserver.

use serde_json::{Value, json};

use super::faults::SchemaFaults;
use super::keywords::{
    CEL_RULES, EMBEDDED, ENVELOPE, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE, each_branch,
};
use crate::diagnostic::Diagnostic;
use crate::kube::pattern::check_pattern;
use crate::object::ValueExt;
use crate::path::Trail;
use crate::schema::codes::{INVALID_CRD_SCHEMA, NON_STRUCTURAL_SCHEMA};

const OUTSIDE_JUNCTORS: [&str; 12] = [
    "type",
    "title",
    "description",
    "nullable",
    "default",
    KEEP,
    EMBEDDED,
    INT_OR_STRING,
    LIST_TYPE,
    LIST_KEYS,
    MAP_TYPE,
    CEL_RULES,
];
/// Keywords that count even when they are zero or empty.
const NEVER_ZERO: [&str; 14] = [
    "default",
    "not",
    "items",
    "additionalProperties",
    "minimum",
    "maximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    MAP_TYPE,
];

pub(super) fn is_set(schema: &Value, keyword: &str) -> bool {
    if NEVER_ZERO.contains(&keyword) {
        !schema[keyword].is_null()
    } else {
        !schema[keyword].is_zero()
    }
}

pub(super) fn check(root: &Value) -> Vec<Diagnostic> {
    let mut faults = SchemaFaults::new(NON_STRUCTURAL_SCHEMA);
    let trail = Trail::Root;
    if !matches!(root["type"].text(), "" | "object") {
        faults.refuse(&trail, "type", "must be `object` on the root");
    }
    if is_set(root, "additionalProperties") {
        faults.refuse(&trail, "additionalProperties", "is not allowed on the root");
    }
    check_envelope(root, &trail, &mut faults);
    check_root_metadata(root, &mut faults);
    check_node(root, &trail, &mut faults);
    each_branch(root, &trail, |branch, trail| {
        check_declared(branch, root, trail, &mut faults);
    });
    faults.found
}

fn check_envelope(resource: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    let properties = trail.key("properties");
    for name in ENVELOPE {
        let wanted = if name == "metadata" {
            "object"
        } else {
            "string"
        };
        if let Some(field) = resource["properties"].get(name)
            && field["type"] != wanted
        {
            faults.refuse(
                &properties.key(name),
                "type",
                &format!("must be `{wanted}`"),
            );
        }
    }
}

fn check_root_metadata(root: &Value, faults: &mut SchemaFaults) {
    const RULE: &str =
        "a schema may describe only the `name` and `generateName` of the root's metadata";
    const FREE: [&str; 5] = ["type", "default", "properties", "example", "externalDocs"];
    let metadata = &root["properties"]["metadata"];
    let properties = Trail::Root.key("properties");
    let trail = properties.key("metadata");
    for (keyword, _) in metadata.entries() {
        if !FREE.contains(&keyword.as_str()) && is_set(metadata, keyword) {
            faults.refuse(&trail, keyword, RULE);
        }
    }
    for (name, _) in metadata["properties"].entries() {
        if name != "name" && name != "generateName" {
            faults.add(&trail.key("properties").key(name), RULE);
        }
    }
}

fn check_node(schema: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    check_type(schema, trail, faults);
    if schema[EMBEDDED] == true {
        check_embedded_resource(schema, trail, faults);
    }
    check_own_pattern(schema, trail, faults);
    for (name, field) in schema["properties"].entries() {
        check_node(field, &trail.key("properties").key(name), faults);
    }
    for keyword in ["items", "additionalProperties"] {
        if schema[keyword].is_object() {
            check_node(&schema[keyword], &trail.key(keyword), faults);
        }
    }
    check_junctors(schema, trail, faults);
}

fn check_type(schema: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    let is_int_or_string = schema[INT_OR_STRING] == true;
    if schema["type"].text().is_empty() && schema[KEEP] != true && !is_int_or_string {
        let rule = "is required, unless `x-kubernetes-preserve-unknown-fields` or `x-kubernetes-int-or-string` is true";
        faults.refuse(trail, "type", rule);
    }
    if schema["type"] == "array" && schema["items"].is_null() {
        faults.refuse(trail, "items", "is required for an array");
    }
    for keyword in [KEEP, EMBEDDED] {
        if is_int_or_string && schema[keyword] == true {
            let rule = "cannot be set with `x-kubernetes-int-or-string`";
            faults.refuse(trail, keyword, rule);
        }
    }
}

fn check_embedded_resource(schema: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    if schema["type"] != "object" {
        faults.refuse(trail, "type", "must be `object` for an embedded resource");
    }
    if is_set(schema, "additionalProperties") {
        let rule = "is not allowed for an embedded resource";
        faults.refuse(trail, "additionalProperties", rule);
    }
    if schema[KEEP] != true && schema["properties"].is_zero() {
        let rule = "is required for an embedded resource that does not keep unknown fields";
        faults.refuse(trail, "properties", rule);
    }
    check_envelope(schema, trail, faults);
}

fn check_junctors(schema: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    // This is the one way to name types in a junctor: on the node, or in its first `allOf` entry.
    let mut exempt: Vec<&Value> = Vec::new();
    for holder in [schema, &schema["allOf"][0]] {
        let choices = &holder["anyOf"];
        if choices.is_array() && *choices == json!([{"type": "integer"}, {"type": "string"}]) {
            exempt.extend(choices.items());
        }
    }
    each_branch(schema, trail, |branch, trail| {
        check_branch(branch, &exempt, trail, faults);
    });
}

fn check_branch(branch: &Value, exempt: &[&Value], trail: &Trail<'_>, faults: &mut SchemaFaults) {
    const RULE: &str = "is not allowed inside `allOf`, `anyOf`, `oneOf` or `not`";
    if exempt.iter().any(|free| std::ptr::eq(*free, branch)) {
        return;
    }
    for keyword in OUTSIDE_JUNCTORS {
        if is_set(branch, keyword) {
            faults.refuse(trail, keyword, RULE);
        }
    }
    let others = &branch["additionalProperties"];
    if others.is_object() || *others == true {
        faults.refuse(trail, "additionalProperties", RULE);
    }
    check_own_pattern(branch, trail, faults);
    let properties = trail.key("properties");
    for (name, field) in branch["properties"].entries() {
        if name == "metadata" {
            faults.add(&properties.key(name), RULE);
        }
        check_branch(field, exempt, &properties.key(name), faults);
    }
    if branch["items"].is_object() {
        check_branch(&branch["items"], exempt, &trail.key("items"), faults);
    }
    each_branch(branch, trail, |inner, trail| {
        check_branch(inner, exempt, trail, faults);
    });
}

fn check_own_pattern(schema: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    if let Err(cause) = check_pattern(schema["pattern"].text()) {
        let message = format!("is not a regular expression that Go can compile: {cause}");
        let fault = Diagnostic::error(INVALID_CRD_SCHEMA, message);
        faults
            .found
            .push(fault.on_field(trail.key("pattern").path()));
    }
}

/// What a junctor on the root describes must be declared outside it too.
fn check_declared(branch: &Value, node: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    if node.is_null() {
        let rule = "must also be declared outside `allOf`, `anyOf`, `oneOf` and `not`";
        faults.add(trail, rule);
        return;
    }
    let properties = trail.key("properties");
    for (name, field) in branch["properties"].entries() {
        let declared = &node["properties"][name];
        check_declared(field, declared, &properties.key(name), faults);
    }
    let items = &branch["items"];
    if items.is_object() {
        check_declared(items, &node["items"], &trail.key("items"), faults);
    }
    each_branch(branch, trail, |inner, trail| {
        check_declared(inner, node, trail, faults);
    });
}
