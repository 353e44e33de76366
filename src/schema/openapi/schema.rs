//! The keywords that `apiextensions.k8s.io/v1` allows in a schema, alone and together.

use foldhash::HashSet;
use serde_json::Value;

use super::{
    CEL_RULES, EMBEDDED, ENVELOPE, Faults, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, MAP_TYPE,
    Patterns, TYPES, check_value, each_branch, structural, undeclared_fields,
};
use crate::diagnostic::Diagnostic;
use crate::object::ValueExt;
use crate::path::Trail;

const UNSUPPORTED: [&str; 5] = ["$ref", "$schema", "id", "definitions", "patternProperties"];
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

/// Every reason why `apiextensions.k8s.io/v1` would refuse to create a version with this schema, CEL rules that do not
/// compile apart. `has_status` says whether the version has the status subresource.
pub fn check_schema(schema: &Value, has_status: bool, patterns: &Patterns) -> Vec<Diagnostic> {
    let mut checker = Checker {
        patterns,
        faults: Faults::default(),
    };
    let root = Trail::Root;
    checker.faults.add_if(
        schema["nullable"] == true,
        &root.key("nullable"),
        "is not allowed on the root",
    );
    for keyword in SPANNING
        .into_iter()
        .filter(|keyword| has_status && structural::is_set(schema, keyword))
    {
        checker.faults.add(
            &root.key(keyword),
            "is not allowed on the root of a version with the status subresource",
        );
    }
    checker.check(schema, Place::Root, &root);
    structural::check(schema, &mut checker.faults);
    checker.faults.0
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Root,
    /// In the resource's own `apiVersion`, `kind` or `metadata`.
    Envelope,
    /// In those of an embedded resource.
    EmbeddedEnvelope,
    Elsewhere,
}

struct Checker<'p> {
    patterns: &'p Patterns,
    faults: Faults,
}

