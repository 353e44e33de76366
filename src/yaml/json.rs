//! Reads one JSON value as Kubernetes does: whole floats are integers, and the last repeated key wins.

use std::cell::RefCell;

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{Fault, scalar};
use crate::limits;

/// The value at the start of `text`, and a warning for each repeated key.
pub fn load(text: &str) -> Result<(Value, Vec<Fault>), Fault> {
    let repeated = RefCell::new(Vec::new());
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    let value = Level {
        depth: 0,
        repeated: &repeated,
    }
    .deserialize(&mut parser)
    .map_err(|error| fault(text, &error))?;
    Ok((value, repeated.into_inner()))
}

/// The length of the JSON value at the start of `text`.
pub fn extent(text: &str) -> Result<usize, Fault> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    match values.next() {
        Some(Err(error)) => Err(fault(text, &error)),
        _ => Ok(values.byte_offset()),
    }
}

fn fault(text: &str, error: &serde_json::Error) -> Fault {
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let message = error.to_string();
    let cause = message
        .rsplit_once(" at line ")
        .map_or(message.as_str(), |(cause, _)| cause);
    Fault::new(
        line_start + error.column().saturating_sub(1),
        format!("invalid JSON: {cause}"),
    )
}

#[derive(Clone, Copy)]
struct Level<'r> {
    depth: usize,
    repeated: &'r RefCell<Vec<Fault>>,
}

impl Level<'_> {
    fn deeper<E: Error>(self) -> Result<Self, E> {
        if self.depth >= limits::NESTING {
            return Err(E::custom(Fault::too_deep(0).message));
        }
        Ok(Self {
            depth: self.depth + 1,
            ..self
        })
    }
}

impl<'de> DeserializeSeed<'de> for Level<'_> {
    type Value = Value;

    fn deserialize<D: serde::Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Level<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Value, E> {
        i64::try_from(number).map_or_else(
            |_| self.visit_f64(number as f64),
            |number| Ok(number.into()),
        )
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        scalar::float_value(number).ok_or_else(|| E::custom("number out of range"))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inner, mut items) = (self.deeper()?, Vec::new());
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inner, mut map) = (self.deeper()?, Map::new());
        while let Some(key) = access.next_key::<String>()? {
            let value = access.next_value_seed(inner)?;
            match map.entry(key) {
                serde_json::map::Entry::Vacant(free) => drop(free.insert(value)),
                serde_json::map::Entry::Occupied(mut taken) => {
                    self.repeated
                        .borrow_mut()
                        .push(Fault::repeated_key(0, taken.key()));
                    taken.insert(value);
                }
            }
        }
        Ok(Value::Object(map))
    }
}
