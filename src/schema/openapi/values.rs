//! A value against a compiled schema. This follows `pkg/validation/validate` in kube-openapi.

use foldhash::HashSet;
use serde_json::Value;

use super::compiled::{Additional, JsonType, Junctors, ListType, Schema, SizeBounds, ValueBounds};
use super::faults::not_among;
use crate::diagnostic::{Code, Diagnostic};
use crate::kube::formats::StringFormat;
use crate::object::{Map, ValueExt, type_name};
use crate::path::Trail;
use crate::schema::codes::{
    DUPLICATE_ITEM, MISSING_FIELD, OUT_OF_RANGE, UNKNOWN_FIELD, UNMET_SCHEMA_CHOICE, WRONG_FORMAT,
    WRONG_LENGTH, WRONG_TYPE,
};

/// Every way in which a value breaks a schema. The server prunes and defaults a resource first; this does neither,
/// and runs no CEL rule.
pub fn violations(value: &Value, schema: &Schema) -> Vec<Diagnostic> {
    let mut violations = Violations { found: Vec::new() };
    violations.check(value, schema, &Trail::Root);
    violations.found
}

/// An error for each null that the schema neither allows nor has a default for. The server prunes those from what it
/// is sent, but not from what a server-side apply has merged.
pub fn unpruned_nulls(value: &Value, schema: &Schema) -> Vec<Diagnostic> {
    let mut violations = Violations { found: Vec::new() };
    for (key, child) in value.entries().filter(|(key, _)| *key != "metadata") {
        violations.check_nulls(child, schema.child(key), &Trail::Root.key(key));
    }
    violations.found
}

struct Violations {
    found: Vec<Diagnostic>,
}

impl Violations {
    fn add(&mut self, code: Code, trail: &Trail<'_>, message: impl Into<String>) {
        let problem = Diagnostic::error(code, message);
        self.found.push(problem.on_field(trail.path()));
    }

    fn check(&mut self, value: &Value, schema: &Schema, trail: &Trail<'_>) {
        // The server replaces such a null with the default, which it has checked already.
        if value.is_null() && schema.default.is_some() && !schema.nullable {
            return;
        }
        if let Some(expected) = unmet_type(value, schema) {
            let message = format!("expected {expected}, found {}", type_name(value));
            self.add(WRONG_TYPE, trail, message);
            return;
        }
        if !schema.allowed.allow(value) {
            let problem = not_among(value, schema.allowed.values());
            self.found.push(problem.on_field(trail.path()));
        }
        if let Some(bounds) = &schema.bounds {
            self.check_bounds(value, bounds, trail);
        }
        match value {
            Value::Null => return,
            Value::Bool(_) | Value::Number(_) => {}
            Value::String(text) => self.check_string(text, schema, trail),
            Value::Array(items) => self.check_list(items, schema, trail),
            Value::Object(map) => self.check_map(map, schema, trail),
        }
        if let Some(junctors) = &schema.junctors {
            self.check_junctors(value, junctors, trail);
        }
    }

    fn check_nulls(&mut self, field: &Value, schema: Option<&Schema>, trail: &Trail<'_>) {
        let Some(schema) = schema else {
            return;
        };
        if field.is_null()
            && schema.default.is_none()
            && let Some(expected) = unmet_type(field, schema)
        {
            let message =
                format!("expected {expected}, and a server-side apply would leave null here");
            let problem = Diagnostic::error(WRONG_TYPE, message)
                .with_help("leave the field out, or give it a value that is not empty");
            self.found.push(problem.on_field(trail.path()));
        }
        for (key, child) in field.entries() {
            self.check_nulls(child, schema.child(key), &trail.key(key));
        }
        for (index, item) in field
            .items()
            .iter()
            .enumerate()
            .filter(|(_, item)| !item.is_null())
        {
            self.check_nulls(item, schema.items.as_deref(), &trail.index(index));
        }
    }

