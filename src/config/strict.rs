//! Deserialises like `&Value`, with two differences where serde's habits are not Kubernetes'.
//!
//! A list never fills a struct by position, and a struct's key with nothing after it is as good as left out.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};
use serde_json::{Error, Map, Value};

#[derive(Clone, Copy)]
pub struct Strict<'v>(pub &'v Value);

fn visit_entries<'v, V: Visitor<'v>>(
    map: &'v Map<String, Value>,
    is_kept: impl Fn(&str, &Value) -> bool,
    visitor: V,
) -> Result<V::Value, Error> {
    let entries = map.iter().filter(|(key, value)| is_kept(key, value));
    MapDeserializer::new(entries.map(|(key, value)| (key.as_str(), Strict(value))))
        .deserialize_any(visitor)
}

impl<'v> Deserializer<'v> for Strict<'v> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'v>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Array(items) => {
                SeqDeserializer::new(items.iter().map(Strict)).deserialize_any(visitor)
            }
            Value::Object(map) => visit_entries(map, |_, _| true, visitor),
            scalar => scalar.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'v>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'v>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'v>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Value::Object(map) = self.0 else {
            return Err(Error::custom("expected a map"));
        };
        // An unknown key stays even if it is null, so that it is reported.
        let is_kept = |key: &str, value: &Value| !value.is_null() || !fields.contains(&key);
        visit_entries(map, is_kept, visitor)
    }

    fn deserialize_enum<V: Visitor<'v>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'v>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct
        map identifier ignored_any
    }
}

impl<'v> IntoDeserializer<'v, Error> for Strict<'v> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
