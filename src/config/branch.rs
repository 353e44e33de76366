//! What one branch of a JSON Schema allows, and how to say so. A branch is a schema that is no reference or union.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::diagnostic::closest;
use crate::object::{ValueExt, type_name};

/// The JSON types that a branch allows, or none if it allows all.
pub fn types(branch: &Value) -> Vec<&str> {
    match &branch["type"] {
        Value::String(name) => vec![name],
        names => names.items().iter().filter_map(Value::as_str).collect(),
    }
}

/// The values that a branch allows, or none if it does not list them.
pub fn choices(branch: &Value) -> &[Value] {
    match branch.get("const") {
        Some(only) => std::slice::from_ref(only),
        None => branch["enum"].items(),
    }
}

pub fn takes_anything(branch: &Value) -> bool {
    types(branch).is_empty() && choices(branch).is_empty()
}

/// Whether a branch allows the value itself, whatever is inside it.
pub fn fits(branch: &Value, value: &Value) -> bool {
    let choices = choices(branch);
    let is_listed = choices.is_empty() || choices.contains(value);
    let is_in_range = value
        .as_f64()
        .is_none_or(|number| range(branch).contains(&number));
    allows_type_of(branch, value) && is_listed && is_in_range
}

fn allows_type_of(branch: &Value, value: &Value) -> bool {
    let types = types(branch);
    types.is_empty() || types.iter().any(|name| has_type(value, name))
}

fn has_type(value: &Value, type_name: &str) -> bool {
    match type_name {
        "integer" => value.is_number() && !value.is_f64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        "null" => value.is_null(),
        _ => false,
    }
}

fn range(branch: &Value) -> RangeInclusive<f64> {
    let of_format = match branch["format"].text() {
        "int32" => f64::from(i32::MIN)..=f64::from(i32::MAX),
        "uint32" => 0.0..=f64::from(u32::MAX),
        _ => f64::NEG_INFINITY..=f64::INFINITY,
    };
    let least = branch["minimum"].as_f64().unwrap_or(*of_format.start());
    let most = branch["maximum"].as_f64().unwrap_or(*of_format.end());
    least..=most
}

/// Why a value fits none of the branches of its schema.
pub struct BranchMismatch {
    pub message: String,
    pub help: Option<String>,
}

pub fn mismatch(branches: &[&Value], value: &Value) -> BranchMismatch {
    unlisted_word(branches, value)
        .or_else(|| out_of_range(branches, value))
        .unwrap_or_else(|| wrong_type(branches, value))
}

fn unlisted_word(branches: &[&Value], value: &Value) -> Option<BranchMismatch> {
    let all_choices = branches.iter().flat_map(|branch| choices(branch));
    let words: Vec<&str> = all_choices.filter_map(Value::as_str).collect();
    if words.is_empty() {
        return None;
    }
    let quoted = words.iter().map(|word| format!("`{word}`")).collect();
    let meant = closest(value.text(), words.iter().copied());
    Some(BranchMismatch {
        message: format!("expected {}", either(quoted)),
        help: meant.map(|meant| format!("did you mean `{meant}`?")),
    })
}

fn out_of_range(branches: &[&Value], value: &Value) -> Option<BranchMismatch> {
    let number = value.as_f64()?;
    let branch = branches
        .iter()
        .find(|branch| allows_type_of(branch, value))?;
    let range = range(branch);
    let message = if number < *range.start() {
        format!("must be at least {}", range.start())
    } else {
        format!("must be at most {}", range.end())
    };
    Some(BranchMismatch {
        message,
        help: None,
    })
}

fn wrong_type(branches: &[&Value], value: &Value) -> BranchMismatch {
    let allowed: Vec<&str> = branches.iter().flat_map(|branch| types(branch)).collect();
    let descriptions = allowed.iter().filter_map(|name| described(name));
    let expected = either(descriptions.map(str::to_owned).collect());
    let needs_quotes = allowed.contains(&"string") && (value.is_number() || value.is_boolean());
    BranchMismatch {
        message: format!("expected {expected}, found {}", type_name(value)),
        help: needs_quotes.then(|| "put it in quotes".into()),
    }
}

fn described(type_name: &str) -> Option<&'static str> {
    match type_name {
        "string" => Some("a string"),
        "integer" => Some("a whole number"),
        "number" => Some("a number"),
        "boolean" => Some("a boolean"),
        "array" => Some("a list"),
        "object" => Some("a map"),
        _ => None,
    }
}

/// Joins options as in `a, b or c`.
fn either(mut options: Vec<String>) -> String {
    options.dedup();
    match options.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => options.concat(),
    }
}
