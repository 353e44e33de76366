//! The static types of expressions.

use std::fmt;
use std::sync::Arc;

use super::declared::{Declared, Layout};

#[derive(Clone, Debug, Default)]
pub enum Type {
    /// Known only at run time.
    #[default]
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    Text,
    Bytes,
    Duration,
    Timestamp,
    /// That of a type itself, such as `int` or `type(self)`.
    Meta,
    List(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Optional(Arc<Type>),
    /// Each place in a schema has a type of its own, even if another has the same fields.
    Object(Arc<Declared>),
    /// A library's own, such as `Quantity`.
    Opaque(&'static str),
    /// A type that is still to be inferred.
    Parameter(usize),
}

impl Type {
    pub fn of(declared: &Arc<Declared>) -> Self {
        match &declared.layout {
            Layout::Bool => Self::Bool,
            Layout::Int => Self::Int,
            Layout::Double => Self::Double,
            Layout::Text => Self::Text,
            Layout::Bytes => Self::Bytes,
            Layout::Duration => Self::Duration,
            Layout::Date | Layout::DateTime => Self::Timestamp,
            Layout::Dyn => Self::Dyn,
            Layout::List(item, _) => Self::list(Self::of(item)),
            Layout::Map(value) => Self::map(Self::Text, Self::of(value)),
            Layout::Object(_) => Self::Object(Arc::clone(declared)),
        }
    }

    pub fn list(item: Self) -> Self {
        Self::List(Arc::new(item))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Arc::new(key), Arc::new(value))
    }

    pub fn optional(inner: Self) -> Self {
        Self::Optional(Arc::new(inner))
    }

    /// The type that a policy's variable of this type has for the expressions that read it.
    #[must_use]
    pub fn as_variable(&self) -> Self {
        match self {
            Self::Optional(_) | Self::Object(_) | Self::Opaque(_) | Self::Meta => Self::Dyn,
            _ => self.with_parts(Self::as_variable),
        }
    }

    /// The types that this one is made of.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Self> {
        let parts: [Option<&Self>; 2] = match self {
            Self::List(part) | Self::Optional(part) => [Some(part), None],
            Self::Map(key, value) => [Some(key), Some(value)],
            _ => [None, None],
        };
        parts.into_iter().flatten()
    }

    #[must_use]
    pub(super) fn with_parts(&self, change: impl Fn(&Self) -> Self) -> Self {
        match self {
            Self::List(item) => Self::list(change(item)),
            Self::Optional(inner) => Self::optional(change(inner)),
            Self::Map(key, value) => Self::map(change(key), change(value)),
            other => other.clone(),
        }
    }

    /// Whether the two are alike, but for their parts.
    pub(super) fn is_same_kind(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Object(own), Self::Object(others)) => Arc::ptr_eq(own, others),
            (Self::Opaque(own), Self::Opaque(others)) => own == others,
            (Self::Parameter(own), Self::Parameter(others)) => own == others,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// Whether its values all have one size, which cost estimates take as 1.
    pub(super) fn is_scalar(&self) -> bool {
        match self {
            Self::Optional(inner) => inner.is_scalar(),
            _ => matches!(
                self,
                Self::Bool
                    | Self::Int
                    | Self::Uint
                    | Self::Double
                    | Self::Duration
                    | Self::Timestamp
            ),
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.is_same_kind(other) && self.parts().eq(other.parts())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Dyn | Self::Parameter(_) => "dyn",
            Self::Null => "null",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::Text => "string",
            Self::Bytes => "bytes",
            Self::Duration => "duration",
            Self::Timestamp => "timestamp",
            Self::Meta => "type",
            Self::Object(_) => "object",
            Self::Opaque(name) => name,
            Self::List(item) => return write!(out, "list({item})"),
            Self::Map(key, value) => return write!(out, "map({key}, {value})"),
            Self::Optional(inner) => return write!(out, "optional({inner})"),
        };
        out.write_str(name)
    }
}
