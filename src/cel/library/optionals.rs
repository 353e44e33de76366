//! Values that may be absent.

use super::arguments::Arguments;
use super::overload::{Feature, Table};
use crate::cel::stop::Stop;
use crate::cel::value::{Outcome, Value};

pub fn declare(table: &mut Table) {
    table.begin(Feature::OPTIONALS);
    table.add("optional::of(A) -> optional<A>", |call| {
        Value::some(call.value(0).clone())
    });
    table.add("optional::ofNonZeroValue(A) -> optional<A>", |call| {
        Value::optional(Some(call.value(0)).filter(|value| !is_zero(value)).cloned())
    });
    table.add("optional::none() -> optional<A>", |_| Ok(Value::NONE));
    table.add("optional<A>.hasValue() -> bool", |call| {
        Ok(call.value(0).content()?.is_some().into())
    });
    table.add("optional<A>.value() -> A", |call| {
        call.value(0)
            .content()?
            .ok_or_else(|| Stop::error("the optional has no value"))
    });
    // The evaluator gets to the second argument of these two only if the first holds nothing.
    table.add("optional<A>.or(optional<A>) -> optional<A>", |call| {
        Ok(call.value(1).clone())
    });
    table.add("optional<A>.orValue(A) -> A", |call| {
        Ok(call.value(1).clone())
    });
    table.add("list<A>.first() -> optional<A>", |call| {
        Value::optional(call.list(0)?.items().next().transpose()?)
    });
    table.add("list<A>.last() -> optional<A>", |call| {
        Value::optional(call.list(0)?.items().next_back().transpose()?)
    });
    table.add("optional::unwrap(list<optional<A>>) -> list<A>", unwrap_all);
    table.add("list<optional<A>>.unwrapOpt() -> list<A>", unwrap_all);
}

fn is_zero(value: &Value<'_>) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Int(0) | Value::Uint(0) | Value::Duration(0) => {
            true
        }
        Value::Double(number) => *number == 0.0,
        Value::Text(_) | Value::Bytes(_) | Value::List(_) | Value::Map(_) => value.size() == 0,
        _ => false,
    }
}

fn unwrap_all<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let mut present = Vec::new();
    for item in call.items(0)? {
        present.extend(item.content()?);
    }
    Value::list(present)
}
