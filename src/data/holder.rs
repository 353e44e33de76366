//! Holds one value, and changes its form on demand.

use std::fmt;
use std::sync::OnceLock;

use serde_json::Value;

use super::packed::PackedValue;
use super::piece::Piece;
use super::view::View;

/// Below this many bytes of input, trees fit in little memory, and packing would only cost time.
const LEAST_PACKED_INPUT: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Tree,
    Packed,
}

impl Form {
    /// The form in which to keep all that is read from this many bytes.
    pub fn for_input(bytes: usize) -> Self {
        if bytes < LEAST_PACKED_INPUT {
            Self::Tree
        } else {
            Self::Packed
        }
    }
}

#[derive(Clone)]
pub struct Data(Held);

#[derive(Clone)]
enum Held {
    Tree(Value),
    Packed {
        text: Box<str>,
        /// It is made when something borrows the whole tree, and stays from then on.
        tree: OnceLock<Box<Value>>,
    },
}

impl Data {
    pub fn new(value: Value, form: Form) -> Self {
        match form {
            Form::Tree => Self(Held::Tree(value)),
            Form::Packed => Self::packed(&value),
        }
    }

    pub fn packed(value: &Value) -> Self {
        Self::from(Piece::of(value))
    }

    pub fn form(&self) -> Form {
        match self.0 {
            Held::Tree(_) => Form::Tree,
            Held::Packed { .. } => Form::Packed,
        }
    }

    /// Whether both are packed from the very same value. Equal data may also differ in the order of its keys.
    pub fn is_packed_like(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Held::Packed { text, .. }, Held::Packed { text: theirs, .. }) => text == theirs,
            _ => false,
        }
    }

    /// Whether it takes the memory of a tree.
    pub fn has_tree(&self) -> bool {
        match &self.0 {
            Held::Tree(_) => true,
            Held::Packed { tree, .. } => tree.get().is_some(),
        }
    }

    pub fn view(&self) -> View<'_> {
        match &self.0 {
            Held::Tree(value) => View::of(value),
            Held::Packed { text, tree } => match tree.get() {
                Some(value) => View::of(value),
                None => View::of_packed(PackedValue::of(text)),
            },
        }
    }

    /// Packed data keeps this tree for as long as it lives, so a job that goes through many values uses [`Self::view`].
    pub fn tree(&self) -> &Value {
        match &self.0 {
            Held::Tree(value) => value,
            Held::Packed { text, tree } => {
                tree.get_or_init(|| Box::new(PackedValue::of(text).unpack()))
            }
        }
    }

    /// From here on the data is a tree.
    pub fn tree_mut(&mut self) -> &mut Value {
        if self.form() == Form::Packed {
            let packed = std::mem::replace(self, Self(Held::Tree(Value::Null)));
            self.0 = Held::Tree(packed.into_tree());
        }
        match &mut self.0 {
            Held::Tree(value) => value,
            Held::Packed { .. } => unreachable!("it has just been unpacked"),
        }
    }

    pub fn into_tree(self) -> Value {
        match self.0 {
            Held::Tree(value) => value,
            Held::Packed { text, tree } => match tree.into_inner() {
                Some(value) => *value,
                None => PackedValue::of(&text).unpack(),
            },
        }
    }

    /// Gives up the tree, whether the data has become one or has only lent one.
    pub fn pack(&mut self) {
        match &mut self.0 {
            Held::Tree(value) => *self = Self::packed(value),
            Held::Packed { tree, .. } => *tree = OnceLock::new(),
        }
    }
}

impl From<Piece> for Data {
    fn from(piece: Piece) -> Self {
        Self(Held::Packed {
            text: piece.into_text(),
            tree: OnceLock::new(),
        })
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().value().fmt(out)
    }
}
