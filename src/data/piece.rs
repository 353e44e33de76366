//! Writes the packed form, either of a tree or from the leaves up, as a reader meets them.

use foldhash::HashSet;
use serde_json::{Number, Value};
use smallvec::SmallVec;

use super::packed::{
    DIGIT_BITS, FALSE, FLOAT, LIST, LONG_TEXT, LONGEST_SHORT_TEXT, MAP, MORE_DIGITS, NATURAL,
    NEGATIVE, NULL, SHORT_TEXT, TRUE,
};
use super::view::FEW_KEYS;

/// Most keys and scalars fit in this many bytes, and so need no allocation.
const INLINE_BYTES: usize = 32;
/// What a tag and the two numbers after it take at most.
const MOST_HEADER_BYTES: usize = 16;

/// One value in the packed form.
#[derive(Default)]
pub struct Piece(SmallVec<[u8; INLINE_BYTES]>);

impl Piece {
    pub fn of(value: &Value) -> Self {
        let mut piece = Self::default();
        piece.write_value(value);
        piece
    }

    pub fn of_text(text: &str) -> Self {
        let mut piece = Self::default();
        if text.len() >= INLINE_BYTES {
            piece.0.reserve_exact(text.len() + MOST_HEADER_BYTES);
        }
        piece.write_text(text);
        piece
    }

    pub fn list(items: &[Self]) -> Self {
        Self::collection(LIST, items.len(), items.iter())
    }

    /// Each key must be a text. `None` if one is repeated.
    pub fn map(entries: &[(Self, Self)]) -> Option<Self> {
        if has_repeated_key(entries) {
            return None;
        }
        let members = entries.iter().flat_map(|(key, value)| [key, value]);
        Some(Self::collection(MAP, entries.len(), members))
    }

    pub(super) fn into_text(self) -> Box<str> {
        // Shrinking a buffer that has grown does not promise to give its spare room back.
        let has_spare_room = self.0.capacity() - self.0.len() > MOST_HEADER_BYTES;
        let bytes = if has_spare_room {
            self.0.to_vec()
        } else {
            self.0.into_vec()
        };
        let text = String::from_utf8(bytes).expect("all but the texts is ASCII");
        text.into_boxed_str()
    }

    fn collection<'m>(
        tag: u8,
        count: usize,
        members: impl Iterator<Item = &'m Self> + Clone,
    ) -> Self {
        let count = Self::digits_of(count);
        let member_bytes: usize = members.clone().map(|member| member.0.len()).sum();
        let mut piece = Self(SmallVec::with_capacity(member_bytes + MOST_HEADER_BYTES));
        piece.0.push(tag);
        piece.write_number((count.0.len() + member_bytes) as u64);
        piece.0.extend_from_slice(&count.0);
        for member in members {
            piece.0.extend_from_slice(&member.0);
        }
        piece
    }

    fn digits_of(number: usize) -> Self {
        let mut digits = Self::default();
        digits.write_number(number as u64);
        digits
    }

    fn write_value(&mut self, value: &Value) {
        match value {
            Value::Null => self.0.push(NULL),
            Value::Bool(false) => self.0.push(FALSE),
            Value::Bool(true) => self.0.push(TRUE),
            Value::Number(number) => {
                let (tag, bits) = bits_of(number);
                self.0.push(tag);
                self.write_number(bits);
            }
            Value::String(text) => self.write_text(text),
            Value::Array(items) => self.write_collection(LIST, items.len(), |out| {
                for item in items {
                    out.write_value(item);
                }
            }),
            Value::Object(map) => self.write_collection(MAP, map.len(), |out| {
                for (key, child) in map {
                    out.write_text(key);
                    out.write_value(child);
                }
            }),
        }
    }

    fn write_text(&mut self, text: &str) {
        if text.len() <= LONGEST_SHORT_TEXT {
            self.0.push(SHORT_TEXT + text.len() as u8);
        } else {
            self.0.push(LONG_TEXT);
            self.write_number(text.len() as u64);
        }
        self.0.extend_from_slice(text.as_bytes());
    }

    fn write_collection(&mut self, tag: u8, count: usize, write_members: impl FnOnce(&mut Self)) {
        self.0.push(tag);
        let start = self.0.len();
        self.write_number(count as u64);
        write_members(self);
        let length = Self::digits_of(self.0.len() - start);
        self.0.insert_from_slice(start, &length.0);
    }

    fn write_number(&mut self, mut number: u64) {
        while number >= u64::from(MORE_DIGITS) {
            let digit = (number % u64::from(MORE_DIGITS)) as u8;
            self.0.push(MORE_DIGITS | digit);
            number >>= DIGIT_BITS;
        }
        self.0.push(number as u8);
    }
}

fn has_repeated_key(entries: &[(Piece, Piece)]) -> bool {
    let keys = entries.iter().map(|(key, _)| key.0.as_slice());
    if entries.len() > FEW_KEYS {
        return keys.collect::<HashSet<&[u8]>>().len() < entries.len();
    }
    let mut numbered = keys.clone().enumerate();
    numbered.any(|(position, key)| keys.clone().take(position).any(|earlier| earlier == key))
}

fn bits_of(number: &Number) -> (u8, u64) {
    if let Some(natural) = number.as_u64() {
        (NATURAL, natural)
    } else if let Some(negative) = number.as_i64() {
        (NEGATIVE, negative.cast_unsigned())
    } else {
        (FLOAT, number.as_f64().unwrap_or_default().to_bits())
    }
}
