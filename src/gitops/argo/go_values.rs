//! JSON data as Go's templates see it, and back.

use std::sync::Arc;

use serde_json::Value;

/// Go reads each number of a generator's data as a float.
pub fn to_template_value(value: &Value) -> gotmpl::Value {
    converted(value, true)
}

/// A function's result keeps its integers.
pub fn result_value(value: &Value) -> gotmpl::Value {
    converted(value, false)
}

fn converted(value: &Value, has_only_floats: bool) -> gotmpl::Value {
    let inner = |child| converted(child, has_only_floats);
    match value {
        Value::Null => gotmpl::Value::Nil,
        Value::Bool(flag) => gotmpl::Value::Bool(*flag),
        Value::Number(number) => match number.as_i64().filter(|_| !has_only_floats) {
            Some(integer) => gotmpl::Value::Int(integer),
            None => gotmpl::Value::Float(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => gotmpl::Value::String(text.as_str().into()),
        Value::Array(items) => gotmpl::Value::List(items.iter().map(inner).collect()),
        Value::Object(map) => gotmpl::Value::Map(Arc::new(
            map.iter()
                .map(|(key, child)| (key.as_str().into(), inner(child)))
                .collect(),
        )),
    }
}

pub fn to_data(value: &gotmpl::Value) -> Value {
    match value {
        gotmpl::Value::Bool(flag) => (*flag).into(),
        gotmpl::Value::Int(number) => (*number).into(),
        gotmpl::Value::Uint(number) => (*number).into(),
        gotmpl::Value::Float(number) => (*number).into(),
        gotmpl::Value::String(text) => text.as_ref().into(),
        gotmpl::Value::List(items) => items.iter().map(to_data).collect(),
        gotmpl::Value::Map(map) => map
            .iter()
            .map(|(key, child)| (key.as_ref(), to_data(child)))
            .collect(),
        _ => Value::Null,
    }
}

/// A whole float is written with no fraction.
pub fn as_go_writes(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(as_go_writes).collect(),
        Value::Object(map) => map
            .iter()
            .map(|(key, child)| (key, as_go_writes(child)))
            .collect(),
        _ => match value
            .as_f64()
            .filter(|number| value.is_f64() && *number == (*number as i64) as f64)
        {
            Some(whole) => (whole as i64).into(),
            None => value.clone(),
        },
    }
}

pub fn is_empty(value: &Value) -> bool {
    !converted(value, false).is_truthy()
}

pub fn printed(value: &Value) -> String {
    converted(value, false).to_string()
}
