//! `format`, which fills the clauses of a template such as `'%s has %d ports'` from a list.

use super::arguments::Arguments;
use super::conversions::{scalar_text, with_go_exponent};
use crate::cel::budget::Budget;
use crate::cel::stop::Stop;
use crate::cel::types::Type;
use crate::cel::value::{Outcome, Value};
use crate::hex;

enum Piece<'t> {
    Text(&'t str),
    Clause { verb: char, precision: u8 },
}

fn pieces(template: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((text, clause)) = rest.split_once('%') {
        pieces.push(Piece::Text(text));
        if let Some(after) = clause.strip_prefix('%') {
            pieces.push(Piece::Text("%"));
            rest = after;
            continue;
        }
        let mut precision = 6;
        rest = clause;
        if let Some(number) = clause.strip_prefix('.') {
            rest = number.trim_start_matches(|next: char| next.is_ascii_digit());
            let digits = &number[..number.len() - rest.len()];
            precision = digits
                .parse()
                .map_err(|_| "a clause of the template has no usable precision")?;
        }
        let verb = rest
            .chars()
            .next()
            .filter(|verb| "sdfebxXo".contains(*verb));
        let verb = verb
            .ok_or("a `%` in the template is not followed by one of s, d, f, e, b, x, X and o")?;
        pieces.push(Piece::Clause { verb, precision });
        rest = &rest[1..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

fn unfitting(verb: char) -> String {
    format!("`%{verb}` does not take a value of this type")
}

/// Checks a template against the static types of its values.
pub fn check(template: &str, types: &[&Type]) -> Result<(), String> {
    let mut verbs = Vec::new();
    for piece in pieces(template)? {
        if let Piece::Clause { verb, .. } = piece {
            verbs.push(verb);
        }
    }
    if verbs.len() != types.len() {
        return Err("the template must have as many clauses as there are values".into());
    }
    for (verb, value) in verbs.into_iter().zip(types) {
        let fitting = match value {
            Type::Dyn | Type::Parameter(_) => continue,
            Type::Int | Type::Uint => "sdbxXo",
            Type::Double => "sfe",
            Type::Text => "sfexX",
            Type::Bytes => "sxX",
            Type::Bool => "sb",
            Type::Object(_) | Type::Opaque(_) | Type::Optional(_) => "",
            _ => "s",
        };
        if !fitting.contains(verb) {
            return Err(unfitting(verb));
        }
    }
    Ok(())
}

pub fn format<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let mut values = call.list(1)?.items();
    let mut filled = String::new();
    for piece in pieces(call.text(0)?).map_err(Stop::Error)? {
        match piece {
            Piece::Text(text) => filled += text,
            Piece::Clause { verb, precision } => {
                let value = values
                    .next()
                    .ok_or_else(|| Stop::error("the template has more clauses than values"))??;
                let text = clause(verb, precision.into(), &value, call.budget)?;
                call.budget.work_on_bytes(text.len())?;
                filled += &text;
            }
        }
    }
    Ok(Value::text(&filled))
}

fn clause(
    verb: char,
    precision: usize,
    value: &Value<'_>,
    budget: &Budget,
) -> Result<String, Stop> {
    let text = match (verb, value) {
        ('s', _) => plain(value, budget)?,
        ('X', _) => Some(clause('x', precision, value, budget)?.to_ascii_uppercase()),
        ('f', Value::Double(number)) => Some(grouped(&format!("{number:.precision$}"))),
        ('e', Value::Double(number)) => Some(with_go_exponent(&format!("{number:.precision$e}"))),
        ('b', Value::Bool(truth)) => Some(u8::from(*truth).to_string()),
        ('x', Value::Text(text)) => Some(hex::encode(text.as_bytes())),
        ('x', Value::Bytes(bytes)) => Some(hex::encode(bytes)),
        (_, Value::Int(number)) => in_base(verb, number.unsigned_abs(), *number < 0),
        (_, Value::Uint(number)) => in_base(verb, *number, false),
        _ => None,
    };
    text.ok_or_else(|| Stop::Error(unfitting(verb)))
}

fn in_base(verb: char, magnitude: u64, is_negative: bool) -> Option<String> {
    let sign = if is_negative { "-" } else { "" };
    match verb {
        'd' => Some(format!("{sign}{magnitude}")),
        'b' => Some(format!("{sign}{magnitude:b}")),
        'o' => Some(format!("{sign}{magnitude:o}")),
        'x' => Some(format!("{sign}{magnitude:x}")),
        _ => None,
    }
}

/// The server writes decimals as American English does, with commas between the thousands.
fn grouped(decimal: &str) -> String {
    let mut text = decimal.to_owned();
    let first_digit = usize::from(text.starts_with('-'));
    let mut boundary = text.find('.').unwrap_or(text.len());
    while boundary > first_digit + 3 {
        boundary -= 3;
        text.insert(boundary, ',');
    }
    text
}

/// What `%s` makes of a value.
fn plain(value: &Value<'_>, budget: &Budget) -> Result<Option<String>, Stop> {
    let mut parts = Vec::new();
    Ok(match value {
        Value::Null => Some("null".into()),
        Value::Type(name) => Some((*name).into()),
        Value::List(list) => {
            for item in list.items() {
                parts.push(as_literal(&item?, budget)?);
            }
            Some(format!("[{}]", parts.join(", ")))
        }
        Value::Map(map) => {
            for (key, entry) in map.entries() {
                parts.push(format!(
                    "{}:{}",
                    as_literal(&key, budget)?,
                    as_literal(&entry?, budget)?
                ));
            }
            parts.sort();
            Some(format!("{{{}}}", parts.join(", ")))
        }
        _ => scalar_text(value),
    })
}

/// What `%s` makes of a value inside a list or a map.
fn as_literal(value: &Value<'_>, budget: &Budget) -> Result<String, Stop> {
    let text = plain(value, budget)?.ok_or_else(|| Stop::Error(unfitting('s')))?;
    budget.work_on_bytes(text.len() + 32)?;
    Ok(match value {
        Value::Text(_) => quoted(&text),
        Value::Bytes(_) => format!("b{}", quoted(&text)),
        Value::Double(number) => format!("{number:.6}"),
        Value::Duration(_) => format!("duration(\"{text}\")"),
        Value::Timestamp(_) => format!("timestamp(\"{text}\")"),
        _ => text,
    })
}

/// What `strings.quote` gives.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '\x07' => quoted += "\\a",
            '\x08' => quoted += "\\b",
            '\x0b' => quoted += "\\v",
            '\x0c' => quoted += "\\f",
            '\n' | '\r' | '\t' | '\\' | '"' => quoted.extend(character.escape_default()),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
