//! Reading values out of JSON, lists and maps. It follows `pkg/cel/common/values.go` in `k8s.io/apiserver`.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use serde_json::{Number, Value as Json};

use super::kinds::{List, Map, Outcome, Text, Value};
use super::timestamp;
use crate::cel::declared::{Declared, Layout, ListIdentity};
use crate::cel::stop::{Stop, Unknown};
use crate::kube::duration;

impl<'a> Value<'a> {
    /// With no declaration, a value has the type that its JSON has.
    pub fn of_json(json: &'a Json, declared: Option<&'a Declared>) -> Outcome<'a> {
        let layout = declared.map(|declared| &declared.layout);
        let declared = declared.filter(|_| !matches!(layout, Some(Layout::Dyn)));
        Ok(match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => Self::of_number(number, layout),
            Json::String(text) => return Self::of_text(text, layout),
            Json::Array(items) => Self::List(List::Data(items, declared)),
            Json::Object(entries) => Self::Map(Map::Data(entries, declared)),
        })
    }

    /// kubectl sends `2.0` as `2`, so a whole number is an int unless its schema says otherwise.
    fn of_number(number: &Number, layout: Option<&Layout>) -> Self {
        let double = number.as_f64().unwrap_or_default();
        if matches!(layout, Some(Layout::Double)) {
            return Self::Double(double);
        }
        match number.as_i64() {
            Some(int) => Self::Int(int),
            None if double.fract() == 0.0 && double.abs() < i64::MAX as f64 => {
                Self::Int(double as i64)
            }
            None => Self::Double(double),
        }
    }

    fn of_text(text: &'a str, layout: Option<&Layout>) -> Outcome<'a> {
        if let Some(unknown) = Unknown::of_placeholder(text) {
            return Err(Stop::Unknown(unknown));
        }
        let (read, format) = match layout {
            Some(Layout::Duration) => (
                duration::nanoseconds_in_schema(text).map(Self::Duration),
                "duration",
            ),
            Some(Layout::Date) => (
                timestamp::parse(&format!("{text}T00:00:00Z")).map(Self::Timestamp),
                "date",
            ),
            Some(Layout::DateTime) => (
                timestamp::parse(&text.to_ascii_uppercase()).map(Self::Timestamp),
                "date-time",
            ),
            Some(Layout::Bytes) => {
                let bytes = BASE64_STANDARD
                    .decode(text)
                    .or_else(|_| BASE64_URL_SAFE.decode(text));
                (bytes.ok().map(|bytes| Self::Bytes(bytes.into())), "byte")
            }
            _ => return Ok(Self::Text(Text::Borrowed(text))),
        };
        read.ok_or_else(|| Stop::error(format!("a value does not have the format `{format}`")))
    }

    /// What an optional holds.
    pub fn content(&self) -> Result<Option<Self>, Stop> {
        match self {
            Self::Optional(inner) => Ok(inner.as_ref().map(|inner| inner.content.clone())),
            _ => Err(Stop::no_overload()),
        }
    }

    /// The JSON of a field, if this is an object of the data.
    pub fn raw_field(&self, name: &str) -> Option<&'a Json> {
        match self {
            Self::Map(Map::Data(fields, _)) => fields.get(name),
            _ => None,
        }
    }

    /// The bytes that a function may have to read of it, not counting the items of a list or a map.
    pub fn text_length(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Optional(Some(inner)) => inner.content.text_length(),
            _ => 0,
        }
    }

    /// What `size()` gives, and 1 for a value that has no size.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.chars().count(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(list) => list.len(),
            Self::Map(map) => map.len(),
            Self::Optional(Some(inner)) => inner.content.size(),
            _ => 1,
        }
    }
}

impl<'a> List<'a> {
    pub fn len(&self) -> usize {
        match self {
            Self::Data(items, _) => items.len(),
            Self::Built(items, _) => items.content.len(),
        }
    }

    /// The index must be in range.
    pub fn item(&self, index: usize) -> Outcome<'a> {
        match self {
            Self::Data(items, declared) => {
                Value::of_json(&items[index], declared.and_then(Declared::element))
            }
            Self::Built(items, _) => Ok(items.content[index].clone()),
        }
    }

    pub fn items(&self) -> impl DoubleEndedIterator<Item = Outcome<'a>> + ExactSizeIterator {
        (0..self.len()).map(|index| self.item(index))
    }

    pub fn identity(&self) -> &'a ListIdentity {
        match self {
            Self::Data(
                _,
                Some(Declared {
                    layout: Layout::List(_, identity),
                    ..
                }),
            ) => identity,
            Self::Data(..) => &ListIdentity::Position,
            Self::Built(_, identity) => identity,
        }
    }
}

impl<'a> Map<'a> {
    pub fn len(&self) -> usize {
        match self {
            Self::Data(entries, _) => entries.len(),
            Self::Built(entries) => entries.content.len(),
        }
    }

    /// Each key, with its value or the reason why that cannot be read.
    pub fn entries(&self) -> Box<dyn Iterator<Item = (Value<'a>, Outcome<'a>)> + '_> {
        match self {
            Self::Data(entries, declared) => Box::new(entries.iter().map(|(key, json)| {
                let child = declared.and_then(|declared| declared.child(key));
                (
                    Value::Text(Text::Borrowed(key)),
                    Value::of_json(json, child),
                )
            })),
            Self::Built(entries) => Box::new(
                entries
                    .content
                    .iter()
                    .map(|(key, value)| (key.clone(), Ok(value.clone()))),
            ),
        }
    }
}
