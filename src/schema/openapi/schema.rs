//! The keywords that `apiextensions.k8s.io/v1` allows in a schema, alone and together.
//!
//! This follows `pkg/apis/apiextensions/validation/validation.go` in apiextensions-apiserver.

use foldhash::HashSet;
use serde_json::Value;

use super::compiled::Schema;
use super::faults::SchemaFaults;
use super::keywords::{
    CEL_RULES, EMBEDDED, ENVELOPE, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE, TYPES,
    each_branch,
};
use super::structural;
use super::undeclared::undeclared_fields;
use super::values::violations;
use crate::diagnostic::Diagnostic;
use crate::kube::pattern::Patterns;
use crate::object::ValueExt;
use crate::path::Trail;
use crate::schema::codes::INVALID_CRD_SCHEMA;

const UNSUPPORTED: [&str; 5] = ["$ref", "$schema", "id", "definitions", "patternProperties"];
const UNSUPPORTED_EVEN_IF_EMPTY: [&str; 2] = ["additionalItems", "dependencies"];
/// The status subresource checks `status` alone, so the root may hold no rule that spans fields.
const SPANNING: [&str; 13] = [
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "enum",
    "default",
    "minProperties",
    "maxProperties",
    EMBEDDED,
    INT_OR_STRING,
    LIST_TYPE,
    LIST_KEYS,
    MAP_TYPE,
];

/// Every reason why `apiextensions.k8s.io/v1` would refuse to create a version with this schema, but for what
/// `check_rules` finds. `has_status` says whether the version has the status subresource.
pub fn check_schema(schema: &Value, has_status: bool, patterns: &Patterns) -> Vec<Diagnostic> {
    let mut faults = SchemaFaults::new(INVALID_CRD_SCHEMA);
    let root = Trail::Root;
    if schema["nullable"] == true {
        faults.refuse(&root, "nullable", "is not allowed on the root");
    }
    for keyword in SPANNING {
        if has_status && structural::is_set(schema, keyword) {
            let rule = "is not allowed on the root of a version with the status subresource";
            faults.refuse(&root, keyword, rule);
        }
    }
    let mut checker = KeywordChecker { patterns, faults };
    checker.check(schema, SchemaRegion::Root, &root);
    let mut found = checker.faults.found;
    found.extend(structural::check(schema));
    found
}

/// How a value, such as a default, breaks a schema that is still being checked or rewritten and so is not compiled.
pub fn check_value(value: &Value, schema: &Value, patterns: &Patterns) -> Vec<Diagnostic> {
    violations(value, &Schema::compile(schema, patterns))
}

/// Which part of a resource a schema describes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SchemaRegion {
    Root,
    /// The resource's own `apiVersion`, `kind` or `metadata`.
    Envelope,
    /// Those of an embedded resource.
    EmbeddedEnvelope,
    Elsewhere,
}

impl SchemaRegion {
    fn below(self) -> Self {
        match self {
            Self::Root => Self::Elsewhere,
            other => other,
        }
    }

    fn of_field(self, holder: &Value, name: &str) -> Self {
        let is_envelope = ENVELOPE.contains(&name);
        match self {
            Self::Root if is_envelope => Self::Envelope,
            Self::Elsewhere if is_envelope && holder[EMBEDDED] == true => Self::EmbeddedEnvelope,
            _ => self.below(),
        }
    }

    fn is_envelope(self) -> bool {
        matches!(self, Self::Envelope | Self::EmbeddedEnvelope)
    }
}

struct KeywordChecker<'p> {
    patterns: &'p Patterns,
    faults: SchemaFaults,
}

impl KeywordChecker<'_> {
    fn check(&mut self, schema: &Value, region: SchemaRegion, trail: &Trail<'_>) {
        check_openapi_keywords(schema, trail, &mut self.faults);
        check_extensions(schema, region, trail, &mut self.faults);
        check_list_type(schema, trail, &mut self.faults);
        self.check_default(schema, region, trail);
        check_cel_rules(schema, trail, &mut self.faults);

        let properties = trail.key("properties");
        for (name, field) in schema["properties"].entries() {
            self.check(field, region.of_field(schema, name), &properties.key(name));
        }
        for keyword in ["items", "additionalProperties"] {
            if schema[keyword].is_object() {
                self.check(&schema[keyword], region.below(), &trail.key(keyword));
            }
        }
        each_branch(schema, trail, |branch, trail| {
            self.check(branch, region.below(), trail);
        });
    }

    fn check_default(&mut self, schema: &Value, region: SchemaRegion, trail: &Trail<'_>) {
        let default = &schema["default"];
        if default.is_null() {
            return;
        }
        if region == SchemaRegion::Envelope {
            let rule = "is not allowed in the root's `apiVersion`, `kind` or `metadata`";
            self.faults.refuse(trail, "default", rule);
            return;
        }
        let mut found = check_value(default, schema, self.patterns);
        if region != SchemaRegion::EmbeddedEnvelope {
            let is_resource = region == SchemaRegion::Root;
            found.extend(undeclared_fields(default, schema, is_resource));
        }
        for fault in found {
            let path = trail.key("default").path().join(fault.path().segments());
            self.faults.found.push(fault.on_field(path));
        }
    }
}

