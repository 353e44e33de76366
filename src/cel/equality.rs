//! Comparing values, and finding one in a map or a list.

use std::cmp::Ordering;

use super::budget::Budget;
use super::declared::{self, Declared, Layout, ListIdentity};
use super::stop::Stop;
use super::value::{List, Map, Outcome, Value};
use crate::object::{Map as JsonMap, lookup};

/// What `==` gives. Values of two types differ, except for numbers.
pub fn equal(left: &Value<'_>, right: &Value<'_>, budget: &Budget) -> Result<bool, Stop> {
    budget.work(1)?;
    Ok(match (left, right) {
        (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
        (Value::Text(left), Value::Text(right)) => {
            budget.work_on_bytes(left.len().min(right.len()))?;
            **left == **right
        }
        (Value::List(left), Value::List(right)) => equal_lists(left, right, budget)?,
        (Value::Map(left), Value::Map(right)) => equal_maps(left, right, budget)?,
        (Value::Optional(Some(left)), Value::Optional(Some(right))) => {
            equal(&left.content, &right.content, budget)?
        }
        (Value::Type(left), Value::Type(right)) | (Value::Format(left), Value::Format(right)) => {
            left == right
        }
        (Value::Quantity(left), Value::Quantity(right)) => left.nanos == right.nanos,
        (Value::Url(left), Value::Url(right)) => left == right,
        (Value::Ip(left), Value::Ip(right)) => left == right,
        (Value::Cidr(left), Value::Cidr(right)) => left == right,
        (Value::Semver(left), Value::Semver(right)) => left.cmp_precedence(right).is_eq(),
        _ => order(left, right) == Some(Ordering::Equal),
    })
}

/// `None` for values that `<` does not compare.
pub fn order(left: &Value<'_>, right: &Value<'_>) -> Option<Ordering> {
    match (left, right) {
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        (Value::Text(left), Value::Text(right)) => Some((**left).cmp(right)),
        (Value::Bytes(left), Value::Bytes(right)) => Some(left.cmp(right)),
        (Value::Duration(left), Value::Duration(right)) => Some(left.cmp(right)),
        (Value::Timestamp(left), Value::Timestamp(right)) => Some(left.cmp(right)),
        (Value::Double(left), Value::Double(right)) => left.partial_cmp(right),
        (Value::Double(left), right) => left.partial_cmp(&(whole(right)? as f64)),
        (left, Value::Double(right)) => (whole(left)? as f64).partial_cmp(right),
        _ => Some(whole(left)?.cmp(&whole(right)?)),
    }
}

/// The list of the second of each pair, in the order of the first.
pub fn sort_by_key<'a>(mut pairs: Vec<(Value<'a>, Value<'a>)>) -> Outcome<'a> {
    let are_ordered = |pair: &[(Value<'_>, Value<'_>)]| {
        let (left, right) = (&pair[0].0, &pair[1].0);
        left.type_name() == right.type_name() && order(left, right).is_some()
    };
    if !pairs.windows(2).all(are_ordered) {
        return Err(Stop::error("only values of one ordered type can be sorted"));
    }
    pairs.sort_by(|(left, _), (right, _)| order(left, right).unwrap_or(Ordering::Equal));
    Value::list(pairs.into_iter().map(|(_, item)| item).collect())
}

fn whole(value: &Value<'_>) -> Option<i128> {
    match value {
        Value::Int(number) => Some((*number).into()),
        Value::Uint(number) => Some((*number).into()),
        _ => None,
    }
}

/// Only the list on the left says whether order counts.
fn equal_lists(left: &List<'_>, right: &List<'_>, budget: &Budget) -> Result<bool, Stop> {
    if left.len() != right.len() {
        return Ok(false);
    }
    let is_ordered = matches!(left.identity(), ListIdentity::Position);
    for (own, other) in left.items().zip(right.items()) {
        let other = other?;
        let is_in_place = equal(&own?, &other, budget)?;
        if !is_in_place && (is_ordered || position(left, &other, budget)?.is_none()) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal_maps(left: &Map<'_>, right: &Map<'_>, budget: &Budget) -> Result<bool, Stop> {
    if left.len() != right.len() {
        return Ok(false);
    }
    // An entry that cannot be known matters only if all the others agree.
    let mut verdict = Ok(true);
    for (key, own) in left.entries() {
        match equal_entries(&key, own, right, budget) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(stop) if stop.is_final() => return Err(stop),
            Err(stop) => verdict = Err(stop),
        }
    }
    verdict
}

fn equal_entries(
    key: &Value<'_>,
    own: Result<Value<'_>, Stop>,
    others: &Map<'_>,
    budget: &Budget,
) -> Result<bool, Stop> {
    // Fields that CEL cannot name are compared too.
    let other = match (others, key) {
        (Map::Data(entries, declared), Value::Text(key)) => {
            let child = declared.and_then(|declared| declared.child(key));
            let json = lookup(entries, key);
            json.map(|json| Value::of_json(json, child)).transpose()?
        }
        _ => entry(others, key, budget)?,
    };
    match other {
        Some(other) => equal(&own?, &other, budget),
        None => Ok(false),
    }
}

/// Where a list first holds a value.
pub fn position(
    list: &List<'_>,
    wanted: &Value<'_>,
    budget: &Budget,
) -> Result<Option<usize>, Stop> {
    for (index, item) in list.items().enumerate() {
        if equal(&item?, wanted, budget)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// Where the entries of a map that is being built hold a key.
pub fn key_position(
    entries: &[(Value<'_>, Value<'_>)],
    wanted: &Value<'_>,
    budget: &Budget,
) -> Result<Option<usize>, Stop> {
    for (index, (key, _)) in entries.iter().enumerate() {
        if equal(key, wanted, budget)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// What a map has under a key, as an expression writes that key.
pub fn entry<'a>(
    map: &Map<'a>,
    key: &Value<'_>,
    budget: &Budget,
) -> Result<Option<Value<'a>>, Stop> {
    match (map, key) {
        (Map::Data(entries, declared), Value::Text(key)) => data_entry(entries, *declared, key),
        (Map::Data(..), _) => Ok(None),
        (Map::Built(entries), _) => {
            let found = key_position(&entries.content, key, budget)?;
            Ok(found.map(|index| entries.content[index].1.clone()))
        }
    }
}

/// Whether a map has a key. That is known even if the value is not.
pub fn has_entry(map: &Map<'_>, key: &Value<'_>, budget: &Budget) -> Result<bool, Stop> {
    match entry(map, key, budget) {
        Err(Stop::Unknown(_)) => Ok(true),
        found => Ok(found?.is_some()),
    }
}

fn data_entry<'a>(
    entries: &'a JsonMap,
    declared: Option<&'a Declared>,
    key: &str,
) -> Result<Option<Value<'a>>, Stop> {
    let found = match declared {
        Some(Declared {
            layout: Layout::Object(fields),
            ..
        }) => declared::unescaped(key).and_then(|name| {
            // In an object, a null counts as absent.
            let json = lookup(entries, &name).filter(|json| !json.is_null())?;
            Some(Value::of_json(json, Some(fields.get(name.as_ref())?)))
        }),
        _ => lookup(entries, key)
            .map(|json| Value::of_json(json, declared.and_then(Declared::element))),
    };
    found.transpose()
}
