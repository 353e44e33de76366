//! Writes YAML that kubectl, Helm and YAML 1.2 readers all read as the same data.

use std::fmt::Write;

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
            one_line(key, out);
            out.push('\n');
            pad(indent, out);
        } else {
            one_line(key, out);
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
        Value::String(text) if fits_block(text) => return block(text, indent, out),
        Value::String(text) => one_line(text, out),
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
    let Some((digits, power)) = text.split_once('e') else { return out.push_str(&text) };
    let dot = if digits.contains('.') { "" } else { ".0" };
    let sign = if power.starts_with(['-', '+']) { "" } else { "+" };
    out.extend([digits, dot, "e", sign, power]);
}

fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Whether the text has no character that needs an escape, line feeds aside.
fn is_printable(text: &str) -> bool {
    // No early exit, so that the compiler vectorises the common case.
    let simple = text.bytes().fold(true, |simple, b| simple & ((b' '..=b'~').contains(&b) | (b == b'\n')));
    simple || text.chars().all(|character| character == '\n' || !needs_escape(character))
}

/// Helm trims each document, so a block must not depend on blanks at its ends.
fn fits_block(text: &str) -> bool {
    memchr::memchr(b'\n', text.as_bytes()).is_some()
        && !text.starts_with(char::is_whitespace)
        && !text.strip_suffix('\n').unwrap_or(text).ends_with(char::is_whitespace)
        && !has_pair(text, |first, second| (first == b' ') & (second == b'\n'))
        && is_printable(text)
}

fn has_pair(text: &str, is_wanted: impl Fn(u8, u8) -> bool) -> bool {
    let bytes = text.as_bytes();
    let next = bytes.get(1..).unwrap_or_default();
    bytes.iter().zip(next).fold(false, |found, (first, second)| found | is_wanted(*first, *second))
}

fn block(text: &str, indent: usize, out: &mut String) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in text.split_terminator('\n') {
        if !line.is_empty() {
            pad(indent, out);
            out.push_str(line);
        }
        out.push('\n');
    }
}

fn fits_plain(text: &str) -> bool {
    let starts_safely = match text.as_bytes() {
        [b'-', b'-', third, ..] => third.is_ascii_alphabetic(),
        [first, ..] => first.is_ascii_alphabetic() || *first == b'/',
        [] => false,
    };
    let breaks_plain =
        |first, second| ((first == b':') & (second == b' ')) | ((first == b' ') & (second == b'#')) | (second == b'\n');
    let is_word = || text.len() <= 5 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    starts_safely
        && !is_word()
        && !text.ends_with(|last: char| last == ':' || last.is_whitespace())
        && !has_pair(text, breaks_plain)
        && is_printable(text)
}

fn one_line(text: &str, out: &mut String) {
    if fits_plain(text) {
        return out.push_str(text);
    }
    out.push('"');
    let mut rest = text;
    while let Some(at) = rest.bytes().position(|b| !(b' '..=b'~').contains(&b) || b == b'"' || b == b'\\') {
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
