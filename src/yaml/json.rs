//! Reads one JSON value as Kubernetes does: whole floats are integers, and the last repeated key wins.

use std::cell::{Cell, RefCell};

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::codes::INVALID_SYNTAX;
use super::fault::Fault;
use super::load::Loaded;
use super::scalar;
use crate::limits;

/// The value at the start of `text`, and a warning for each repeated key.
pub fn load(text: &str) -> Result<Loaded, Fault> {
    load_at_depth(text, 0)
}

/// The same for a value that has this many maps and lists around it.
pub fn load_at_depth(text: &str, depth: usize) -> Result<Loaded, Fault> {
    let notes = SideNotes {
        allowance: Cell::new(limits::most_values(text.len())),
        ..SideNotes::default()
    };
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    let top = JsonLevel {
        depth,
        notes: &notes,
    };
    match top.deserialize(&mut parser) {
        Ok(value) => Ok(Loaded {
            value,
            warnings: notes.repeated_keys.into_inner(),
        }),
        Err(error) if notes.is_too_deep.get() => Err(Fault::too_deep(offset_of(text, &error))),
        Err(error) if notes.allowance.get() == 0 => Err(Fault::too_dense(offset_of(text, &error))),
        Err(error) => Err(fault(text, &error)),
    }
}

/// The length of the JSON value at the start of `text`.
pub fn extent(text: &str) -> Result<usize, Fault> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    match values.next() {
        Some(Err(error)) => Err(fault(text, &error)),
        _ => Ok(values.byte_offset()),
    }
}

fn offset_of(text: &str, error: &serde_json::Error) -> usize {
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    line_start + error.column().saturating_sub(1)
}

fn fault(text: &str, error: &serde_json::Error) -> Fault {
    let message = error.to_string();
    let cause = match message.rsplit_once(" at line ") {
        Some((cause, _)) => cause,
        None => &message,
    };
    Fault::new(
        &INVALID_SYNTAX,
        offset_of(text, error),
        format!("invalid JSON: {cause}"),
    )
}

/// What the visitor has to say, for which serde has no channel.
#[derive(Default)]
struct SideNotes {
    repeated_keys: RefCell<Vec<Fault>>,
    is_too_deep: Cell<bool>,
    /// How many more keys and values the text may hold.
    allowance: Cell<usize>,
}

/// Reads the values at one depth of nesting.
#[derive(Clone, Copy)]
struct JsonLevel<'f> {
    depth: usize,
    notes: &'f SideNotes,
}

impl JsonLevel<'_> {
    fn count<E: Error>(self, values: usize) -> Result<(), E> {
        let left = self.notes.allowance.get().saturating_sub(values);
        self.notes.allowance.set(left);
        if left == 0 {
            Err(E::custom("too dense"))
        } else {
            Ok(())
        }
    }

    fn deeper<E: Error>(self) -> Result<Self, E> {
        if self.depth >= limits::NESTING {
            self.notes.is_too_deep.set(true);
            return Err(E::custom("too deep"));
        }
        Ok(Self {
            depth: self.depth + 1,
            ..self
        })
    }
}

impl<'de> DeserializeSeed<'de> for JsonLevel<'_> {
    type Value = Value;

    fn deserialize<D: serde::Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for JsonLevel<'_> {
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
        match i64::try_from(number) {
            Ok(number) => Ok(number.into()),
            Err(_) => self.visit_f64(number as f64),
        }
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        scalar::float_value(number).ok_or_else(|| E::custom("number out of range"))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(inner)? {
            self.count(1)?;
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut map = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            let value = access.next_value_seed(inner)?;
            self.count(2)?;
            match map.entry(key) {
                Entry::Vacant(free) => {
                    free.insert(value);
                }
                Entry::Occupied(mut taken) => {
                    let warning = Fault::repeated_key(0, taken.key());
                    self.notes.repeated_keys.borrow_mut().push(warning);
                    taken.insert(value);
                }
            }
        }
        Ok(Value::Object(map))
    }
}
