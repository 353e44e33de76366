//! What the server makes of an object when it decodes it, before any validation.

use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::{Engine, alphabet};
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::defaults;
use super::resource::Resource;
use super::shape::{Field, ObjectShape, SCHEMA_TYPE, Scalar, Shape};
use crate::kube::go_json;
use crate::kube::quantity::Quantity;
use crate::limits;
use crate::object::{Map, ValueExt, lookup};

/// Fields of a CRD's schema that hold either a schema or something else, so OpenAPI calls them free-form.
const NESTED_SCHEMAS: [&str; 3] = ["items", "additionalProperties", "additionalItems"];

/// Two quotes and a colon, in JSON.
const FIELD_PUNCTUATION: usize = 3;

/// Drops nulls and zero values, respells quantities and fills in defaults; prunes a custom resource.
///
/// Unknown fields of built-in types, and values of the wrong type, stay as they are.
pub fn stored_form(body: &mut Value, resource: Resource<'_>) -> Defaulting {
    let was_sent_with_status = body.get("status").is_some();
    let mut added_bytes = 0;
    store_custom(body, resource.shape, &mut added_bytes);
    // An empty status is Go's doing, and no write to the object sets one.
    if !was_sent_with_status && (resource.has_status || resource.is_builtin()) {
        body.take_at("status");
    }
    if added_bytes > limits::DEFAULTED_BYTES {
        Defaulting::CutShort
    } else {
        Defaulting::Complete
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defaulting {
    Complete,
    /// The defaults of a CRD have reached their limit. Ones that hold further defaults can double at each level.
    CutShort,
}

/// A value inside a custom resource, where only the schema's own pruning and defaults apply.
fn store_custom(value: &mut Value, shape: &Shape, added_bytes: &mut usize) {
    match (value, shape) {
        (Value::Array(items), Shape::List(list)) => {
            for item in items {
                store_custom(item, &list.items, added_bytes);
            }
        }
        (Value::Object(map), Shape::Object(object)) if object.is_builtin() => {
            store_go_struct(map, object);
        }
        (Value::Object(map), Shape::Object(object)) => {
            map.retain(|key, child| store_custom_entry(key, child, object, added_bytes));
            fill(map, object, |name, default, shape| {
                *added_bytes += name.len() + go_json::length(default) + FIELD_PUNCTUATION;
                if *added_bytes > limits::DEFAULTED_BYTES {
                    return None;
                }
                let mut value = default.clone();
                store_custom(&mut value, shape, added_bytes);
                Some(value)
            });
        }
        _ => {}
    }
}

/// Says whether the entry stays: one that is undeclared is pruned, and so is a null where none is allowed.
fn store_custom_entry(
    key: &str,
    value: &mut Value,
    holder: &ObjectShape,
    added_bytes: &mut usize,
) -> bool {
    let (shape, keeps_null) = match (holder.fields.get(key), &holder.others) {
        (Some(field), _) => (&field.shape, field.nullable),
        (None, Some(others)) => (others, matches!(others, Shape::Any)),
        (None, None) => return false,
    };
    store_custom(value, shape, added_bytes);
    keeps_null || !value.is_null()
}

/// A value that the server reads into a Go type.
fn store_typed(value: &mut Value, shape: &Shape) {
    match (value, shape) {
        (value @ Value::Null, _) => *value = zero_of(shape),
        (value, Shape::Scalar(scalar)) => respell(value, *scalar),
        (Value::Array(items), Shape::List(list)) => {
            for item in items {
                store_typed(item, &list.items);
            }
        }
        (Value::Object(map), Shape::Object(object)) => match &object.others {
            Some(values) => store_go_map(map, values),
            None => store_go_struct(map, object),
        },
        _ => {}
    }
}

fn store_go_map(map: &mut Map, values: &Shape) {
    for value in map.values_mut() {
        match values {
            Shape::Scalar(Scalar::Quantity) => store_resource_amount(value),
            _ => store_typed(value, values),
        }
    }
}

fn store_go_struct(map: &mut Map, object: &ObjectShape) {
    map.retain(|key, child| store_go_field(key, child, object));
    fill(map, object, |_, default, shape| {
        let mut value = default.clone();
        store_typed(&mut value, shape);
        Some(value)
    });
    for key in defaults::derive(object.type_name(), object.features(), map) {
        if let (Some(child), Some(shape)) = (map.get_mut(key), object.child(key)) {
            store_typed(child, shape);
        }
    }
}

/// Says whether the field stays.
fn store_go_field(key: &str, value: &mut Value, holder: &ObjectShape) -> bool {
    if value.is_null() {
        return false;
    }
    let is_schema = holder.type_name() == SCHEMA_TYPE;
    let Some(field) = holder.fields.get(key) else {
        return !is_schema;
    };
    match value {
        Value::Object(nested) if is_schema && NESTED_SCHEMAS.contains(&key) => {
            store_go_struct(nested, holder);
        }
        _ => store_typed(value, &field.shape),
    }
    !is_omitted_as_empty(value, field)
}

/// Go's `omitempty` leaves out an empty list or map and some zeros, but not an empty struct.
fn is_omitted_as_empty(value: &Value, field: &Field) -> bool {
    match (value, &field.shape) {
        (Value::Array(items), Shape::List(_)) => items.is_empty(),
        (Value::Object(entries), Shape::Object(inner)) => {
            entries.is_empty() && inner.others.is_some()
        }
        (Value::Array(_) | Value::Object(_), _) => false,
        (scalar, _) => field.drops_zero && scalar.is_zero(),
    }
}

/// Adds the fields that the server fills in, each as `stored` makes it of its name, its default and its shape.
fn fill(
    map: &mut Map,
    object: &ObjectShape,
    mut stored: impl FnMut(&str, &Value, &Shape) -> Option<Value>,
) {
    for (name, field) in object.filled_fields() {
        if let Some(fill) = &field.fill
            && lookup(map, name).is_none()
        {
            let Some(value) = stored(name, fill, &field.shape) else {
                return;
            };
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
            store_typed(&mut empty, shape);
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
    if !may_differ {
        return None;
    }
    let bytes = LENIENT.decode(text.replace(['\r', '\n'], "")).ok()?;
    Some(LENIENT.encode(bytes))
}

/// A resource list holds nothing finer than a thousandth.
fn store_resource_amount(value: &mut Value) {
    if value.is_null() {
        *value = "0".into();
    } else if let Ok(amount) = Quantity::from_value(value)
        && amount.nanos() % 1_000_000 != 0
    {
        *value = amount.rounded_up_to_milli().to_string().into();
    } else {
        respell(value, Scalar::Quantity);
    }
}