fn check_openapi_keywords(schema: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    let type_name = schema["type"].text();
    if !type_name.is_empty() && !TYPES.contains(&type_name) {
        let rule = "must be one of array, boolean, integer, number, object, string";
        faults.refuse(trail, "type", rule);
    }
    for keyword in UNSUPPORTED {
        if !schema[keyword].is_zero() {
            faults.refuse(trail, keyword, "is not supported in a CRD");
        }
    }
    for keyword in UNSUPPORTED_EVEN_IF_EMPTY {
        if !schema[keyword].is_null() {
            faults.refuse(trail, keyword, "is not supported in a CRD");
        }
    }
    if !schema["items"].items().is_empty() {
        faults.refuse(trail, "items", "must be one schema, not a list");
    }
    if schema["uniqueItems"] == true {
        let rule = "must not be true; use `x-kubernetes-list-type: set`";
        faults.refuse(trail, "uniqueItems", rule);
    }
    let others = &schema["additionalProperties"];
    if !schema["properties"].is_zero() && (others.is_object() || *others == false) {
        let rule = "cannot be set together with `properties`";
        faults.refuse(trail, "additionalProperties", rule);
    }
}

fn check_extensions(
    schema: &Value,
    region: SchemaRegion,
    trail: &Trail<'_>,
    faults: &mut SchemaFaults,
) {
    if schema[KEEP] == false {
        faults.refuse(trail, KEEP, "must be true or left out");
    }
    if region.is_envelope() && schema[EMBEDDED] == true {
        faults.refuse(trail, EMBEDDED, "is not allowed in a resource's metadata");
    }
    if let Some(map_type) = schema[MAP_TYPE].as_str() {
        if !["atomic", "granular"].contains(&map_type) {
            faults.refuse(trail, MAP_TYPE, "must be one of atomic, granular");
        }
        if schema["type"] != "object" {
            faults.refuse(trail, MAP_TYPE, "needs `type: object`");
        }
    }
}

fn check_list_type(schema: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    let items = &schema["items"];
    let keys = schema[LIST_KEYS].items();
    if !keys.is_empty() && schema[LIST_TYPE] != "map" {
        faults.refuse(trail, LIST_KEYS, "needs `x-kubernetes-list-type: map`");
    }
    let Some(list_type) = schema[LIST_TYPE].as_str() else {
        return;
    };
    if !["atomic", "map", "set"].contains(&list_type) {
        faults.refuse(trail, LIST_TYPE, "must be one of atomic, map, set");
    }
    if schema["type"] != "array" {
        faults.refuse(trail, LIST_TYPE, "needs `type: array`");
    }
    if list_type != "atomic" && items["nullable"] == true {
        faults.refuse(trail, "items", "cannot be nullable in a set or map list");
    }
    if list_type == "set" && is_granular(items) {
        faults.refuse(trail, "items", "must be scalar or atomic in a set");
    }
    if list_type == "map" {
        if keys.is_empty() {
            faults.refuse(trail, LIST_KEYS, "is required in a map list");
        }
        if items["type"] != "object" {
            faults.refuse(trail, "items", "must have `type: object` in a map list");
        }
        check_list_keys(keys, items, &trail.key(LIST_KEYS), faults);
    }
}

fn is_granular(schema: &Value) -> bool {
    match schema["type"].text() {
        "array" => schema[LIST_TYPE].is_string() && schema[LIST_TYPE] != "atomic",
        "object" => schema[MAP_TYPE] != "atomic",
        _ => false,
    }
}

fn check_list_keys(keys: &[Value], items: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    let mut seen = HashSet::default();
    for (index, key) in keys.iter().enumerate() {
        let field = &items["properties"][key.text()];
        let is_first = seen.insert(key);
        let broken_rule = if field.is_null() {
            "must be a property of the items"
        } else if !is_first {
            "repeats an earlier key"
        } else if matches!(field["type"].text(), "array" | "object") {
            "must be a scalar property"
        } else if field["nullable"] == true {
            "must not be a nullable property"
        } else if !items["required"].items().contains(key) && field["default"].is_null() {
            "must be a required property, or have a default"
        } else {
            continue;
        };
        faults.add(&trail.index(index), broken_rule);
    }
}

fn check_cel_rules(schema: &Value, trail: &Trail<'_>, faults: &mut SchemaFaults) {
    let rules = trail.key(CEL_RULES);
    for (index, rule) in schema[CEL_RULES].items().iter().enumerate() {
        let trail = rules.index(index);
        if rule["rule"].text().trim().is_empty() {
            faults.refuse(&trail, "rule", "is required");
        }
        let message = rule["message"].text();
        let is_blank = !message.is_empty() && message.trim().is_empty();
        if is_blank || message.trim().contains(['\n', '\r']) {
            faults.refuse(&trail, "message", "must be one line of text");
        }
        if message.is_empty() && rule["rule"].text().trim().contains('\n') {
            faults.refuse(&trail, "message", "is required for a rule of several lines");
        }
        for keyword in ["messageExpression", "fieldPath"] {
            let text = rule[keyword].text();
            if !text.is_empty() && text.trim().is_empty() {
                faults.refuse(&trail, keyword, "must not be blank");
            }
        }
    }
}
