//! Literals of strings and bytes, with their escapes.

use crate::cel::tree::Literal;

const QUOTES: [&str; 4] = ["\"\"\"", "'''", "\"", "'"];
const BAD_ESCAPE: &str =
    "this string has an escape that CEL does not know; write `\\\\` for a backslash";

/// How a literal starts, as in `br'`.
pub struct Opening {
    is_bytes: bool,
    is_raw: bool,
    quote: &'static str,
}

/// What an escape stands for.
enum Escaped {
    /// In a string, this is the character of that number.
    Byte(u8),
    Character(char),
}

impl Opening {
    pub fn of(text: &str) -> Option<Self> {
        let after_kind = text.strip_prefix(['b', 'B']);
        let rest = after_kind.unwrap_or(text);
        let after_raw = rest.strip_prefix(['r', 'R']);
        let rest = after_raw.unwrap_or(rest);
        Some(Self {
            is_bytes: after_kind.is_some(),
            is_raw: after_raw.is_some(),
            quote: QUOTES.into_iter().find(|quote| rest.starts_with(quote))?,
        })
    }

    /// The literal that starts the text with this opening, and its length.
    pub fn read(&self, text: &str) -> Result<(Literal, usize), &'static str> {
        let prefix = usize::from(self.is_bytes) + usize::from(self.is_raw);
        let mut rest = &text[prefix + self.quote.len()..];
        let mut bytes = Vec::new();
        while !rest.starts_with(self.quote) {
            let may_stand = |next: &char| self.quote.len() > 1 || !matches!(next, '\n' | '\r');
            let next = rest
                .chars()
                .next()
                .filter(may_stand)
                .ok_or("this string is not closed")?;
            rest = &rest[next.len_utf8()..];
            let mut unit = Escaped::Character(next);
            if next == '\\' && !self.is_raw {
                (unit, rest) = self.escape(rest).ok_or(BAD_ESCAPE)?;
            }
            self.push(unit, &mut bytes);
        }
        let length = text.len() - rest.len() + self.quote.len();
        let literal = if self.is_bytes {
            Literal::Bytes(bytes)
        } else {
            Literal::Text(String::from_utf8_lossy(&bytes).into_owned())
        };
        Ok((literal, length))
    }

    fn push(&self, unit: Escaped, bytes: &mut Vec<u8>) {
        let character = match unit {
            Escaped::Byte(byte) if self.is_bytes => return bytes.push(byte),
            Escaped::Byte(byte) => char::from(byte),
            Escaped::Character(character) => character,
        };
        bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
    }

    /// Reads what follows a backslash, and also returns the text after that.
    fn escape<'t>(&self, text: &'t str) -> Option<(Escaped, &'t str)> {
        let letter = *text.as_bytes().first()?;
        let after_letter = text.get(1..)?;
        let byte = match letter {
            b'a' => 0x07,
            b'b' => 0x08,
            b'f' => 0x0c,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 0x0b,
            b'\\' | b'\'' | b'"' | b'`' | b'?' => letter,
            b'0'..=b'3' => return byte_escape(text, 3, 8),
            b'x' | b'X' => return byte_escape(after_letter, 2, 16),
            b'u' if !self.is_bytes => return character_escape(after_letter, 4),
            b'U' if !self.is_bytes => return character_escape(after_letter, 8),
            _ => return None,
        };
        Some((Escaped::Byte(byte), after_letter))
    }
}

fn code(text: &str, digits: usize, radix: u32) -> Option<(u32, &str)> {
    let (number, rest) = text.split_at_checked(digits)?;
    let is_unsigned = !number.starts_with('+');
    let code = u32::from_str_radix(number, radix).ok()?;
    is_unsigned.then_some((code, rest))
}

fn byte_escape(text: &str, digits: usize, radix: u32) -> Option<(Escaped, &str)> {
    let (code, rest) = code(text, digits, radix)?;
    Some((Escaped::Byte(code.try_into().ok()?), rest))
}

fn character_escape(text: &str, digits: usize) -> Option<(Escaped, &str)> {
    let (code, rest) = code(text, digits, 16)?;
    Some((Escaped::Character(char::from_u32(code)?), rest))
}
