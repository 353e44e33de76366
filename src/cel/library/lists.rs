//! Functions of lists: Kubernetes' own, and cel-go's extensions for sets and for lists.

use std::cmp::Ordering;

use super::arguments::Arguments;
use super::operators;
use super::overload::{Feature, Table};
use super::price::Price;
use crate::cel::equality::{equal, order, position, sort_by_key};
use crate::cel::stop::Stop;
use crate::cel::value::{List, Outcome, Value};

const ORDERED: [&str; 8] = [
    "int",
    "uint",
    "double",
    "bool",
    "duration",
    "timestamp",
    "string",
    "bytes",
];

pub fn declare(table: &mut Table) {
    for item in ORDERED {
        table.add_priced(
            &format!("list<{item}>.isSorted() -> bool"),
            Price::Traverse,
            is_sorted,
        );
        table.add_priced(
            &format!("list<{item}>.min() -> {item}"),
            Price::Traverse,
            |call| extreme(call, Ordering::Less),
        );
        table.add_priced(
            &format!("list<{item}>.max() -> {item}"),
            Price::Traverse,
            |call| extreme(call, Ordering::Greater),
        );
    }
    table.add_priced("list<int>.sum() -> int", Price::Traverse, |call| {
        sum(call, Value::Int(0))
    });
    table.add_priced("list<uint>.sum() -> uint", Price::Traverse, |call| {
        sum(call, Value::Uint(0))
    });
    table.add_priced("list<double>.sum() -> double", Price::Traverse, |call| {
        sum(call, Value::Double(0.0))
    });
    table.add_priced(
        "list<duration>.sum() -> duration",
        Price::Traverse,
        |call| sum(call, Value::Duration(0)),
    );
    table.add_priced("list<A>.indexOf(A) -> int", Price::Traverse, |call| {
        Ok(position(call.list(0)?, call.value(1), call.budget)?
            .map_or(Value::Int(-1), Value::count))
    });
    table.add_priced(
        "list<A>.lastIndexOf(A) -> int",
        Price::Traverse,
        last_index_of,
    );

    table.begin(Feature::new("the functions of sets", 29));
    table.add_priced(
        "sets::contains(list<A>, list<A>) -> bool",
        Price::Pairs(1),
        |call| Ok(holds_all(call, 0, 1)?.into()),
    );
    table.add_priced(
        "sets::equivalent(list<A>, list<A>) -> bool",
        Price::Pairs(2),
        |call| Ok((holds_all(call, 0, 1)? && holds_all(call, 1, 0)?).into()),
    );
    table.add_priced(
        "sets::intersects(list<A>, list<A>) -> bool",
        Price::Pairs(1),
        |call| Ok((count_held(call, 0, 1)? > 0).into()),
    );

    table.begin(Feature::LIST_EXTENSIONS);
    for item in ORDERED {
        table.add_priced(
            &format!("list<{item}>.sort() -> list<{item}>"),
            Price::Sort,
            |call| {
                sort_by_key(
                    call.items(0)?
                        .into_iter()
                        .map(|item| (item.clone(), item))
                        .collect(),
                )
            },
        );
    }
    table.add_priced("list<A>.distinct() -> list<A>", Price::Sort, distinct);
    table.add_priced("list<A>.reverse() -> list<A>", Price::Copy, |call| {
        Value::list(call.items(0)?.into_iter().rev().collect())
    });
    table.add_priced("list<A>.slice(int, int) -> list<A>", Price::Copy, slice);
    table.add_priced("list<list<A>>.flatten() -> list<A>", Price::Copy, flatten);
    table.add_priced("list<dyn>.flatten(int) -> list<dyn>", Price::Copy, flatten);
    table.add_priced("lists::range(int) -> list<int>", Price::Copy, |call| {
        let count = call.int(0)?;
        call.budget.work_on_copies(count.try_into().unwrap_or(0))?;
        Value::list((0..count).map(Value::Int).collect())
    });
}

fn ordering(left: &Value<'_>, right: &Value<'_>) -> Result<Ordering, Stop> {
    order(left, right).ok_or_else(Stop::no_overload)
}

fn is_sorted<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    for pair in call.items(0)?.windows(2) {
        if ordering(&pair[0], &pair[1])?.is_gt() {
            return Ok(false.into());
        }
    }
    Ok(true.into())
}

/// The item that stands in this order to all the others.
fn extreme<'a>(call: &Arguments<'_, 'a>, wanted: Ordering) -> Outcome<'a> {
    let mut items = call.items(0)?.into_iter();
    let mut best = items
        .next()
        .ok_or_else(|| Stop::error("an empty list has no least or greatest item"))?;
    for item in items {
        if ordering(&item, &best)? == wanted {
            best = item;
        }
    }
    Ok(best)
}

fn sum<'a>(call: &Arguments<'_, 'a>, zero: Value<'a>) -> Outcome<'a> {
    let mut total = zero;
    for item in call.items(0)? {
        total = operators::add(&Arguments {
            values: &[total, item],
            budget: call.budget,
            pattern: None,
        })?;
    }
    Ok(total)
}

fn last_index_of<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    for (index, item) in call.list(0)?.items().enumerate().rev() {
        if equal(&item?, call.value(1), call.budget)? {
            return Ok(Value::count(index));
        }
    }
    Ok(Value::Int(-1))
}

/// How many items of the list at one place the list at another place holds.
fn count_held(call: &Arguments<'_, '_>, holder: usize, sought: usize) -> Result<usize, Stop> {
    let mut count = 0;
    for item in call.list(sought)?.items() {
        if position(call.list(holder)?, &item?, call.budget)?.is_some() {
            count += 1;
        }
    }
    Ok(count)
}

fn holds_all(call: &Arguments<'_, '_>, holder: usize, sought: usize) -> Result<bool, Stop> {
    Ok(count_held(call, holder, sought)? == call.list(sought)?.len())
}

fn distinct<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let mut firsts = Vec::new();
    for (index, item) in call.items(0)?.into_iter().enumerate() {
        if position(call.list(0)?, &item, call.budget)?.is_none_or(|first| first == index) {
            firsts.push(item);
        }
    }
    Value::list(firsts)
}

fn slice<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let items = call.items(0)?;
    let bounds = usize::try_from(call.int(1)?)
        .ok()
        .zip(usize::try_from(call.int(2)?).ok());
    let part = bounds.and_then(|(start, end)| items.get(start..end));
    Value::list(
        part.ok_or_else(|| Stop::error("the slice is out of range"))?
            .to_vec(),
    )
}

fn flatten<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let levels = u64::try_from(call.optional_int(1)?.unwrap_or(1));
    let levels = levels.map_err(|_| Stop::error("the number of levels must not be negative"))?;
    let mut flat = Vec::new();
    flatten_into(&mut flat, call.list(0)?, levels, call)?;
    Value::list(flat)
}

fn flatten_into<'a>(
    flat: &mut Vec<Value<'a>>,
    list: &List<'a>,
    levels: u64,
    call: &Arguments<'_, 'a>,
) -> Result<(), Stop> {
    call.budget.work_on_copies(list.len())?;
    for item in list.items() {
        match item? {
            Value::List(inner) if levels > 0 => flatten_into(flat, &inner, levels - 1, call)?,
            other => flat.push(other),
        }
    }
    Ok(())
}
