//! Arithmetic, comparisons, `!`, `in` and `size`.

use std::cmp::Ordering;

use super::arguments::Arguments;
use super::overload::{Feature, Implementation, Table};
use super::price::Price;
use crate::cel::declared::ListIdentity;
use crate::cel::equality::{equal, has_entry, order, position};
use crate::cel::stop::Stop;
use crate::cel::value::{Outcome, Value, timestamp};

const NUMBERS: [&str; 3] = ["int", "uint", "double"];

const COMPARISONS: [(&str, Implementation); 4] = [
    ("<", |call| compare(call, Ordering::is_lt)),
    ("<=", |call| compare(call, Ordering::is_le)),
    (">", |call| compare(call, Ordering::is_gt)),
    (">=", |call| compare(call, Ordering::is_ge)),
];

pub fn declare(table: &mut Table) {
    table.add("!(bool) -> bool", |call| {
        Ok(matches!(call.value(0), Value::Bool(false)).into())
    });
    table.add_priced("==(A, A) -> bool", Price::Equality, |call| {
        Ok(are_equal(call)?.into())
    });
    table.add_priced("!=(A, A) -> bool", Price::Equality, |call| {
        Ok((!are_equal(call)?).into())
    });
    table.add_priced("in(A, list<A>) -> bool", Price::InList, |call| {
        Ok(position(call.list(1)?, call.value(0), call.budget)?
            .is_some()
            .into())
    });
    table.add("in(A, map<A,B>) -> bool", |call| {
        Ok(has_entry(call.map(1)?, call.value(0), call.budget)?.into())
    });
    for sized in ["string", "bytes", "list<A>", "map<A,B>"] {
        table.add(&format!("size({sized}) -> int"), size);
        table.add(&format!("{sized}.size() -> int"), size);
    }
    declare_arithmetic(table);
    declare_comparisons(table);
}

fn declare_arithmetic(table: &mut Table) {
    table.add("-(int) -> int", negate);
    table.add("-(double) -> double", negate);
    for number in NUMBERS {
        let operands = format!("({number}, {number}) -> {number}");
        table.add(&format!("+{operands}"), add);
        table.add(&format!("-{operands}"), subtract);
        table.add(&format!("*{operands}"), |call| {
            calculate(call, i128::checked_mul, |left, right| left * right)
        });
        table.add(&format!("/{operands}"), |call| {
            calculate(call, i128::checked_div, |left, right| left / right)
        });
    }
    table.add("%(int, int) -> int", remainder);
    table.add("%(uint, uint) -> uint", remainder);
    table.add("+(duration, duration) -> duration", add);
    table.add("+(duration, timestamp) -> timestamp", add);
    table.add("+(timestamp, duration) -> timestamp", add);
    table.add("-(duration, duration) -> duration", subtract);
    table.add("-(timestamp, duration) -> timestamp", subtract);
    table.add("-(timestamp, timestamp) -> duration", subtract);
    table.add_priced(
        "+(string, string) -> string",
        Price::Concatenate,
        concatenate,
    );
    table.add_priced("+(bytes, bytes) -> bytes", Price::Concatenate, concatenate);
    table.add_priced("+(list<A>, list<A>) -> list<A>", Price::Append, append);
}

fn declare_comparisons(table: &mut Table) {
    for (sign, run) in COMPARISONS {
        for scalar in ["bool", "int", "uint", "double", "duration", "timestamp"] {
            table.add(&format!("{sign}({scalar}, {scalar}) -> bool"), run);
        }
        table.add_priced(
            &format!("{sign}(string, string) -> bool"),
            Price::Ordering,
            run,
        );
        table.add_priced(
            &format!("{sign}(bytes, bytes) -> bool"),
            Price::Ordering,
            run,
        );
    }
    table.begin(Feature::new("comparisons between two types of number", 28));
    for (sign, run) in COMPARISONS {
        for left in NUMBERS {
            for right in NUMBERS.into_iter().filter(|right| *right != left) {
                table.add(&format!("{sign}({left}, {right}) -> bool"), run);
            }
        }
    }
}

fn are_equal(call: &Arguments<'_, '_>) -> Result<bool, Stop> {
    equal(call.value(0), call.value(1), call.budget)
}

