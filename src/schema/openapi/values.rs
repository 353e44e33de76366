//! A value against a schema.

use foldhash::HashSet;
use serde_json::Value;

use super::{
    CEL_RULES, EMBEDDED, ENVELOPE, Faults, INT_OR_STRING, KEEP, LIST_KEYS, LIST_TYPE, Patterns,
    field_schema, formats, not_among,
};
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Map, ValueExt, type_name};
use crate::path::Trail;

/// Every way in which a value breaks a schema. The server prunes and defaults a resource first; this does neither,
/// and runs no CEL rule.
pub fn check_value(value: &Value, schema: &Value, patterns: &Patterns) -> Vec<Diagnostic> {
    let mut checker = Checker {
        patterns,
        faults: Faults::default(),
    };
    checker.check(value, schema, &Trail::Root);
    checker.faults.0
}

/// An error for each field that the server would prune. `is_resource` spares `apiVersion`, `kind` and `metadata`.
pub fn undeclared_fields(value: &Value, schema: &Value, is_resource: bool) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    find_undeclared(
        value,
        schema,
        Spared {
            envelope: is_resource,
            all: false,
        },
        &Trail::Root,
        &mut found,
    );
    found
}

#[derive(Clone, Copy, Default)]
struct Spared {
    envelope: bool,
    all: bool,
}

fn find_undeclared(
    value: &Value,
    schema: &Value,
    spared: Spared,
    trail: &Trail<'_>,
    found: &mut Vec<Diagnostic>,
) {
    let all = spared.all || schema[KEEP] == true;
    for (index, item) in value.items().iter().enumerate() {
        find_undeclared(
            item,
            &schema["items"],
            Spared {
                envelope: false,
                all,
            },
            &trail.index(index),
            found,
        );
    }
    let has_envelope = spared.envelope || schema[EMBEDDED] == true;
    for (key, child) in value
        .entries()
        .filter(|(key, _)| !(has_envelope && ENVELOPE.contains(&key.as_str())))
    {
        let child_schema = field_schema(schema, key);
        if !child_schema.is_null() || schema["additionalProperties"].is_boolean() {
            find_undeclared(
                child,
                child_schema,
                Spared::default(),
                &trail.key(key),
                found,
            );
        } else if !all {
            let declared = schema["properties"]
                .entries()
                .map(|(name, _)| name.as_str());
            let problem =
                Diagnostic::error(Code::UNSORTED, "the schema does not declare this field");
            found.push(
                problem
                    .on_field(trail.key(key).path())
                    .suggesting(key, declared),
            );
        }
    }
}

/// Whether any of the schema's CEL rules would run on this value.
pub fn has_cel_rules(value: &Value, schema: &Value) -> bool {
    !schema.is_null()
        && !value.is_null()
        && (!schema[CEL_RULES].is_zero()
            || value
                .items()
                .iter()
                .any(|item| has_cel_rules(item, &schema["items"]))
            || value
                .entries()
                .any(|(key, child)| has_cel_rules(child, field_schema(schema, key))))
}

struct Checker<'p> {
    patterns: &'p Patterns,
    faults: Faults,
}

