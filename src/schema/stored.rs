//! What the server makes of an object when it decodes it, before any validation.

use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::{Engine, alphabet};
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{ObjectShape, Resource, Scalar, Shape, defaults};
use crate::kube::quantity::Quantity;
use crate::object::{Map, ValueExt, lookup};

const SCHEMA_TYPE: &str = "apiextensions.v1.JSONSchemaProps";
/// Fields of a CRD's schema that hold either a schema or something else, so OpenAPI calls them free-form.
const NESTED_SCHEMAS: [&str; 3] = ["items", "additionalProperties", "additionalItems"];

/// Drops nulls and zero values, respells quantities and fills in defaults; prunes a custom resource.
///
/// Unknown fields of built-in types, and values of the wrong type, stay as they are.
pub fn stored_form(body: &mut Value, resource: Resource<'_>) {
    let has_status = body.get("status").is_some();
    custom(body, resource.shape);
    // An empty status is Go's doing, and no write to the object sets one.
    if !has_status && (resource.has_status || resource.is_builtin()) {
        body.take_at("status");
    }
}

/// A value inside a custom resource, where only the schema's own pruning and defaults apply.
fn custom(value: &mut Value, shape: &Shape) {
    match (value, shape) {
        (Value::Array(items), Shape::List(list)) => {
            items.iter_mut().for_each(|item| custom(item, &list.items))
        }
        (Value::Object(map), Shape::Object(object)) if !object.name.is_empty() => {
            go_struct(map, object)
        }
        (Value::Object(map), Shape::Object(object)) => {
            map.retain(|key, child| {
                let field = object.fields.get(key);
                let Some(shape) = field.map(|field| &field.shape).or(object.others.as_ref()) else {
                    return false;
                };
                custom(child, shape);
                !child.is_null()
                    || field.map_or(matches!(shape, Shape::Any), |field| field.nullable)
            });
            fill(map, object, custom);
        }
        _ => {}
    }
}

/// A value that the server reads into a Go type.
fn typed(value: &mut Value, shape: &Shape) {
    match (value, shape) {
        (value @ Value::Null, _) => *value = zero_of(shape),
        (value, Shape::Scalar(scalar)) => respell(value, *scalar),
        (Value::Array(items), Shape::List(list)) => {
            items.iter_mut().for_each(|item| typed(item, &list.items))
        }
        (Value::Object(map), Shape::Object(object)) => match &object.others {
            Some(Shape::Scalar(Scalar::Quantity)) => map.values_mut().for_each(round_to_milli),
            Some(values) => map.values_mut().for_each(|child| typed(child, values)),
            None => go_struct(map, object),
        },
        _ => {}
    }
}

fn go_struct(map: &mut Map, object: &ObjectShape) {
    let is_schema = object.name == SCHEMA_TYPE;
    map.retain(|key, child| {
        let Some(field) = object.fields.get(key) else {
            return !is_schema && !child.is_null();
        };
        match child {
            Value::Null => return false,
            Value::Object(nested) if is_schema && NESTED_SCHEMAS.contains(&key.as_str()) => {
                go_struct(nested, object)
            }
            _ => typed(child, &field.shape),
        }
        match (&*child, &field.shape) {
            (Value::Array(items), Shape::List(_)) => !items.is_empty(),
            (Value::Object(entries), Shape::Object(inner)) => {
                !entries.is_empty() || inner.others.is_none()
            }
            (Value::Array(_) | Value::Object(_), _) => true,
            (scalar, _) => !(field.drops_zero && scalar.is_zero()),
        }
    });
    fill(map, object, typed);
    for key in defaults::derive(object.name, map) {
        if let (Some(child), Some(shape)) = (map.get_mut(key), object.child(key)) {
            typed(child, shape);
        }
    }
}

fn fill(map: &mut Map, object: &ObjectShape, finish: fn(&mut Value, &Shape)) {
    for (name, value, shape) in object.fills() {
        if lookup(map, name).is_none() {
            let mut value = value.clone();
            finish(&mut value, shape);
            map.insert(name.clone(), value);
        }
    }
}

/// What Go makes of a null in a list or a map.
fn zero_of(shape: &Shape) -> Value {
    match shape {
        Shape::Scalar(Scalar::String | Scalar::Bytes) => "".into(),
        Shape::Scalar(Scalar::Int32 | Scalar::Int64 | Scalar::Number | Scalar::IntOrString) => {
            0.into()
        }
        Shape::Scalar(Scalar::Boolean) => false.into(),
        Shape::Object(_) => {
            let mut empty = Value::Object(Map::new());
            typed(&mut empty, shape);
            empty
        }
        _ => Value::Null,
    }
}

fn respell(value: &mut Value, scalar: Scalar) {
    let time = || value.as_str()?.parse::<Timestamp>().ok();
    let stored = match scalar {
        Scalar::Quantity => Quantity::stored(value),
        Scalar::Bytes => value.as_str().and_then(respelt_base64),
        Scalar::Time => time().map(|time| format!("{time:.0}")),
        Scalar::MicroTime => time().map(|time| format!("{time:.6}")),
        _ => None,
    };
    if let Some(stored) = stored {
        *value = stored.into();
    }
}

/// Go skips line breaks, and drops stray bits before the padding.
fn respelt_base64(text: &str) -> Option<String> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &alphabet::STANDARD,
        PAD.with_decode_allow_trailing_bits(true),
    );
    let may_differ =
        text.ends_with('=') || memchr::memchr2(b'\r', b'\n', text.as_bytes()).is_some();
    may_differ
        .then(|| LENIENT.decode(text.replace(['\r', '\n'], "")).ok())?
        .map(|bytes| LENIENT.encode(bytes))
}

fn round_to_milli(value: &mut Value) {
    match Quantity::from_value(value) {
        _ if value.is_null() => *value = "0".into(),
        Ok(amount) if amount.nanos() % 1_000_000 != 0 => {
            *value = amount.rounded_up_to_milli().to_string().into()
        }
        _ => respell(value, Scalar::Quantity),
    }
}