fn size<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    Ok(Value::count(call.value(0).size()))
}

fn compare<'a>(call: &Arguments<'_, 'a>, holds: fn(Ordering) -> bool) -> Outcome<'a> {
    match order(call.value(0), call.value(1)) {
        Some(ordering) => Ok(holds(ordering).into()),
        None => Err(Stop::error("NaN cannot be ordered")),
    }
}

fn overflow() -> Stop {
    Stop::error("integer overflow")
}

fn negate<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    match call.value(0) {
        Value::Double(number) => Ok(Value::Double(-number)),
        _ => call
            .int(0)?
            .checked_neg()
            .map(Value::Int)
            .ok_or_else(overflow),
    }
}

pub fn add<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    calculate(call, i128::checked_add, |left, right| left + right)
}

fn subtract<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    calculate(call, i128::checked_sub, |left, right| left - right)
}

fn remainder<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    if matches!(call.values, [Value::Int(i64::MIN), Value::Int(-1)]) {
        return Err(overflow());
    }
    calculate(call, i128::checked_rem, |left, right| left % right)
}

/// Whole numbers are worked on in a wider type, and the result must fit its own.
fn calculate<'a>(
    call: &Arguments<'_, 'a>,
    on_whole: fn(i128, i128) -> Option<i128>,
    on_doubles: fn(f64, f64) -> f64,
) -> Outcome<'a> {
    let whole = |left: i128, right: i128| match on_whole(left, right) {
        None if right == 0 => Err(Stop::error("division by zero")),
        result => result.ok_or_else(overflow),
    };
    let narrowed = |wide: i128| i64::try_from(wide).map_err(|_| overflow());
    let instant =
        |wide: i128| timestamp::in_range(wide).ok_or_else(|| Stop::error("timestamp overflow"));
    Ok(match *call.values {
        [Value::Double(left), Value::Double(right)] => Value::Double(on_doubles(left, right)),
        [Value::Int(left), Value::Int(right)] => {
            Value::Int(narrowed(whole(left.into(), right.into())?)?)
        }
        [Value::Uint(left), Value::Uint(right)] => Value::Uint(
            whole(left.into(), right.into())?
                .try_into()
                .map_err(|_| overflow())?,
        ),
        [Value::Duration(left), Value::Duration(right)] => {
            Value::Duration(narrowed(whole(left.into(), right.into())?)?)
        }
        [Value::Timestamp(left), Value::Timestamp(right)] => {
            Value::Duration(narrowed(whole(left, right)?)?)
        }
        [Value::Timestamp(time), Value::Duration(length)]
        | [Value::Duration(length), Value::Timestamp(time)] => {
            Value::Timestamp(instant(whole(time, length.into())?)?)
        }
        _ => return Err(Stop::no_overload()),
    })
}

fn concatenate<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    match call.values {
        [Value::Bytes(left), Value::Bytes(right)] => {
            Ok(Value::Bytes([&left[..], &right[..]].concat().into()))
        }
        _ => Ok(Value::text(&[call.text(0)?, call.text(1)?].concat())),
    }
}

/// To a set this is a union, and in a list with keys an item takes the place of the one with its key.
fn append<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let identity = call.list(0)?.identity();
    let mut items = call.items(0)?;
    for added in call.items(1)? {
        match place_of(&added, &items, identity, call)? {
            Some(place) => items[place] = added,
            None => items.push(added),
        }
    }
    Value::list_with(items, identity)
}

fn place_of(
    added: &Value<'_>,
    items: &[Value<'_>],
    identity: &ListIdentity,
    call: &Arguments<'_, '_>,
) -> Result<Option<usize>, Stop> {
    for (place, item) in items.iter().enumerate() {
        let is_same = match identity {
            ListIdentity::Position => return Ok(None),
            ListIdentity::Value => equal(item, added, call.budget)?,
            ListIdentity::Keys(keys) => {
                call.budget.work(keys.len())?;
                keys.iter()
                    .all(|key| item.raw_field(key) == added.raw_field(key))
            }
        };
        if is_same {
            return Ok(Some(place));
        }
    }
    Ok(None)
}
