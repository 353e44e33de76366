//! Reading a field, an entry or an item.

use crate::cel::budget::Budget;
use crate::cel::equality::{entry, has_entry};
use crate::cel::stop::Stop;
use crate::cel::tree::Access;
use crate::cel::value::{List, Outcome, Value};

/// What is read from an optional is an optional, and is absent if that one is.
pub fn read<'a>(
    holder: &Value<'a>,
    key: &Value<'_>,
    access: Access,
    budget: &Budget,
) -> Outcome<'a> {
    match (holder, access) {
        (Value::Optional(None), Access::Test) => Ok(false.into()),
        (Value::Optional(None), _) => Ok(Value::NONE),
        (Value::Optional(Some(inner)), Access::Plain) => {
            read(&inner.content, key, Access::Optional, budget)
        }
        (Value::Optional(Some(inner)), _) => read(&inner.content, key, access, budget),
        (Value::Map(map), Access::Test) => Ok(has_entry(map, key, budget)?.into()),
        (_, Access::Test) => Ok(find(holder, key, budget)?.is_some().into()),
        (_, Access::Optional) => Value::optional(find(holder, key, budget)?),
        (_, Access::Plain) => find(holder, key, budget)?.ok_or_else(|| absent(holder, key)),
    }
}

/// A value that is neither a map nor a list has nothing.
fn find<'a>(
    holder: &Value<'a>,
    key: &Value<'_>,
    budget: &Budget,
) -> Result<Option<Value<'a>>, Stop> {
    match holder {
        Value::Map(map) => entry(map, key, budget),
        Value::List(list) => item(list, key),
        _ => Ok(None),
    }
}

fn item<'a>(list: &List<'a>, key: &Value<'_>) -> Result<Option<Value<'a>>, Stop> {
    let index = match key {
        Value::Int(index) => usize::try_from(*index).ok(),
        Value::Uint(index) => usize::try_from(*index).ok(),
        Value::Double(index) if index.fract() == 0.0 => usize::try_from(*index as i64).ok(),
        _ => {
            return Err(Stop::error(format!(
                "a list cannot be indexed by a value of type {}",
                key.type_name()
            )));
        }
    };
    index
        .filter(|index| *index < list.len())
        .map(|index| list.item(index))
        .transpose()
}

fn absent(holder: &Value<'_>, key: &Value<'_>) -> Stop {
    match (holder, key) {
        (Value::List(_), _) => Stop::error("index out of range"),
        (_, Value::Text(name)) => Stop::error(format!("no such key: {}", &**name)),
        _ => Stop::error("no such key"),
    }
}