impl Checker<'_> {
    fn check(&mut self, value: &Value, schema: &Value, trail: &Trail<'_>) {
        // The server replaces such a null with the default, which it has checked already.
        let takes_default =
            value.is_null() && !schema["default"].is_null() && schema["nullable"] != true;
        if !schema.is_object() || takes_default {
            return;
        }
        if let Some(expected) = unmet_type(value, schema) {
            return self.faults.add(
                trail,
                format!("expected {expected}, found {}", type_name(value)),
            );
        }
        self.check_enum(value, schema["enum"].items(), trail);
        match value {
            Value::Null => return,
            Value::Bool(_) => {}
            Value::Number(number) => {
                self.check_number(number.as_f64().unwrap_or_default(), schema, trail)
            }
            Value::String(text) => self.check_string(text, schema, trail),
            Value::Array(items) => self.check_list(items, schema, trail),
            Value::Object(map) => self.check_map(map, schema, trail),
        }
        self.check_junctors(value, schema, trail);
    }

    fn check_enum(&mut self, value: &Value, allowed: &[Value], trail: &Trail<'_>) {
        let is_same = |it: &Value| {
            !it.is_null() && (it == value || it.is_number() && it.as_f64() == value.as_f64())
        };
        if !allowed.is_empty() && !allowed.iter().any(is_same) {
            self.faults
                .0
                .push(not_among(value, allowed).on_field(trail.path()));
        }
    }

    fn check_number(&mut self, number: f64, schema: &Value, trail: &Trail<'_>) {
        // Against a whole number, the server rounds the schema's figures towards zero.
        let figure = |keyword| {
            schema[keyword].as_f64().map(|it| {
                if number.fract() == 0.0 {
                    it.trunc()
                } else {
                    it
                }
            })
        };
        for (bound, exclusive, sign, words) in [
            (
                "minimum",
                "exclusiveMinimum",
                1.0,
                ["at least", "more than"],
            ),
            (
                "maximum",
                "exclusiveMaximum",
                -1.0,
                ["at most", "less than"],
            ),
        ] {
            let Some(limit) = figure(bound) else { continue };
            let is_exclusive = schema[exclusive] == true;
            if sign * number < sign * limit || is_exclusive && number == limit {
                self.faults.add(
                    trail,
                    format!("must be {} {limit}", words[usize::from(is_exclusive)]),
                );
            }
        }
        if let Some(factor) = figure("multipleOf") {
            let times = number / factor;
            if factor <= 0.0 {
                self.faults
                    .add(trail, "is refused, since the server reads the schema's `multipleOf` as 0 or less for it");
            } else if (times - times.round()).abs() > 1e-9 * times.abs() {
                self.faults
                    .add(trail, format!("must be a multiple of {factor}"));
            }
        }
    }

    fn check_size(
        &mut self,
        size: usize,
        schema: &Value,
        [least, most, unit]: [&str; 3],
        trail: &Trail<'_>,
    ) {
        let plural = |count| if count == 1 { "" } else { "s" };
        if let Some(least) = schema[least]
            .as_i64()
            .filter(|least| (size as i64) < *least)
        {
            self.faults.add(
                trail,
                format!("must have at least {least} {unit}{}", plural(least)),
            );
        }
        if let Some(most) = schema[most].as_i64().filter(|most| size as i64 > *most) {
            self.faults.add(
                trail,
                format!("must have at most {most} {unit}{}", plural(most)),
            );
        }
    }

    fn check_string(&mut self, text: &str, schema: &Value, trail: &Trail<'_>) {
        self.check_size(
            text.chars().count(),
            schema,
            ["minLength", "maxLength", "character"],
            trail,
        );
        let (pattern, format) = (schema["pattern"].text(), schema["format"].text());
        if !pattern.is_empty() && self.patterns.matches(pattern, text) == Some(false) {
            self.faults.add(trail, format!("must match `{pattern}`"));
        }
        if !format.is_empty() && !formats::admits(format, text, self.patterns) {
            self.faults
                .add(trail, format!("must have the format `{format}`"));
        }
    }

    fn check_list(&mut self, items: &[Value], schema: &Value, trail: &Trail<'_>) {
        self.check_size(items.len(), schema, ["minItems", "maxItems", "item"], trail);
        let keys: Vec<&str> = schema[LIST_KEYS].items().iter().map(Value::text).collect();
        let mut seen: HashSet<Vec<&Value>> = HashSet::default();
        for (index, item) in items.iter().enumerate() {
            let trail = trail.index(index);
            self.check(item, &schema["items"], &trail);
            match schema[LIST_TYPE].text() {
                "set" if !seen.insert(vec![item]) => {
                    self.faults.add(&trail, "repeats an earlier item")
                }
                "map"
                    if item.is_object()
                        && !seen.insert(keys.iter().map(|key| &item[key]).collect()) =>
                {
                    self.faults.add(
                        &trail,
                        format!("has the same {} as an earlier item", keys.join(" and ")),
                    );
                }
                _ => {}
            }
        }
    }

    fn check_map(&mut self, map: &Map, schema: &Value, trail: &Trail<'_>) {
        self.check_size(
            map.len(),
            schema,
            ["minProperties", "maxProperties", "field"],
            trail,
        );
        for name in schema["required"].items().iter().map(Value::text) {
            self.faults
                .add_if(!map.contains_key(name), &trail.key(name), "is required");
        }
        for (key, child) in map {
            let child_schema = field_schema(schema, key);
            let is_refused = child_schema.is_null() && schema["additionalProperties"] == false;
            self.faults.add_if(
                is_refused,
                &trail.key(key),
                "the schema allows no such field",
            );
            self.check(child, child_schema, &trail.key(key));
        }
    }

    fn check_junctors(&mut self, value: &Value, schema: &Value, trail: &Trail<'_>) {
        for branch in schema["allOf"].items() {
            self.check(value, branch, trail);
        }
        let patterns = self.patterns;
        let failure = |branch: &Value| check_value(value, branch, patterns).into_iter().next();
        for junctor in ["anyOf", "oneOf"] {
            let branches = schema[junctor].items();
            let failures: Vec<Diagnostic> = branches.iter().filter_map(failure).collect();
            let passed = branches.len() - failures.len();
            if passed == 0 && !branches.is_empty() {
                let reasons: Vec<String> = failures.iter().map(Diagnostic::headline).collect();
                self.faults.add(
                    trail,
                    format!(
                        "fits no choice of the schema's `{junctor}` ({})",
                        reasons.join("; ")
                    ),
                );
            } else if passed > 1 && junctor == "oneOf" {
                self.faults.add(
                    trail,
                    format!("fits {passed} choices of the schema's `oneOf`, and must fit only one"),
                );
            }
        }
        let is_excluded = schema["not"].is_object() && failure(&schema["not"]).is_none();
        self.faults
            .add_if(is_excluded, trail, "is ruled out by the schema's `not`");
    }
}

/// The type that a schema asks for, in words, if the value is not of it.
fn unmet_type(value: &Value, schema: &Value) -> Option<&'static str> {
    // Beyond 2^53 a float no longer counts as an integer.
    let is_integer = value.is_i64()
        || value
            .as_f64()
            .is_some_and(|it| it.fract() == 0.0 && it.abs() < 2_f64.powi(53));
    let (holds, expected) = match schema["type"].text() {
        _ if value.is_null() && schema["nullable"] == true => return None,
        _ if schema[INT_OR_STRING] == true => {
            (is_integer || value.is_string(), "an integer or a string")
        }
        "integer" => (is_integer, "an integer"),
        "number" => (value.is_number(), "a number"),
        // The server lets a list through wherever a string has a format.
        "string" => (
            value.is_string() || value.is_array() && formats::is_known(schema["format"].text()),
            "a string",
        ),
        "boolean" => (value.is_boolean(), "a boolean"),
        "array" => (value.is_array(), "a list"),
        "object" => (value.is_object(), "a map"),
        _ => return None,
    };
    (!holds).then_some(expected)
}
