//! The tree of an expression. The parser makes it, and the checker fills in its types, names and overloads.

use super::library::Overload;
use super::types::Type;
use super::value::{Text, Value};
use crate::kube::pattern::GoPattern;

#[derive(Debug)]
pub struct Expr {
    pub form: Form,
    /// Where it is in the text, in bytes.
    pub offset: usize,
    pub static_type: Type,
    /// The number of levels from here down.
    pub height: usize,
}

#[derive(Debug)]
pub enum Form {
    Literal(Literal),
    /// A name as it is written. The checker replaces it with one of the next two forms, or with a type.
    Name(String),
    /// A variable of the environment, by its place there.
    Global(usize),
    /// A variable of a loop, counted from the outermost.
    Local(usize),
    Select(Box<Select>),
    Index(Box<Index>),
    Call(Box<Call>),
    List(Vec<Element>),
    Map(Vec<(Expr, Element)>),
    /// `||` if `decisive` is true, and `&&` if it is false.
    Logic {
        decisive: bool,
        terms: Vec<Expr>,
    },
    /// The condition, and the values if it is true and if it is false.
    Conditional(Box<[Expr; 3]>),
    Loop(Box<Loop>),
}

#[derive(Debug)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Text(String),
    Bytes(Vec<u8>),
    Type(&'static str),
}

#[derive(Debug)]
pub struct Select {
    pub operand: Expr,
    pub field: String,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Plain,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Test,
}

#[derive(Debug)]
pub struct Index {
    pub operand: Expr,
    pub key: Expr,
    /// Whether it is written `a[?b]`.
    pub is_optional: bool,
}

/// An operator is a call too, of a function that is named by its sign.
#[derive(Debug)]
pub struct Call {
    pub function: String,
    /// Whether the first argument stands before the function's name.
    pub is_method: bool,
    pub arguments: Vec<Expr>,
    /// Those that fit the static types. The values pick one.
    pub overloads: Vec<&'static Overload>,
    /// The regular expression among the arguments, if it is a literal.
    pub pattern: Option<GoPattern>,
}

/// An item of a list, or a value of a map.
#[derive(Debug)]
pub struct Element {
    pub value: Expr,
    /// Whether it is an optional that counts only if it holds something.
    pub is_optional: bool,
}

/// A macro that binds variables.
#[derive(Debug)]
pub struct Loop {
    pub kind: LoopKind,
    pub range: Expr,
    /// One for an item or a key, or two for an index or a key and then its value.
    pub variables: Vec<String>,
    /// What an item must meet to be taken.
    pub condition: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    All,
    Exists,
    ExistsOne,
    Filter,
    Map,
    TransformMap,
    TransformMapEntry,
    SortBy,
    OptMap,
    OptFlatMap,
}

impl LoopKind {
    /// What the server charges for one turn, beside the condition and the body. It comes from how the macro expands.
    pub fn cost_of_turn(self) -> u64 {
        match self {
            Self::ExistsOne | Self::TransformMapEntry => 2,
            Self::All | Self::TransformMap => 3,
            Self::Exists => 4,
            Self::Map | Self::SortBy | Self::OptFlatMap => 12,
            Self::Filter | Self::OptMap => 13,
        }
    }
}

impl Expr {
    pub fn new(form: Form, offset: usize) -> Self {
        let highest = form.children().iter().map(|child| child.height).max();
        Self {
            form,
            offset,
            static_type: Type::Dyn,
            height: highest.unwrap_or(0) + 1,
        }
    }

    /// The text of a string literal.
    pub fn as_text(&self) -> Option<&str> {
        match &self.form {
            Form::Literal(Literal::Text(text)) => Some(text),
            _ => None,
        }
    }

    /// Whether it is made of literals alone, so that the server works it out once and at no cost.
    pub fn is_constant(&self) -> bool {
        match &self.form {
            Form::Literal(_) => true,
            Form::List(items) => items.iter().all(|item| item.value.is_constant()),
            Form::Map(entries) => entries
                .iter()
                .all(|(key, entry)| key.is_constant() && entry.value.is_constant()),
            _ => false,
        }
    }

    /// The name that it spells, such as `a.b`, if it is only names and dots.
    pub fn dotted_name(&self) -> Option<String> {
        match &self.form {
            Form::Name(name) => Some(name.clone()),
            Form::Select(select) if select.access == Access::Plain => Some(format!(
                "{}.{}",
                select.operand.dotted_name()?,
                select.field
            )),
            _ => None,
        }
    }
}

impl Literal {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Bool(truth) => Value::Bool(*truth),
            Self::Int(number) => Value::Int(*number),
            Self::Uint(number) => Value::Uint(*number),
            Self::Double(number) => Value::Double(*number),
            Self::Text(text) => Value::Text(Text::Borrowed(text)),
            Self::Bytes(bytes) => Value::Bytes(bytes.as_slice().into()),
            Self::Type(name) => Value::Type(name),
        }
    }

    pub fn static_type(&self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Uint(_) => Type::Uint,
            Self::Double(_) => Type::Double,
            Self::Text(_) => Type::Text,
            Self::Bytes(_) => Type::Bytes,
            Self::Type(_) => Type::Meta,
        }
    }
}

impl Call {
    pub fn new(function: &str, is_method: bool, arguments: Vec<Expr>) -> Self {
        Self {
            function: function.into(),
            is_method,
            arguments,
            overloads: Vec::new(),
            pattern: None,
        }
    }
}

impl Form {
    pub fn call(function: &str, is_method: bool, arguments: Vec<Expr>) -> Self {
        Self::Call(Box::new(Call::new(function, is_method, arguments)))
    }

    fn children(&self) -> Vec<&Expr> {
        match self {
            Self::Literal(_) | Self::Name(_) | Self::Global(_) | Self::Local(_) => Vec::new(),
            Self::Select(select) => vec![&select.operand],
            Self::Index(index) => vec![&index.operand, &index.key],
            Self::Call(call) => call.arguments.iter().collect(),
            Self::List(items) => items.iter().map(|item| &item.value).collect(),
            Self::Map(entries) => entries
                .iter()
                .flat_map(|(key, entry)| [key, &entry.value])
                .collect(),
            Self::Logic { terms, .. } => terms.iter().collect(),
            Self::Conditional(parts) => parts.iter().collect(),
            Self::Loop(each) => [&each.range, &each.body]
                .into_iter()
                .chain(&each.condition)
                .collect(),
        }
    }
}
