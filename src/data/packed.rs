//! The packed form of a value, and how it is read.
//!
//! A value is a tag and what belongs to it. A string, a list and a map state their length in bytes, so a search can step
//! over them. Tags and numbers are ASCII, which keeps the whole a `str` that text can be borrowed from without a check.

use serde_json::{Map, Value};

pub(super) const NULL: u8 = 0;
pub(super) const FALSE: u8 = 1;
pub(super) const TRUE: u8 = 2;
/// Each of these is followed by the 64 bits of its number.
pub(super) const NATURAL: u8 = 3;
pub(super) const NEGATIVE: u8 = 4;
pub(super) const FLOAT: u8 = 5;
/// Each of these is followed by a length. The bytes of a list or a map start with the number of its members.
pub(super) const LIST: u8 = 6;
pub(super) const MAP: u8 = 7;
pub(super) const LONG_TEXT: u8 = 8;
/// This tag and each one above it is a string whose length is the difference.
pub(super) const SHORT_TEXT: u8 = 9;
pub(super) const LONGEST_SHORT_TEXT: usize = 127 - SHORT_TEXT as usize;

/// A number is written six bits at a time, lowest first. This bit says that more follow.
pub(super) const MORE_DIGITS: u8 = 0b100_0000;
pub(super) const DIGIT_BITS: u32 = 6;

/// One value, with its members still packed.
#[derive(Clone, Copy)]
pub enum PackedValue<'p> {
    Null,
    Bool(bool),
    Natural(u64),
    Negative(i64),
    Float(f64),
    Text(&'p str),
    List(Members<'p>),
    Map(Members<'p>),
}

/// The items of a list or, alternating, the keys and the values of a map.
#[derive(Clone, Copy, Default)]
pub struct Members<'p> {
    rest: &'p str,
}

impl<'p> PackedValue<'p> {
    /// `packed` must come from [`Piece`](super::Piece).
    pub fn of(packed: &'p str) -> Self {
        Members { rest: packed }.read_value()
    }

    pub fn unpack(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(truth) => truth.into(),
            Self::Natural(number) => number.into(),
            Self::Negative(number) => number.into(),
            Self::Float(number) => number.into(),
            Self::Text(text) => text.into(),
            Self::List(mut members) => {
                let count = members.read_length();
                (0..count).map(|_| members.read_value().unpack()).collect()
            }
            Self::Map(mut members) => {
                let mut map = Map::with_capacity(members.read_length());
                while let Some((key, child)) = members.next_entry() {
                    map.insert(key.to_owned(), child.unpack());
                }
                Value::Object(map)
            }
        }
    }

    /// There are none unless this is a list.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let mut members = match self {
            Self::List(members) => members.past_count(),
            _ => Members::default(),
        };
        std::iter::from_fn(move || (!members.rest.is_empty()).then(|| members.read_value()))
    }

    /// There are none unless this is a map.
    pub fn entries(self) -> impl Iterator<Item = (&'p str, Self)> {
        let mut members = match self {
            Self::Map(members) => members.past_count(),
            _ => Members::default(),
        };
        std::iter::from_fn(move || members.next_entry())
    }
}

impl<'p> Members<'p> {
    fn past_count(mut self) -> Self {
        self.read_length();
        self
    }

    fn next_entry(&mut self) -> Option<(&'p str, PackedValue<'p>)> {
        if self.rest.is_empty() {
            return None;
        }
        let tag = self.read_byte();
        let key = self.read_text(tag);
        Some((key, self.read_value()))
    }

    fn read_value(&mut self) -> PackedValue<'p> {
        match self.read_byte() {
            NULL => PackedValue::Null,
            FALSE => PackedValue::Bool(false),
            TRUE => PackedValue::Bool(true),
            NATURAL => PackedValue::Natural(self.read_number()),
            NEGATIVE => PackedValue::Negative(self.read_number().cast_signed()),
            FLOAT => PackedValue::Float(f64::from_bits(self.read_number())),
            LIST => PackedValue::List(self.read_members()),
            MAP => PackedValue::Map(self.read_members()),
            tag => PackedValue::Text(self.read_text(tag)),
        }
    }

    fn read_members(&mut self) -> Self {
        let length = self.read_length();
        Self {
            rest: self.take(length),
        }
    }

    fn read_text(&mut self, tag: u8) -> &'p str {
        let length = match tag {
            LONG_TEXT => self.read_length(),
            short => usize::from(short - SHORT_TEXT),
        };
        self.take(length)
    }

    fn read_length(&mut self) -> usize {
        self.read_number() as usize
    }

    fn read_number(&mut self) -> u64 {
        let mut number = 0;
        let mut shift = 0;
        loop {
            let digit = self.read_byte();
            number |= u64::from(digit % MORE_DIGITS) << shift;
            if digit < MORE_DIGITS {
                return number;
            }
            shift += DIGIT_BITS;
        }
    }

    fn read_byte(&mut self) -> u8 {
        self.take(1).as_bytes()[0]
    }

    fn take(&mut self, length: usize) -> &'p str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::data::Piece;
    use crate::testing::{any_value, seeded};

    /// As text, so that the order of the keys and the type of each number count.
    fn after_packing(value: &Value) -> String {
        PackedValue::of(&Piece::of(value).into_text())
            .unpack()
            .to_string()
    }

    #[test]
    fn values_at_the_edges_of_each_encoding_come_back() {
        let texts = [0, 1, 118, 119, 4095, 4096, 300_000].map(|length| "x".repeat(length));
        let value = json!({
            "numbers": [0, 63, 64, -1, i64::MIN, i64::MAX, u64::MAX, 0.1, -0.0, 1e300, 2.0],
            "texts": texts,
            "é".repeat(60): ["\u{0}\u{7}", "日本語", null, true, false, [], {}, [[{}]]],
        });
        assert_eq!(after_packing(&value), value.to_string());
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn any_value_comes_back(value in any_value()) {
            prop_assert_eq!(after_packing(&value), value.to_string());
        }
    }
}
