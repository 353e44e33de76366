//! Writes YAML that kubectl, Helm and YAML 1.2 readers all read as the same data.

use std::fmt::Write;

use memchr::{memchr_iter, memchr2_iter};
use serde_json::{Map, Number, Value};

/// Readers give up on an implicit key past 1,024 characters, and escapes can make a key six times longer.
const LONG_KEY: usize = 160;
/// Unquoted, these are booleans or null to a YAML 1.1 reader.
const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    emit(value, &mut out);
    out
}

/// Appends one document, without a separator.
pub fn emit(value: &Value, out: &mut String) {
    inline_start(value, 0, out);
}

/// Writes a value whose first line is already indented to `indent`.
fn inline_start(value: &Value, indent: usize, out: &mut String) {
    match value {
        Value::Object(map) if !map.is_empty() => mapping(map, indent, out),
        Value::Array(items) if !items.is_empty() => sequence(items, indent, out),
        leaf => scalar(leaf, indent.max(2), out),
    }
}

fn mapping(map: &Map<String, Value>, indent: usize, out: &mut String) {
    for (position, (key, value)) in map.iter().enumerate() {
        if position > 0 {
            pad(indent, out);
        }
        if key.len() > LONG_KEY {
            out.push_str("? ");
            one_line(key, Contents::of(key), out);
            out.push('\n');
            pad(indent, out);
        } else {
            one_line(key, Contents::of(key), out);
        }
        match value {
            Value::Object(inner) if !inner.is_empty() => {
                out.push_str(":\n");
                pad(indent + 2, out);
                mapping(inner, indent + 2, out);
            }
            Value::Array(items) if !items.is_empty() => {
                out.push_str(":\n");
                pad(indent, out);
                sequence(items, indent, out);
            }
            leaf => {
                out.push_str(": ");
                scalar(leaf, indent + 2, out);
            }
        }
    }
}

fn sequence(items: &[Value], indent: usize, out: &mut String) {
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            pad(indent, out);
        }
        out.push_str("- ");
        inline_start(item, indent + 2, out);
    }
}

fn pad(mut width: usize, out: &mut String) {
    const SPACES: &str = "                                                                ";
    while width > 0 {
        let step = width.min(SPACES.len());
        out.push_str(&SPACES[..step]);
        width -= step;
    }
}

/// Writes a scalar or an empty collection and ends the line. A block's lines go at `indent`.
fn scalar(value: &Value, indent: usize, out: &mut String) {
    match value {
        Value::String(text) => {
            let contents = Contents::of(text);
            if contents.fits_block(text) {
                block(text, indent, out);
                return;
            }
            one_line(text, contents, out);
        }
        Value::Number(number) => write_number(number, out),
        Value::Null => out.push_str("null"),
        Value::Bool(truth) => out.push_str(if *truth { "true" } else { "false" }),
        Value::Array(_) => out.push_str("[]"),
        Value::Object(_) => out.push_str("{}"),
    }
    out.push('\n');
}

/// YAML 1.1 reads an exponent as a number only with a dot and a sign.
fn write_number(number: &Number, out: &mut String) {
    let text = number.to_string();
    let Some((digits, power)) = text.split_once('e') else {
        out.push_str(&text);
        return;
    };
    let dot = if digits.contains('.') { "" } else { ".0" };
    let sign = if power.starts_with(['-', '+']) {
        ""
    } else {
        "+"
    };
    out.extend([digits, dot, "e", sign, power]);
}

/// YAML takes these for line breaks or marks of an encoding, or refuses them.
pub fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}'
        )
}

/// The kinds of byte that a text holds, found in one pass. Most texts hold none that matter.
#[derive(Clone, Copy)]
struct Contents(u8);

impl Contents {
    const LINE_FEED: u8 = 1;
    const COLON: u8 = 2;
    const HASH: u8 = 4;
    /// Not ASCII, or a control character.
    const UNUSUAL: u8 = 8;

    fn of(text: &str) -> Self {
        const TABLE: [u8; 256] = {
            let mut table = [0; 256];
            let mut byte = 0;
            while byte < table.len() {
                table[byte] = Contents::of_byte(byte as u8);
                byte += 1;
            }
            table
        };
        // Comparisons vectorise, which pays only for longer texts.
        let (blocks, tail) = text.as_bytes().as_chunks::<32>();
        let mut found = 0;
        for byte in blocks.as_flattened() {
            found |= Self::of_byte(*byte);
        }
        for byte in tail {
            found |= TABLE[usize::from(*byte)];
        }
        Self(found)
    }

