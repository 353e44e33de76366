//! Kubernetes' library of resource quantities.

use std::cmp::Ordering;

use super::arguments::Arguments;
use super::conversions::converted;
use super::overload::{Feature, Table};
use super::price::Price;
use crate::cel::stop::Stop;
use crate::cel::value::{Amount, Outcome, Value};
use crate::kube::quantity::Quantity;

const NANO: i128 = 1_000_000_000;

pub fn declare(table: &mut Table) {
    table.begin(Feature::new("quantities", 28));
    table.add_priced("isQuantity(string) -> bool", Price::Scan(1), |call| {
        Ok(parse(call.text(0)?).is_some().into())
    });
    table.add_priced("quantity(string) -> Quantity", Price::Scan(1), |call| {
        converted(parse(call.text(0)?).map(Value::Quantity), "Quantity")
    });
    table.add("sign(Quantity) -> int", |call| {
        Ok(Value::Int(amount(call, 0)?.nanos.signum() as i64))
    });
    table.add("Quantity.isGreaterThan(Quantity) -> bool", |call| {
        Ok(compare(call)?.is_gt().into())
    });
    table.add("Quantity.isLessThan(Quantity) -> bool", |call| {
        Ok(compare(call)?.is_lt().into())
    });
    table.add("Quantity.compareTo(Quantity) -> int", |call| {
        Ok(Value::Int(compare(call)? as i64))
    });
    table.add("Quantity.isInteger() -> bool", |call| {
        Ok(as_integer(amount(call, 0)?).is_some().into())
    });
    table.add("Quantity.asInteger() -> int", |call| {
        converted(as_integer(amount(call, 0)?).map(Value::Int), "int")
    });
    table.add("Quantity.asApproximateFloat() -> double", |call| {
        Ok(Value::Double(amount(call, 0)?.nanos as f64 / NANO as f64))
    });
    for other in ["Quantity", "int"] {
        table.add(&format!("Quantity.add({other}) -> Quantity"), |call| {
            combine(call, i128::saturating_add)
        });
        table.add(&format!("Quantity.sub({other}) -> Quantity"), |call| {
            combine(call, i128::saturating_sub)
        });
    }
}

fn parse(text: &str) -> Option<Amount> {
    let quantity: Quantity = text.parse().ok()?;
    Some(Amount {
        nanos: quantity.nanos(),
        is_held_whole: quantity.is_held_whole(),
    })
}

fn amount(call: &Arguments<'_, '_>, place: usize) -> Result<Amount, Stop> {
    match call.value(place) {
        Value::Quantity(amount) => Ok(*amount),
        _ => Ok(Amount {
            nanos: i128::from(call.int(place)?) * NANO,
            is_held_whole: true,
        }),
    }
}

fn compare(call: &Arguments<'_, '_>) -> Result<Ordering, Stop> {
    Ok(amount(call, 0)?.nanos.cmp(&amount(call, 1)?.nanos))
}

fn as_integer(amount: Amount) -> Option<i64> {
    i64::try_from(amount.nanos / NANO)
        .ok()
        .filter(|_| amount.is_held_whole)
}

fn combine<'a>(call: &Arguments<'_, 'a>, operation: fn(i128, i128) -> i128) -> Outcome<'a> {
    let left = amount(call, 0)?;
    let right = amount(call, 1)?;
    Ok(Value::Quantity(Amount {
        nanos: operation(left.nanos, right.nanos),
        is_held_whole: left.is_held_whole && right.is_held_whole,
    }))
}
