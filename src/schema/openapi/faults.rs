//! Collects what is wrong with a schema, and words the errors that several checks share.

use serde_json::Value;

use crate::diagnostic::{Code, Diagnostic};
use crate::object::ValueExt;
use crate::path::Trail;
use crate::schema::codes::UNSUPPORTED_VALUE;

/// The faults that one check finds in a schema, which all have that check's code.
pub struct SchemaFaults {
    code: Code,
    pub found: Vec<Diagnostic>,
}

impl SchemaFaults {
    pub fn new(code: Code) -> Self {
        let found = Vec::new();
        Self { code, found }
    }

    pub fn add(&mut self, trail: &Trail<'_>, message: impl Into<String>) {
        let fault = Diagnostic::error(self.code, message);
        self.found.push(fault.on_field(trail.path()));
    }

    /// Faults one keyword of the schema at `trail`.
    pub fn refuse(&mut self, trail: &Trail<'_>, keyword: &str, message: &str) {
        self.add(&trail.key(keyword), message);
    }
}

/// The error for a value that is not in an enum.
pub fn not_among(value: &Value, allowed: &[Value]) -> Diagnostic {
    let problem = Diagnostic::error(UNSUPPORTED_VALUE, format!("must be {}", listed(allowed)));
    problem.suggesting(value.text(), allowed.iter().filter_map(Value::as_str))
}

fn listed(allowed: &[Value]) -> String {
    const SHOWN: usize = 12;
    let words: Vec<String> = allowed.iter().take(SHOWN).map(word).collect();
    match allowed.len() {
        1 => words.concat(),
        ..=SHOWN => format!("one of {}", words.join(", ")),
        all => format!("one of {} and {} more", words.join(", "), all - SHOWN),
    }
}

fn word(value: &Value) -> String {
    match value {
        Value::String(text) if !text.is_empty() => text.clone(),
        _ => value.to_string(),
    }
}
