//! Whether a value decodes into one of the server's own types: no unknown field, and every type right.

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Severity};
use crate::kube::formats;
use crate::kube::quantity::Quantity;
use crate::object::{Map, type_name};
use crate::path::Trail;
use crate::schema::codes::{UNKNOWN_FIELD, WRONG_FORMAT, WRONG_TYPE};
use crate::schema::{ObjectShape, SCHEMA_TYPE, Scalar, Shape, differences, gated};

/// An error for each unknown field and each value of the wrong type, with its path from `value` and no location.
pub fn check_value(value: &Value, shape: &Shape) -> Vec<Diagnostic> {
    let mut decoded = decode(value, shape);
    decoded.unknown.append(&mut decoded.mistyped);
    decoded.unknown
}

#[derive(Default)]
pub struct Decoded {
    pub unknown: Vec<Diagnostic>,
    pub mistyped: Vec<Diagnostic>,
}

pub fn decode(value: &Value, shape: &Shape) -> Decoded {
    let mut decoded = Decoded::default();
    decoded.read_value(value, shape, &Trail::Root);
    decoded
}

impl Decoded {
    fn read_value(&mut self, value: &Value, shape: &Shape, trail: &Trail<'_>) {
        match (shape, value) {
            (Shape::Any | Shape::Opaque, _) | (_, Value::Null) => {}
            (Shape::Object(object), Value::Object(map)) => self.read_fields(map, object, trail),
            (Shape::Object(_), _) => self.refuse(expected("a map", value), trail),
            (Shape::List(list), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.read_value(item, &list.items, &trail.index(index));
                }
            }
            (Shape::List(_), _) => self.refuse(expected("a list", value), trail),
            (Shape::Scalar(scalar), _) => {
                if let Err(problem) = check_scalar(value, *scalar) {
                    self.refuse(problem, trail);
                }
            }
        }
    }

    fn refuse(&mut self, problem: Diagnostic, trail: &Trail<'_>) {
        self.mistyped.push(problem.on_field(trail.path()));
    }

    fn read_fields(&mut self, map: &Map, shape: &ObjectShape, trail: &Trail<'_>) {
        let is_schema = shape.type_name() == SCHEMA_TYPE;
        for (key, child) in map {
            let trail = trail.key(key);
            if is_schema && matches!(key.as_str(), "items" | "additionalProperties") {
                self.read_nested_schema(child, shape, &trail);
            } else if let Some(child_shape) = shape.child(key) {
                self.read_value(child, child_shape, &trail);
            } else {
                let problem = unknown_field(key, shape);
                self.unknown.push(problem.on_field(trail.path()));
            }
        }
    }

    /// A keyword that holds a schema or something else has a decoder of its own, which drops unknown keywords silently.
    fn read_nested_schema(&mut self, value: &Value, shape: &ObjectShape, trail: &Trail<'_>) {
        let Value::Object(keywords) = value else {
            return;
        };
        let mut nested = Self::default();
        nested.read_fields(keywords, shape, trail);
        for problem in nested.unknown {
            self.unknown.push(problem.with_severity(Severity::Warning));
        }
        self.mistyped.append(&mut nested.mistyped);
    }
}

fn unknown_field(key: &str, shape: &ObjectShape) -> Diagnostic {
    if let Some(problem) = field_of_other_releases(key, shape) {
        return problem;
    }

    let mut problem = Diagnostic::error(UNKNOWN_FIELD, "unknown field");
    // Wrong indentation is as common as wrong spelling.
    let mut homes = Vec::new();
    for (name, field) in &shape.fields {
        if name != "status" && field.shape.field(key).is_some() {
            homes.push(name);
        }
    }
    if let [home] = homes[..] {
        problem = problem.with_help(format!("does it belong under `{home}`?"));
    }
    problem.suggesting(key, shape.fields.keys().map(String::as_str))
}

