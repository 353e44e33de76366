//! Fills structs as Go's JSON decoder does: field names ignore case, and null is a type's zero.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde_json::{Error, Value};

use crate::diagnostic::Diagnostics;
use crate::kustomize::codes::INVALID_KUSTOMIZATION;
use crate::kustomize::tree::{Outcome, Place, Text, read_data};
use crate::object::{ValueExt, type_name};
use crate::path::{FieldPath, Segment};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// As for a kustomization: an unknown field is an error, and so is a number where text belongs.
    Full,
    /// As for `configurations`: a number becomes text.
    KnownFields,
    /// As for a plugin's config: an unknown field is passed over too.
    Lenient,
}

pub fn read_config<T: DeserializeOwned>(
    text: Text,
    strictness: Strictness,
    warnings: &mut Diagnostics,
) -> Outcome<(T, Place)> {
    let (value, place) = read_data(text, warnings)?;
    Ok((decode(&value, &place, strictness)?, place))
}

/// `place` is where the value is written.
pub fn decode<T: DeserializeOwned>(
    value: &Value,
    place: &Place,
    strictness: Strictness,
) -> Outcome<T> {
    // Keeping track of the path takes time, so it is done only after a failure.
    let decoder = GoJson { value, strictness };
    if let Ok(decoded) = T::deserialize(decoder) {
        return Ok(decoded);
    }
    serde_path_to_error::deserialize(decoder).map_err(|error| {
        let mut path: FieldPath = error.path().iter().filter_map(segment_of).collect();
        let message = error.inner().to_string();
        let Some(UnknownField { key, known }) = UnknownField::parse(&message) else {
            return place.below(&path).error(INVALID_KUSTOMIZATION, message);
        };
        path = path.key(key);
        let problem = place
            .below(&path)
            .error(INVALID_KUSTOMIZATION, "kustomize has no such field");
        problem.suggesting(key, known.split(' '))
    })
}

fn segment_of(segment: &serde_path_to_error::Segment) -> Option<Segment> {
    match segment {
        serde_path_to_error::Segment::Seq { index } => Some(Segment::Index(*index)),
        serde_path_to_error::Segment::Map { key } => Some(Segment::Key(key.clone())),
        _ => None,
    }
}

/// serde's errors are only text, so this one travels as that.
struct UnknownField<'m> {
    key: &'m str,
    /// The struct's fields, with spaces between them.
    known: &'m str,
}

impl<'m> UnknownField<'m> {
    const START: &'static str = "unknown field, not among ";

    fn error(key: &str, known: &[&str]) -> Error {
        Error::custom(format!("{}{}: {key}", Self::START, known.join(" ")))
    }

    fn parse(message: &'m str) -> Option<Self> {
        let (known, key) = message.strip_prefix(Self::START)?.split_once(": ")?;
        Some(Self { key, known })
    }
}

#[derive(Clone, Copy)]
struct GoJson<'v> {
    value: &'v Value,
    strictness: Strictness,
}

impl<'v> GoJson<'v> {
    fn child(self, value: &'v Value) -> Self {
        Self { value, ..self }
    }

    /// The message names only the type, since the value may be a Secret's.
    fn expected(self, wanted: &str) -> Error {
        Error::custom(format!(
            "expected {wanted}, found {}",
            type_name(self.value)
        ))
    }

    fn require(self, is_right: bool, wanted: &str) -> Result<(), Error> {
        if is_right || self.value.is_null() {
            Ok(())
        } else {
            Err(self.expected(wanted))
        }
    }
}

impl<'v> Deserializer<'v> for GoJson<'v> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'v>>(self, visitor: V) -> Result<V::Value, Error> {
        self.value.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'v>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_string<V: Visitor<'v>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Null | Value::String(_) => visitor.visit_str(self.value.text()),
            Value::Bool(_) | Value::Number(_) if self.strictness == Strictness::Full => Err(
                Error::custom(format!("{}; quote it", self.expected("a string"))),
            ),
            Value::Number(number) if number.is_f64() => {
                let single = number.as_f64().unwrap_or_default() as f32;
                visitor.visit_string(single.to_string())
            }
            Value::Bool(_) | Value::Number(_) => visitor.visit_string(self.value.to_string()),
            _ => Err(self.expected("a string")),
        }
    }

    fn deserialize_bool<V: Visitor<'v>>(self, visitor: V) -> Result<V::Value, Error> {
        self.require(self.value.is_boolean(), "true or false")?;
        visitor.visit_bool(self.value.as_bool().unwrap_or_default())
    }

    fn deserialize_i64<V: Visitor<'v>>(self, visitor: V) -> Result<V::Value, Error> {
        self.require(self.value.is_i64(), "an integer")?;
        visitor.visit_i64(self.value.as_i64().unwrap_or_default())
    }

    fn deserialize_seq<V: Visitor<'v>>(self, visitor: V) -> Result<V::Value, Error> {
        self.require(self.value.is_array(), "a list")?;
        let items = self.value.items().iter().map(|item| self.child(item));
        SeqDeserializer::new(items).deserialize_any(visitor)
    }

    fn deserialize_map<V: Visitor<'v>>(self, visitor: V) -> Result<V::Value, Error> {
        self.require(self.value.is_object(), "a map")?;
        let entries = self
            .value
            .entries()
            .map(|(key, value)| (key.as_str(), self.child(value)));
        MapDeserializer::new(entries).deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'v>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.require(self.value.is_object(), "a map")?;
        let mut entries = Vec::new();
        for (key, value) in self.value.entries() {
            match fields.iter().find(|field| field.eq_ignore_ascii_case(key)) {
                Some(field) => entries.push((*field, self.child(value))),
                None if self.strictness == Strictness::Lenient => {}
                None => return Err(UnknownField::error(key, fields)),
            }
        }
        MapDeserializer::new(entries.into_iter()).deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'v>>
        i8 i16 i32 i128 u8 u16 u32 u64 u128 f32 f64 char str bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct enum identifier ignored_any
    }
}

impl<'v> IntoDeserializer<'v, Error> for GoJson<'v> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