impl Checker<'_> {
    fn check(&mut self, schema: &Value, place: Place, trail: &Trail<'_>) {
        self.check_keywords(schema, place, trail);
        self.check_list_type(schema, trail);
        self.check_default(schema, place, trail);
        self.check_cel_rules(schema, trail);
        let below = if place == Place::Root {
            Place::Elsewhere
        } else {
            place
        };
        for (name, field) in schema["properties"].entries() {
            let place = match place {
                Place::Root if ENVELOPE.contains(&name.as_str()) => Place::Envelope,
                Place::Elsewhere
                    if schema[EMBEDDED] == true && ENVELOPE.contains(&name.as_str()) =>
                {
                    Place::EmbeddedEnvelope
                }
                _ => below,
            };
            self.check(field, place, &trail.key("properties").key(name));
        }
        for keyword in ["items", "additionalProperties"]
            .into_iter()
            .filter(|keyword| schema[keyword].is_object())
        {
            self.check(&schema[keyword], below, &trail.key(keyword));
        }
        each_branch(schema, trail, |branch, trail| {
            self.check(branch, below, trail)
        });
    }

    fn check_keywords(&mut self, schema: &Value, place: Place, trail: &Trail<'_>) {
        let mut refuse_if =
            |is_wrong, keyword, message| self.faults.add_if(is_wrong, &trail.key(keyword), message);
        let (kind, others) = (schema["type"].text(), &schema["additionalProperties"]);
        let type_rule = "must be one of array, boolean, integer, number, object, string";
        refuse_if(
            !kind.is_empty() && !TYPES.contains(&kind),
            "type",
            type_rule,
        );
        for keyword in UNSUPPORTED {
            refuse_if(
                !schema[keyword].is_zero(),
                keyword,
                "is not supported in a CRD",
            );
        }
        for keyword in ["additionalItems", "dependencies"] {
            refuse_if(
                !schema[keyword].is_null(),
                keyword,
                "is not supported in a CRD",
            );
        }
        refuse_if(
            !schema["items"].items().is_empty(),
            "items",
            "must be one schema, not a list",
        );
        refuse_if(
            schema["uniqueItems"] == true,
            "uniqueItems",
            "must not be true; use `x-kubernetes-list-type: set`",
        );
        let is_mixed = !schema["properties"].is_zero() && (others.is_object() || *others == false);
        refuse_if(
            is_mixed,
            "additionalProperties",
            "cannot be set together with `properties`",
        );
        refuse_if(schema[KEEP] == false, KEEP, "must be true or left out");
        let in_envelope = matches!(place, Place::Envelope | Place::EmbeddedEnvelope);
        refuse_if(
            in_envelope && schema[EMBEDDED] == true,
            EMBEDDED,
            "is not allowed in a resource's metadata",
        );
        if let Some(map_type) = schema[MAP_TYPE].as_str() {
            refuse_if(
                !["atomic", "granular"].contains(&map_type),
                MAP_TYPE,
                "must be one of atomic, granular",
            );
            refuse_if(kind != "object", MAP_TYPE, "needs `type: object`");
        }
    }

    fn check_list_type(&mut self, schema: &Value, trail: &Trail<'_>) {
        let mut refuse_if =
            |is_wrong, keyword, message| self.faults.add_if(is_wrong, &trail.key(keyword), message);
        let (list_type, items, keys) = (
            schema[LIST_TYPE].as_str(),
            &schema["items"],
            schema[LIST_KEYS].items(),
        );
        refuse_if(
            !keys.is_empty() && list_type != Some("map"),
            LIST_KEYS,
            "needs `x-kubernetes-list-type: map`",
        );
        let Some(list_type) = list_type else { return };
        refuse_if(
            !["atomic", "map", "set"].contains(&list_type),
            LIST_TYPE,
            "must be one of atomic, map, set",
        );
        refuse_if(schema["type"] != "array", LIST_TYPE, "needs `type: array`");
        refuse_if(
            list_type != "atomic" && items["nullable"] == true,
            "items",
            "cannot be nullable in a set or map list",
        );
        let is_granular = match items["type"].text() {
            "array" => items[LIST_TYPE]
                .as_str()
                .is_some_and(|inner| inner != "atomic"),
            "object" => items[MAP_TYPE] != "atomic",
            _ => false,
        };
        refuse_if(
            list_type == "set" && is_granular,
            "items",
            "must be scalar or atomic in a set",
        );
        if list_type == "map" {
            refuse_if(keys.is_empty(), LIST_KEYS, "is required in a map list");
            refuse_if(
                items["type"] != "object",
                "items",
                "must have `type: object` in a map list",
            );
            self.check_list_keys(keys, items, &trail.key(LIST_KEYS));
        }
    }

    fn check_list_keys(&mut self, keys: &[Value], items: &Value, trail: &Trail<'_>) {
        let mut seen = HashSet::default();
        for (index, key) in keys.iter().enumerate() {
            let field = &items["properties"][key.text()];
            let is_always_there =
                items["required"].items().contains(key) || !field["default"].is_null();
            let rules = [
                (field.is_null(), "must be a property of the items"),
                (!seen.insert(key), "repeats an earlier key"),
                (
                    matches!(field["type"].text(), "array" | "object"),
                    "must be a scalar property",
                ),
                (field["nullable"] == true, "must not be a nullable property"),
                (
                    !is_always_there,
                    "must be a required property, or have a default",
                ),
            ];
            if let Some((_, message)) = rules.into_iter().find(|(is_wrong, _)| *is_wrong) {
                self.faults.add(&trail.index(index), message);
            }
        }
    }

    fn check_default(&mut self, schema: &Value, place: Place, trail: &Trail<'_>) {
        let (default, trail) = (&schema["default"], trail.key("default"));
        if default.is_null() {
            return;
        }
        if place == Place::Envelope {
            return self.faults.add(
                &trail,
                "is not allowed in the root's `apiVersion`, `kind` or `metadata`",
            );
        }
        let mut found = check_value(default, schema, self.patterns);
        if place != Place::EmbeddedEnvelope {
            found.extend(undeclared_fields(default, schema, place == Place::Root));
        }
        self.faults.0.extend(found.into_iter().map(|fault| {
            let path = trail.path().join(fault.path().segments());
            fault.on_field(path)
        }));
    }

    fn check_cel_rules(&mut self, schema: &Value, trail: &Trail<'_>) {
        let rules = trail.key(CEL_RULES);
        for (index, rule) in schema[CEL_RULES].items().iter().enumerate() {
            let trail = rules.index(index);
            self.faults.add_if(
                rule["rule"].text().trim().is_empty(),
                &trail.key("rule"),
                "is required",
            );
            let message = rule["message"].text();
            let is_wrong = !message.is_empty() && message.trim().is_empty()
                || message.trim().contains(['\n', '\r']);
            self.faults
                .add_if(is_wrong, &trail.key("message"), "must be one line of text");
        }
    }
}