/// The problem of a field that a later release adds, or that an earlier one had.
fn field_of_other_releases(key: &str, shape: &ObjectShape) -> Option<Diagnostic> {
    let target = shape.features().version();
    let releases = differences::releases_with_field(shape.type_name(), key);
    let help = match releases
        .iter()
        .find(|release| **release > target.nearest_known())
    {
        None => format!("the last release that has it is {}", releases.last()?),
        Some(first) => {
            match gated::gates_of(shape.type_name(), key)
                .next()
                .map(|gate| (gate, gate.default_since()))
            {
                Some((gate, None)) => format!(
                    "it is new in {first}, behind the feature gate {}",
                    gate.name()
                ),
                Some((_, Some(since))) if since > *first => {
                    format!("it is new in {first}, and on by default from {since}")
                }
                _ => format!("it is new in {first}"),
            }
        }
    };
    let message = format!("Kubernetes {target} does not have this field");
    Some(Diagnostic::error(UNKNOWN_FIELD, message).with_help(help))
}

fn expected(wanted: &str, value: &Value) -> Diagnostic {
    let message = format!("expected {wanted}, found {}", type_name(value));
    Diagnostic::error(WRONG_TYPE, message)
}

fn check_scalar(value: &Value, scalar: Scalar) -> Result<(), Diagnostic> {
    match (scalar, value) {
        (Scalar::String | Scalar::IntOrString, Value::String(_))
        | (Scalar::Boolean, Value::Bool(_))
        | (Scalar::Number, Value::Number(_)) => Ok(()),
        (Scalar::Int32 | Scalar::IntOrString, Value::Number(_)) => check_integer(value, 32),
        (Scalar::Int64, Value::Number(_)) => check_integer(value, 64),
        (Scalar::CustomQuantity, _) => check_scalar(value, Scalar::IntOrString),
        (Scalar::Quantity, _) => match Quantity::from_value(value) {
            Ok(_) => Ok(()),
            Err(rule) => Err(Diagnostic::error(WRONG_FORMAT, rule)),
        },
        (Scalar::Bytes, Value::String(text)) => {
            require_format(formats::is_base64(text), "must be base64")
        }
        // Go also reads bytes from a list of numbers.
        (Scalar::Bytes, Value::Array(items)) if items.iter().all(is_byte) => Ok(()),
        (Scalar::Time, Value::String(text)) => require_format(
            formats::is_time(text),
            "must be a time such as 2025-01-31T12:00:00Z",
        ),
        (Scalar::MicroTime, Value::String(text)) => require_format(
            is_micro_time(text),
            "must be a time such as 2025-01-31T12:00:00.000000Z",
        ),
        (Scalar::String | Scalar::Bytes, Value::Bool(_) | Value::Number(_)) => {
            Err(expected("a string", value).with_help("put it in quotes"))
        }
        (Scalar::String | Scalar::Bytes | Scalar::Time | Scalar::MicroTime, _) => {
            Err(expected("a string", value))
        }
        (Scalar::Int32 | Scalar::Int64, _) => Err(expected("an integer", value)),
        (Scalar::IntOrString, _) => Err(expected("an integer or a string", value)),
        (Scalar::Number, _) => Err(expected("a number", value)),
        (Scalar::Boolean, _) => Err(expected("a boolean", value)),
    }
}

fn require_format(holds: bool, rule: &str) -> Result<(), Diagnostic> {
    if holds {
        Ok(())
    } else {
        Err(Diagnostic::error(WRONG_FORMAT, rule))
    }
}

fn is_byte(value: &Value) -> bool {
    value.as_u64().is_some_and(|number| number < 256)
}

fn is_micro_time(text: &str) -> bool {
    let after_point = text.bytes().skip("2025-01-31T12:00:00.".len());
    formats::is_time(text) && after_point.take_while(u8::is_ascii_digit).count() == 6
}

/// kubectl sends `2.0` as `2`, so that counts.
fn check_integer(value: &Value, bits: i32) -> Result<(), Diagnostic> {
    let limit = 2_f64.powi(bits - 1);
    let fits = |number: f64| number.fract() == 0.0 && (-limit..limit).contains(&number);
    if (bits == 64 && value.is_i64()) || value.as_f64().is_some_and(fits) {
        return Ok(());
    }
    let message = format!("must be a whole number that fits in {bits} bits");
    Err(Diagnostic::error(WRONG_TYPE, message))
}