    /// This has no branch, so that a loop over it vectorises.
    const fn of_byte(byte: u8) -> u8 {
        let is_unusual = (byte != b'\n') & (byte.wrapping_sub(b' ') > b'~' - b' ');
        ((byte == b'\n') as u8 * Self::LINE_FEED)
            | ((byte == b':') as u8 * Self::COLON)
            | ((byte == b'#') as u8 * Self::HASH)
            | (is_unusual as u8 * Self::UNUSUAL)
    }

    fn has(self, kinds: u8) -> bool {
        self.0 & kinds != 0
    }

    /// Whether no character but the line feed needs an escape.
    fn is_printable(self, text: &str) -> bool {
        !self.has(Self::UNUSUAL)
            || text
                .chars()
                .all(|character| character == '\n' || !needs_escape(character))
    }

    /// Helm trims each document, so a block must not depend on blanks at its ends.
    fn fits_block(self, text: &str) -> bool {
        if !self.has(Self::LINE_FEED) {
            return false;
        }
        let lines = text.strip_suffix('\n').unwrap_or(text);
        if text.starts_with(char::is_whitespace) || lines.ends_with(char::is_whitespace) {
            return false;
        }
        let bytes = text.as_bytes();
        let has_trailing_space = memchr_iter(b'\n', bytes).any(|at| bytes[at - 1] == b' ');
        !has_trailing_space && self.is_printable(text)
    }

    /// Whether a colon would end a key, or a hash would start a comment. The text must not start with a hash.
    fn has_key_or_comment(self, bytes: &[u8]) -> bool {
        let is_syntax = |at: usize| match bytes[at] {
            b'#' => bytes[at - 1] == b' ',
            _ => bytes.get(at + 1).is_none_or(|next| *next == b' '),
        };
        self.has(Self::COLON | Self::HASH) && memchr2_iter(b':', b'#', bytes).any(is_syntax)
    }

    fn fits_plain(self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let starts_safely = match bytes {
            [b'-', b'-', third, ..] => third.is_ascii_alphabetic(),
            [first, ..] => first.is_ascii_alphabetic() || *first == b'/',
            [] => false,
        };
        starts_safely
            && !self.has(Self::LINE_FEED)
            && !is_reserved_word(text)
            && !text.ends_with(char::is_whitespace)
            && !self.has_key_or_comment(bytes)
            && self.is_printable(text)
    }
}

fn is_reserved_word(text: &str) -> bool {
    text.len() <= 5 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn block(text: &str, indent: usize, out: &mut String) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    let text = text.strip_suffix('\n').unwrap_or(text);
    let mut start = 0;
    for end in memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        if end > start {
            pad(indent, out);
            out.push_str(&text[start..end]);
        }
        out.push('\n');
        start = end + 1;
    }
}

fn one_line(text: &str, contents: Contents, out: &mut String) {
    if contents.fits_plain(text) {
        out.push_str(text);
    } else {
        quoted(text, out);
    }
}

fn quoted(text: &str, out: &mut String) {
    let needs_a_look = |byte: u8| !(b' '..=b'~').contains(&byte) || byte == b'"' || byte == b'\\';
    out.push('"');
    let mut rest = text;
    while let Some(at) = rest.bytes().position(needs_a_look) {
        out.push_str(&rest[..at]);
        let mut characters = rest[at..].chars();
        if let Some(character) = characters.next() {
            push_escaped(character, out);
        }
        rest = characters.as_str();
    }
    out.push_str(rest);
    out.push('"');
}

fn push_escaped(character: char, out: &mut String) {
    match character {
        '\n' => out.push_str("\\n"),
        '\t' => out.push_str("\\t"),
        '\r' => out.push_str("\\r"),
        '"' | '\\' => out.extend(['\\', character]),
        _ if needs_escape(character) => {
            write!(out, "\\u{:04X}", u32::from(character)).expect("a string takes any text");
        }
        _ => out.push(character),
    }
}
