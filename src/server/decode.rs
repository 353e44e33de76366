//! Whether a value decodes into one of the server's own types: no unknown field, and every type right.

use serde_json::Value;

use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::kube::quantity::Quantity;
use crate::object::{ValueExt, type_name};
use crate::path::Trail;
use crate::schema::openapi::formats;
use crate::schema::{ObjectShape, Scalar, Shape, shape_named};

const SCHEMA_TYPE: &str = "apiextensions.v1.JSONSchemaProps";

/// An error for each unknown field and each value of the wrong type, with its path from `value` and no location.
pub fn check_value(value: &Value, shape: &Shape) -> Vec<Diagnostic> {
    let decoded = decode(value, shape);
    decoded
        .unknown
        .into_iter()
        .chain(decoded.mistyped)
        .collect()
}

#[derive(Default)]
pub struct Decoded {
    pub unknown: Vec<Diagnostic>,
    pub mistyped: Vec<Diagnostic>,
}

pub fn decode(value: &Value, shape: &Shape) -> Decoded {
    let mut decoded = Decoded::default();
    decoded.value(value, shape, &Trail::Root);
    decoded
}

impl Decoded {
    fn value(&mut self, value: &Value, shape: &Shape, trail: &Trail<'_>) {
        let problem = match (shape, value) {
            (Shape::Any | Shape::Opaque, _) | (_, Value::Null) => return,
            (Shape::Object(shape), Value::Object(_)) => return self.fields(value, shape, trail),
            (Shape::List(shape), Value::Array(items)) => {
                return items
                    .iter()
                    .enumerate()
                    .for_each(|(at, item)| self.value(item, &shape.items, &trail.index(at)));
            }
            (Shape::Object(_), _) => Some(expected("a map", value)),
            (Shape::List(_), _) => Some(expected("a list", value)),
            (Shape::Scalar(scalar), _) => scalar_problem(value, *scalar),
        };
        self.mistyped
            .extend(problem.map(|problem| problem.on_field(trail.path())));
    }

    fn fields(&mut self, value: &Value, shape: &ObjectShape, trail: &Trail<'_>) {
        for (key, child) in value.entries() {
            let trail = trail.key(key);
            match shape.child(key) {
                Some(Shape::Any) if shape.name == SCHEMA_TYPE && is_schema_union(key) => {
                    self.schema_union(child, &trail)
                }
                Some(child_shape) => self.value(child, child_shape, &trail),
                None => self
                    .unknown
                    .push(unknown_field(key, shape).on_field(trail.path())),
            }
        }
    }

    /// These have decoders of their own, which drop unknown keywords without a word.
    fn schema_union(&mut self, value: &Value, trail: &Trail<'_>) {
        if value.is_object() {
            let mut inner = Self::default();
            inner.value(value, &shape_named(SCHEMA_TYPE), trail);
            self.unknown.extend(
                inner
                    .unknown
                    .into_iter()
                    .map(|problem| problem.with_severity(Severity::Warning)),
            );
            self.mistyped.extend(inner.mistyped);
        }
    }
}

fn is_schema_union(keyword: &str) -> bool {
    matches!(keyword, "items" | "additionalProperties")
}

fn unknown_field(key: &str, shape: &ObjectShape) -> Diagnostic {
    // Wrong indentation is as common as wrong spelling.
    let has_it = |child: &Shape| {
        child
            .object()
            .is_some_and(|child| child.fields.contains_key(key))
    };
    let mut homes = shape
        .fields
        .iter()
        .filter(|(name, field)| *name != "status" && has_it(&field.shape));
    let problem = Diagnostic::error(Code::UNSORTED, "unknown field");
    match (homes.next(), homes.next()) {
        (Some((home, _)), None) => problem.with_help(format!("does it belong under `{home}`?")),
        _ => problem,
    }
    .suggesting(key, shape.fields.keys().map(String::as_str))
}

fn expected(wanted: &str, value: &Value) -> Diagnostic {
    Diagnostic::error(
        Code::UNSORTED,
        format!("expected {wanted}, found {}", type_name(value)),
    )
}

fn scalar_problem(value: &Value, scalar: Scalar) -> Option<Diagnostic> {
    let unless =
        |holds: bool, rule: &str| (!holds).then(|| Diagnostic::error(Code::UNSORTED, rule));
    match (scalar, value) {
        (Scalar::String | Scalar::IntOrString, Value::String(_))
        | (Scalar::Boolean, Value::Bool(_))
        | (Scalar::Number, Value::Number(_)) => None,
        (Scalar::Int32 | Scalar::IntOrString, Value::Number(_)) => unless(
            is_integer(value, 32),
            "must be a whole number that fits in 32 bits",
        ),
        (Scalar::Int64, Value::Number(_)) => unless(
            is_integer(value, 64),
            "must be a whole number that fits in 64 bits",
        ),
        (Scalar::Quantity, _) => Quantity::from_value(value)
            .err()
            .map(|cause| Diagnostic::error(Code::UNSORTED, cause)),
        (Scalar::Bytes, Value::String(text)) => unless(formats::is_base64(text), "must be base64"),
        // Go also reads bytes from a list of numbers.
        (Scalar::Bytes, Value::Array(bytes))
            if bytes
                .iter()
                .all(|it| it.as_u64().is_some_and(|it| it < 256)) =>
        {
            None
        }
        (Scalar::Time, Value::String(text)) => unless(
            formats::is_time(text),
            "must be a time such as 2025-01-31T12:00:00Z",
        ),
        (Scalar::MicroTime, Value::String(text)) => {
            let decimals = text.bytes().skip(20).take_while(u8::is_ascii_digit).count();
            unless(
                formats::is_time(text) && decimals == 6,
                "must be a time such as 2025-01-31T12:00:00.000000Z",
            )
        }
        (Scalar::String | Scalar::Bytes, Value::Bool(_) | Value::Number(_)) => {
            Some(expected("a string", value).with_help("put it in quotes"))
        }
        (Scalar::String | Scalar::Bytes | Scalar::Time | Scalar::MicroTime, _) => {
            Some(expected("a string", value))
        }
        (Scalar::Int32 | Scalar::Int64, _) => Some(expected("an integer", value)),
        (Scalar::IntOrString, _) => Some(expected("an integer or a string", value)),
        (Scalar::Number, _) => Some(expected("a number", value)),
        (Scalar::Boolean, _) => Some(expected("a boolean", value)),
    }
}

/// kubectl sends `2.0` as `2`, so that counts.
fn is_integer(value: &Value, bits: i32) -> bool {
    let limit = 2_f64.powi(bits - 1);
    bits == 64 && value.is_i64()
        || value
            .as_f64()
            .is_some_and(|it| it.fract() == 0.0 && (-limit..limit).contains(&it))
}
