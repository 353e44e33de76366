//! Helm's values as data: how files merge, and what `--set` means.

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostics, Severity};
use crate::path::Segment;
use crate::yaml::{self, Source};

/// Helm refuses a larger list index too.
const LARGEST_INDEX: usize = 65_536;
/// Each index fills a list up to itself, so a short text could otherwise take gigabytes.
const LARGEST_SUM_OF_INDEXES: usize = 2 * LARGEST_INDEX;

/// The first document of a text. An error says what is wrong, and never quotes the text.
pub fn parse(text: impl Into<Vec<u8>>) -> Result<Value, String> {
    let mut messages = Diagnostics::default();
    match yaml::read(Source::new("", text), &mut messages) {
        Ok(documents) => Ok(documents
            .into_iter()
            .next()
            .map(|parsed| parsed.value)
            .unwrap_or_default()),
        Err(_) => {
            let problem = messages
                .into_iter()
                .find(|message| message.severity() == Severity::Error);
            let line = problem.and_then(|problem| problem.line());
            Err(line.map_or("it is not YAML".to_owned(), |line| {
                format!("its line {line} is not YAML")
            }))
        }
    }
}

pub fn parse_map(text: impl Into<Vec<u8>>) -> Result<Value, String> {
    match parse(text)? {
        Value::Null => Ok(json!({})),
        map @ Value::Object(_) => Ok(map),
        _ => Err("it is not a map".to_owned()),
    }
}

/// Maps merge, and all else is replaced. A null stays, since it tells Helm to drop a default.
pub fn merge(values: &mut Value, stronger: &Value) {
    match (values, stronger) {
        (Value::Object(map), Value::Object(stronger)) => {
            for (key, value) in stronger {
                merge(map.entry(key).or_insert(Value::Null), value);
            }
        }
        (values, stronger) => values.clone_from(stronger),
    }
}

/// One `PATH=VALUE` of a `--set`.
pub struct Assignment {
    pub path: Vec<Segment>,
    pub value: Value,
}

/// It follows `strvals/parser.go` of Helm. With `as_strings` it reads as `--set-string` does.
pub fn assignments(text: &str, as_strings: bool) -> Result<Vec<Assignment>, String> {
    let value_of = |written: &str| typed(unescaped(written), as_strings);
    let mut found = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (key, after) =
            split_at_sign(rest, '=').ok_or("a comma starts a further key, which has no value")?;
        let value;
        if let Some(list) = after.strip_prefix('{') {
            let (items, after) = split_at_sign(list, '}').ok_or("a list has no closing brace")?;
            value = split_all(items, ',').into_iter().map(value_of).collect();
            rest = after.strip_prefix(',').unwrap_or(after);
        } else {
            let (written, after) = split_at_sign(after, ',').unwrap_or((after, ""));
            value = value_of(written);
            rest = after;
        }
        found.push(Assignment {
            path: path_of(key)?,
            value,
        });
    }
    check_indexes(found.iter().flat_map(|assignment| &assignment.path))?;
    Ok(found)
}

fn check_indexes<'s>(segments: impl Iterator<Item = &'s Segment>) -> Result<(), String> {
    if segments.filter_map(Segment::as_index).sum::<usize>() > LARGEST_SUM_OF_INDEXES {
        return Err("its list indexes are too large".to_owned());
    }
    Ok(())
}

pub fn path_of(key: &str) -> Result<Vec<Segment>, String> {
    let mut path = Vec::new();
    for part in split_all(key, '.') {
        let mut pieces = split_all(part, '[').into_iter();
        path.extend(pieces.next().map(|name| Segment::Key(unescaped(name))));
        for piece in pieces {
            let index = piece
                .strip_suffix(']')
                .and_then(|digits| digits.parse().ok());
            path.push(Segment::Index(
                index
                    .filter(|index| *index <= LARGEST_INDEX)
                    .ok_or("a list index is malformed")?,
            ));
        }
    }
    if path.len() > crate::limits::NESTING {
        return Err("the path is too deep".to_owned());
    }
    check_indexes(path.iter())?;
    Ok(path)
}

impl Assignment {
    pub fn apply(&self, mut values: &mut Value) {
        for segment in &self.path {
            if let Some(index) = segment.as_index() {
                let mut items = values
                    .as_array_mut()
                    .map(std::mem::take)
                    .unwrap_or_default();
                items.resize(items.len().max(index + 1), Value::Null);
                *values = items.into();
                values = &mut values[index];
            } else {
                if !values.is_object() {
                    *values = json!({});
                }
                values = &mut values[segment.as_key().unwrap_or_default()];
            }
        }
        values.clone_from(&self.value);
    }
}

/// Splits at the first `sign` that no backslash escapes.
fn split_at_sign(text: &str, sign: char) -> Option<(&str, &str)> {
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character == sign {
            return Some((&text[..at], &text[at + 1..]));
        }
    }
    None
}

fn split_all(mut text: &str, sign: char) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some((part, rest)) = split_at_sign(text, sign) {
        parts.push(part);
        text = rest;
    }
    parts.push(text);
    parts
}

fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        plain.extend(if character == '\\' {
            characters.next()
        } else {
            Some(character)
        });
    }
    plain
}

fn typed(text: String, as_string: bool) -> Value {
    let is_word = |word: &str| !as_string && text.eq_ignore_ascii_case(word);
    let has_leading_zero = text.starts_with('0') && text != "0";
    match text.parse::<i64>() {
        Ok(number) if !as_string && !has_leading_zero => number.into(),
        _ if is_word("true") => true.into(),
        _ if is_word("false") => false.into(),
        _ if is_word("null") => Value::Null,
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_has_helms_types_lists_and_escapes() {
        let mut values = json!({"kept": 1});
        for assignment in assignments(r"a\.b.c[1].d=7,e={x,True},f=007,g=p\,q", false).unwrap() {
            assignment.apply(&mut values);
        }
        let expected = json!({"kept": 1, "a.b": {"c": [null, {"d": 7}]}, "e": ["x", true], "f": "007", "g": "p,q"});
        assert_eq!(values, expected);
        assert!(assignments("a=x,y", false).is_err());
    }

    #[test]
    fn indexes_cannot_add_up_to_huge_lists() {
        assert!(assignments("a[65536]=1", false).is_ok());
        assert!(assignments("a[65536]=1,b[65536]=1,c[65536]=1", false).is_err());
        assert!(path_of("a[65536][65536][65536]").is_err());
    }
}
