//! The functions that are named after a type.

use super::arguments::Arguments;
use super::overload::Table;
use super::price::Price;
use crate::cel::stop::Stop;
use crate::cel::value::timestamp::{self, SECOND};
use crate::cel::value::{Outcome, Value};
use crate::kube::duration;

pub fn declare(table: &mut Table) {
    table.add_priced("dyn(A) -> dyn", Price::Identity, unchanged);
    table.add("type(A) -> type", |call| {
        Ok(Value::Type(call.value(0).type_name()))
    });
    for name in [
        "bool",
        "bytes",
        "double",
        "duration",
        "int",
        "string",
        "timestamp",
        "uint",
    ] {
        table.add(&format!("{name}({name}) -> {name}"), unchanged);
    }
    table.add("bool(string) -> bool", to_bool);
    table.add_priced("bytes(string) -> bytes", Price::Rewrite(4), |call| {
        Ok(Value::Bytes(call.text(0)?.as_bytes().into()))
    });
    for from in ["int", "string", "uint"] {
        table.add(&format!("double({from}) -> double"), to_double);
    }
    for from in ["double", "duration", "string", "timestamp", "uint"] {
        table.add(&format!("int({from}) -> int"), to_int);
    }
    for from in ["double", "int", "string"] {
        table.add(&format!("uint({from}) -> uint"), to_uint);
    }
    for from in ["bool", "double", "duration", "int", "timestamp", "uint"] {
        table.add(&format!("string({from}) -> string"), to_string);
    }
    table.add_priced("string(bytes) -> string", Price::Rewrite(1), to_string);
    table.add("duration(string) -> duration", |call| {
        converted(
            duration::nanoseconds(call.text(0)?).map(Value::Duration),
            "duration",
        )
    });
    table.add("timestamp(string) -> timestamp", |call| {
        converted(
            timestamp::parse(call.text(0)?).map(Value::Timestamp),
            "timestamp",
        )
    });
    table.add("timestamp(int) -> timestamp", |call| {
        let instant = timestamp::in_range(i128::from(call.int(0)?) * SECOND);
        converted(instant.map(Value::Timestamp), "timestamp")
    });
}

fn unchanged<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    Ok(call.value(0).clone())
}

/// The error does not quote the value, which may be a secret.
pub fn converted<T>(value: Option<T>, type_name: &str) -> Result<T, Stop> {
    value.ok_or_else(|| {
        Stop::error(format!(
            "the value cannot be converted to the type {type_name}"
        ))
    })
}

fn to_bool<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let truth = match call.text(0)? {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    };
    converted(truth.map(Value::Bool), "bool")
}

fn to_double<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let double = match call.value(0) {
        Value::Int(number) => Some(*number as f64),
        Value::Uint(number) => Some(*number as f64),
        _ => call.text(0)?.parse().ok(),
    };
    converted(double.map(Value::Double), "double")
}

fn to_int<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let int = match call.value(0) {
        Value::Double(number) => (number.abs() < i64::MAX as f64).then_some(*number as i64),
        Value::Uint(number) => i64::try_from(*number).ok(),
        Value::Duration(nanoseconds) => Some(*nanoseconds),
        Value::Timestamp(instant) => i64::try_from(instant.div_euclid(SECOND)).ok(),
        _ => call.text(0)?.parse().ok(),
    };
    converted(int.map(Value::Int), "int")
}

fn to_uint<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let uint = match call.value(0) {
        Value::Double(number) => (0.0..u64::MAX as f64)
            .contains(number)
            .then_some(*number as u64),
        Value::Int(number) => u64::try_from(*number).ok(),
        _ => {
            let text = call.text(0)?;
            text.parse().ok().filter(|_| !text.starts_with('+'))
        }
    };
    converted(uint.map(Value::Uint), "uint")
}

fn to_string<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    converted(
        scalar_text(call.value(0)).map(|text| Value::text(&text)),
        "string",
    )
}

/// What `string()` makes of a value of one of the language's own scalar types.
pub fn scalar_text(value: &Value<'_>) -> Option<String> {
    Some(match value {
        Value::Bool(truth) => truth.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Uint(number) => number.to_string(),
        Value::Double(number) => shortest_text(*number),
        Value::Text(text) => text.to_string(),
        Value::Bytes(bytes) => std::str::from_utf8(bytes).ok()?.to_owned(),
        Value::Duration(nanoseconds) => format!("{}s", *nanoseconds as f64 / 1e9),
        Value::Timestamp(instant) => format!("{}Z", timestamp::civil(*instant)?),
        _ => return None,
    })
}

/// Go's `%g`.
fn shortest_text(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.into();
    }
    if number == 0.0 || number.is_nan() || (1e-4..1e6).contains(&number.abs()) {
        return number.to_string();
    }
    with_go_exponent(&format!("{number:e}"))
}

/// Go gives an exponent a sign and at least two digits.
pub fn with_go_exponent(scientific: &str) -> String {
    match scientific.split_once('e') {
        Some((mantissa, exponent)) => {
            format!("{mantissa}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
        }
        None => scientific.into(),
    }
}
