//! Writes YAML that kubectl, Helm and YAML 1.2 readers all read as the same data.

use std::fmt::Write;

use memchr::{memchr_iter, memchr2_iter};
use serde_json::{Map, Number, Value};

/// Readers give up on an implicit key past 1,024 characters, and escapes can make a key six times longer.
const LONG_KEY: usize = 160;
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
        Value::String(text) => match Contents::of(text) {
            contents if contents.fits_block(text) => return block(text, indent, out),
            contents => one_line(text, contents, out),
        },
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
        return out.push_str(&text);
    };
    let dot = if digits.contains('.') { "" } else { ".0" };
    let sign = if power.starts_with(['-', '+']) {
        ""
    } else {
        "+"
    };
    out.extend([digits, dot, "e", sign, power]);
}

fn needs_escape(character: char) -> bool {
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
            let (mut table, mut byte) = ([0; 256], 0);
            while byte < table.len() {
                table[byte] = Contents::of_byte(byte as u8);
                byte += 1;
            }
            table
        };
        // Comparisons vectorise, which pays only for longer texts.
        let (blocks, tail) = text.as_bytes().as_chunks::<32>();
        let in_blocks = blocks
            .as_flattened()
            .iter()
            .fold(0, |found, byte| found | Self::of_byte(*byte));
        Self(
            tail.iter()
                .fold(in_blocks, |found, byte| found | TABLE[usize::from(*byte)]),
        )
    }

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
        self.has(Self::LINE_FEED)
            && !text.starts_with(char::is_whitespace)
            && !text
                .strip_suffix('\n')
                .unwrap_or(text)
                .ends_with(char::is_whitespace)
            && !memchr_iter(b'\n', text.as_bytes()).any(|at| text.as_bytes()[at - 1] == b' ')
            && self.is_printable(text)
    }

    fn fits_plain(self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let starts_safely = match bytes {
            [b'-', b'-', third, ..] => third.is_ascii_alphabetic(),
            [first, ..] => first.is_ascii_alphabetic() || *first == b'/',
            [] => false,
        };
        let is_word =
            || text.len() <= 5 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
        let is_syntax = |at: usize| {
            if bytes[at] == b'#' {
                bytes[at - 1] == b' '
            } else {
                bytes.get(at + 1).is_none_or(|next| *next == b' ')
            }
        };
        let has_syntax =
            || self.has(Self::COLON | Self::HASH) && memchr2_iter(b':', b'#', bytes).any(is_syntax);
        starts_safely
            && !self.has(Self::LINE_FEED)
            && !is_word()
            && !text.ends_with(char::is_whitespace)
            && !has_syntax()
            && self.is_printable(text)
    }
}

fn block(text: &str, indent: usize, out: &mut String) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    let (text, mut start) = (text.strip_suffix('\n').unwrap_or(text), 0);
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
        return out.push_str(text);
    }
    out.push('"');
    let mut rest = text;
    while let Some(at) = rest
        .bytes()
        .position(|b| !(b' '..=b'~').contains(&b) || b == b'"' || b == b'\\')
    {
        out.push_str(&rest[..at]);
        let mut characters = rest[at..].chars();
        match characters.next() {
            Some('\n') => out.push_str("\\n"),
            Some('\t') => out.push_str("\\t"),
            Some('\r') => out.push_str("\\r"),
            Some(special @ ('"' | '\\')) => out.extend(['\\', special]),
            Some(other) if needs_escape(other) => drop(write!(out, "\\u{:04X}", u32::from(other))),
            other => out.extend(other),
        }
        rest = characters.as_str();
    }
    out.push_str(rest);
    out.push('"');
}
