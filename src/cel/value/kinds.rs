//! What a value can be.

use core::net::IpAddr;
use std::ops::Deref;
use std::rc::Rc;

use serde_json::Value as Json;

use crate::cel::declared::{Declared, ListIdentity};
use crate::cel::stop::Stop;
use crate::cel::types::Type;
use crate::kube::url::Url;
use crate::limits;
use crate::object::Map as JsonMap;

pub type Outcome<'a> = Result<Value<'a>, Stop>;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Text(Text<'a>),
    Bytes(Rc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    /// In nanoseconds since 1970.
    Timestamp(i128),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<Rc<Built<Value<'a>>>>),
    /// A type, by its name.
    Type(&'static str),
    Quantity(Amount),
    Url(Rc<Url>),
    Ip(IpAddr),
    Cidr(Cidr),
    /// One of the named formats, by its name.
    Format(&'static str),
    Semver(Rc<semver::Version>),
}

#[derive(Clone, Debug)]
pub enum Text<'a> {
    Borrowed(&'a str),
    Made(Rc<str>),
}

#[derive(Clone, Copy, Debug)]
pub struct Amount {
    /// In billionths.
    pub nanos: i128,
    /// Whether the server holds it as an integer. It does not for `1000m` or `1.5Gi`, whole as they are.
    pub is_held_whole: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cidr {
    pub address: IpAddr,
    pub prefix_length: u32,
}

#[derive(Clone, Debug)]
pub enum List<'a> {
    /// With the list's own declaration, if it has a schema.
    Data(&'a [Json], Option<&'a Declared>),
    Built(Rc<Built<Vec<Value<'a>>>>, &'a ListIdentity),
}

/// An object with a schema is a map too.
#[derive(Clone, Debug)]
pub enum Map<'a> {
    Data(&'a JsonMap, Option<&'a Declared>),
    Built(Rc<Built<Vec<(Value<'a>, Value<'a>)>>>),
}

/// Values that an expression has put together. Loops could nest them without end, so the depth is counted.
#[derive(Debug)]
pub struct Built<T> {
    pub content: T,
    depth: usize,
}

impl<T> Built<T> {
    fn above(content: T, deepest: Option<usize>) -> Result<Rc<Self>, Stop> {
        let depth = deepest.unwrap_or(0) + 1;
        if depth > limits::CEL_NESTING {
            return Err(Stop::TooLarge);
        }
        Ok(Rc::new(Self { content, depth }))
    }
}

impl<'a> Value<'a> {
    pub const NONE: Self = Self::Optional(None);

    pub fn some(value: Self) -> Outcome<'a> {
        let depth = value.depth();
        Ok(Self::Optional(Some(Built::above(value, Some(depth))?)))
    }

    pub fn optional(value: Option<Self>) -> Outcome<'a> {
        value.map_or(Ok(Self::NONE), Self::some)
    }

    pub fn list(items: Vec<Self>) -> Outcome<'a> {
        Self::list_with(items, &ListIdentity::Position)
    }

    pub fn list_with(items: Vec<Self>, identity: &'a ListIdentity) -> Outcome<'a> {
        let deepest = items.iter().map(Self::depth).max();
        Ok(Self::List(List::Built(
            Built::above(items, deepest)?,
            identity,
        )))
    }

    /// The keys must all differ.
    pub fn map(entries: Vec<(Self, Self)>) -> Outcome<'a> {
        let depths = entries
            .iter()
            .map(|(key, value)| key.depth().max(value.depth()));
        let deepest = depths.max();
        Ok(Self::Map(Map::Built(Built::above(entries, deepest)?)))
    }

    pub fn text(text: &str) -> Self {
        Self::Text(Text::Made(text.into()))
    }

    /// A size or a position.
    pub fn count(count: usize) -> Self {
        Self::Int(count as i64)
    }

    fn depth(&self) -> usize {
        match self {
            Self::List(List::Built(built, _)) => built.depth,
            Self::Map(Map::Built(built)) => built.depth,
            Self::Optional(Some(built)) => built.depth,
            _ => 0,
        }
    }

    /// What `type()` gives.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::Text(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Quantity(_) => "Quantity",
            Self::Url(_) => "URL",
            Self::Ip(_) => "IP",
            Self::Cidr(_) => "CIDR",
            Self::Format(_) => "Format",
            Self::Semver(_) => "Semver",
        }
    }

    /// Whether it can be passed for a parameter of this type. What a container holds is not looked at.
    pub fn fits(&self, wanted: &Type) -> bool {
        match wanted {
            Type::Dyn | Type::Parameter(_) => true,
            Type::Null => matches!(self, Self::Null),
            Type::Bool => matches!(self, Self::Bool(_)),
            Type::Int => matches!(self, Self::Int(_)),
            Type::Uint => matches!(self, Self::Uint(_)),
            Type::Double => matches!(self, Self::Double(_)),
            Type::Text => matches!(self, Self::Text(_)),
            Type::Bytes => matches!(self, Self::Bytes(_)),
            Type::Duration => matches!(self, Self::Duration(_)),
            Type::Timestamp => matches!(self, Self::Timestamp(_)),
            Type::Meta => matches!(self, Self::Type(_)),
            Type::List(_) => matches!(self, Self::List(_)),
            Type::Map(..) | Type::Object(_) => matches!(self, Self::Map(_)),
            Type::Optional(_) => matches!(self, Self::Optional(_)),
            Type::Opaque(name) => self.type_name() == *name,
        }
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Made(text) => text,
        }
    }
}

impl From<bool> for Value<'_> {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}