    fn check_bounds(&mut self, value: &Value, bounds: &ValueBounds, trail: &Trail<'_>) {
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => {
                self.check_number(number.as_f64().unwrap_or_default(), bounds, trail);
            }
            Value::String(text) => {
                self.check_size(text.chars().count(), bounds.characters, "character", trail);
            }
            Value::Array(items) => self.check_size(items.len(), bounds.items, "item", trail),
            Value::Object(map) => self.check_size(map.len(), bounds.fields, "field", trail),
        }
    }

    fn check_number(&mut self, number: f64, bounds: &ValueBounds, trail: &Trail<'_>) {
        // Against a whole number, the server rounds the schema's figures towards zero.
        let is_whole = number.fract() == 0.0;
        let as_read = |figure: f64| if is_whole { figure.trunc() } else { figure };

        if let Some(minimum) = bounds.minimum.map(as_read) {
            if bounds.excludes_minimum && number <= minimum {
                self.add(OUT_OF_RANGE, trail, format!("must be more than {minimum}"));
            } else if number < minimum {
                self.add(OUT_OF_RANGE, trail, format!("must be at least {minimum}"));
            }
        }
        if let Some(maximum) = bounds.maximum.map(as_read) {
            if bounds.excludes_maximum && number >= maximum {
                self.add(OUT_OF_RANGE, trail, format!("must be less than {maximum}"));
            } else if number > maximum {
                self.add(OUT_OF_RANGE, trail, format!("must be at most {maximum}"));
            }
        }
        if let Some(factor) = bounds.multiple_of.map(as_read) {
            let times = number / factor;
            if factor <= 0.0 {
                let message = "is refused, since the server reads the schema's `multipleOf` as 0 or less for it";
                self.add(OUT_OF_RANGE, trail, message);
            } else if (times - times.round()).abs() > 1e-9 * times.abs() {
                let message = format!("must be a multiple of {factor}");
                self.add(OUT_OF_RANGE, trail, message);
            }
        }
    }

    fn check_size(&mut self, size: usize, bounds: SizeBounds, unit: &str, trail: &Trail<'_>) {
        let size = size as i64;
        if let Some(least) = bounds.least
            && size < least
        {
            let message = format!("must have at least {}", counted(least, unit));
            self.add(WRONG_LENGTH, trail, message);
        }
        if let Some(most) = bounds.most
            && size > most
        {
            let message = format!("must have at most {}", counted(most, unit));
            self.add(WRONG_LENGTH, trail, message);
        }
    }

    fn check_string(&mut self, text: &str, schema: &Schema, trail: &Trail<'_>) {
        if let Some(pattern) = &schema.pattern
            && pattern.matches(text) == Some(false)
        {
            let message = format!("must match `{}`", pattern.source());
            self.add(WRONG_FORMAT, trail, message);
        }
        if let Some(format) = &schema.format
            && !format.admits(text)
        {
            let message = format!("must have the format `{}`", format.name());
            self.add(WRONG_FORMAT, trail, message);
        }
    }

    fn check_list(&mut self, items: &[Value], schema: &Schema, trail: &Trail<'_>) {
        let keys = &schema.list_map_keys;
        let mut seen: HashSet<Vec<&Value>> = HashSet::default();
        for (index, item) in items.iter().enumerate() {
            let trail = trail.index(index);
            if let Some(item_schema) = &schema.items {
                self.check(item, item_schema, &trail);
            }
            let identity = match schema.list_type {
                Some(ListType::Set) => vec![item],
                Some(ListType::Map) if item.is_object() => {
                    keys.iter().map(|key| &item[key]).collect()
                }
                _ => continue,
            };
            if seen.insert(identity) {
                continue;
            }
            let message = match schema.list_type {
                Some(ListType::Set) => "repeats an earlier item".into(),
                _ => format!("has the same {} as an earlier item", keys.join(" and ")),
            };
            self.add(DUPLICATE_ITEM, &trail, message);
        }
    }

    fn check_map(&mut self, map: &Map, schema: &Schema, trail: &Trail<'_>) {
        for name in &schema.required {
            if !map.contains_key(name) {
                self.add(MISSING_FIELD, &trail.key(name), "is required");
            }
        }
        for (key, child) in map {
            let trail = trail.key(key);
            if let Some(child_schema) = schema.child(key) {
                self.check(child, child_schema, &trail);
            } else if matches!(schema.additional, Additional::Refused) {
                self.add(UNKNOWN_FIELD, &trail, "the schema allows no such field");
            }
        }
    }

    fn check_junctors(&mut self, value: &Value, junctors: &Junctors, trail: &Trail<'_>) {
        for branch in &junctors.all_of {
            self.check(value, branch, trail);
        }
        self.check_choices(value, &junctors.any_of, "anyOf", trail);
        let fitting = self.check_choices(value, &junctors.one_of, "oneOf", trail);
        if fitting > 1 {
            let message =
                format!("fits {fitting} choices of the schema's `oneOf`, and must fit only one");
            self.add(UNMET_SCHEMA_CHOICE, trail, message);
        }
        if let Some(excluded) = &junctors.not
            && violations(value, excluded).is_empty()
        {
            let message = "is ruled out by the schema's `not`";
            self.add(UNMET_SCHEMA_CHOICE, trail, message);
        }
    }

    /// Faults a value that fits none of the choices, and returns how many it fits.
    fn check_choices(
        &mut self,
        value: &Value,
        choices: &[Schema],
        junctor: &str,
        trail: &Trail<'_>,
    ) -> usize {
        let failures: Vec<Diagnostic> = choices
            .iter()
            .filter_map(|choice| violations(value, choice).into_iter().next())
            .collect();
        let fitting = choices.len() - failures.len();
        if fitting == 0 && !choices.is_empty() {
            let reasons: Vec<String> = failures.iter().map(field_and_cause).collect();
            let reasons = reasons.join("; ");
            let message = format!("fits no choice of the schema's `{junctor}` ({reasons})");
            self.add(UNMET_SCHEMA_CHOICE, trail, message);
        }
        fitting
    }
}

/// A failure as another message quotes it, which is without its code.
fn field_and_cause(failure: &Diagnostic) -> String {
    if failure.path().is_root() {
        failure.message().to_owned()
    } else {
        format!("{}: {}", failure.path(), failure.message())
    }
}

fn counted(count: i64, unit: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {unit}{plural}")
}

/// Beyond 2^53 a float no longer counts as an integer.
fn is_integer(value: &Value) -> bool {
    let is_whole = |number: f64| number.fract() == 0.0 && number.abs() < 2_f64.powi(53);
    value.is_i64() || value.as_f64().is_some_and(is_whole)
}

/// The type that a schema asks for, in words, if the value is not of it.
fn unmet_type(value: &Value, schema: &Schema) -> Option<&'static str> {
    if value.is_null() && schema.nullable {
        return None;
    }
    if schema.is_int_or_string {
        let fits = is_integer(value) || value.is_string();
        return (!fits).then_some("an integer or a string");
    }
    // The server lets a list through wherever a string has a format.
    let passes_for_string =
        value.is_array() && schema.format.as_ref().is_some_and(StringFormat::is_known);
    match schema.json_type? {
        JsonType::Integer if !is_integer(value) => Some("an integer"),
        JsonType::Number if !value.is_number() => Some("a number"),
        JsonType::String if !value.is_string() && !passes_for_string => Some("a string"),
        JsonType::Boolean if !value.is_boolean() => Some("a boolean"),
        JsonType::Array if !value.is_array() => Some("a list"),
        JsonType::Object if !value.is_object() => Some("a map"),
        _ => None,
    }
}
