//! A CRD's `openAPIV3Schema`: whether the server takes the schema, and whether a value satisfies it.
//!
//! Findings carry a path from the value or schema given, and no location. None quotes a checked value.

pub mod formats;
mod pattern;
mod schema;
mod structural;
mod values;

use serde_json::Value;

pub use pattern::{Patterns, check_pattern};
pub use schema::check_schema;
pub use values::{check_value, has_cel_rules, undeclared_fields};

use crate::diagnostic::{Code, Diagnostic};
use crate::object::ValueExt;
use crate::path::Trail;

pub const KEEP: &str = "x-kubernetes-preserve-unknown-fields";
pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const LIST_TYPE: &str = "x-kubernetes-list-type";
pub const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
pub const MAP_TYPE: &str = "x-kubernetes-map-type";
const CEL_RULES: &str = "x-kubernetes-validations";
pub const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
/// The fields that every resource has, whatever its schema says.
const ENVELOPE: [&str; 3] = ["apiVersion", "kind", "metadata"];

#[derive(Default)]
struct Faults(Vec<Diagnostic>);

impl Faults {
    fn add(&mut self, trail: &Trail<'_>, message: impl Into<String>) {
        self.0
            .push(Diagnostic::error(Code::UNSORTED, message).on_field(trail.path()));
    }

    fn add_if(&mut self, is_wrong: bool, trail: &Trail<'_>, message: &str) {
        if is_wrong {
            self.add(trail, message);
        }
    }
}

/// Visits the schemas directly inside `allOf`, `anyOf`, `oneOf` and `not`.
fn each_branch(schema: &Value, trail: &Trail<'_>, mut visit: impl FnMut(&Value, &Trail<'_>)) {
    for junctor in ["allOf", "anyOf", "oneOf"] {
        for (index, branch) in schema[junctor].items().iter().enumerate() {
            visit(branch, &trail.key(junctor).index(index));
        }
    }
    if schema["not"].is_object() {
        visit(&schema["not"], &trail.key("not"));
    }
}

/// The schema of an object's field or entry; null if it has none.
pub fn field_schema<'s>(schema: &'s Value, key: &str) -> &'s Value {
    let entries = Some(&schema["additionalProperties"]).filter(|entries| entries.is_object());
    schema["properties"]
        .get(key)
        .or(entries)
        .unwrap_or(&Value::Null)
}

/// The error for a value that is not in an enum.
pub fn not_among(value: &Value, allowed: &[Value]) -> Diagnostic {
    let problem = Diagnostic::error(Code::UNSORTED, format!("must be {}", listed(allowed)));
    problem.suggesting(value.text(), allowed.iter().filter_map(Value::as_str))
}

fn listed(allowed: &[Value]) -> String {
    const SHOWN: usize = 12;
    let word = |value: &Value| {
        value
            .as_str()
            .filter(|text| !text.is_empty())
            .map_or(value.to_string(), Into::into)
    };
    let words: Vec<String> = allowed.iter().take(SHOWN).map(word).collect();
    match allowed.len() {
        1 => words.concat(),
        ..=SHOWN => format!("one of {}", words.join(", ")),
        all => format!("one of {} and {} more", words.join(", "), all - SHOWN),
    }
}
