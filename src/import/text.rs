//! Spells YAML for a person to keep: what is small stands on one line, and a text of several lines is a block.

use serde_json::Value;

use crate::object::{Map, ValueExt};
use crate::yaml::{self, needs_escape};

const LINE_WIDTH: usize = 110;
/// How many brackets a reader is asked to follow on one line.
const DEEPEST_LINE: usize = 4;
/// YAML readers give up on a key that is much longer, unless it is marked as one.
const LONGEST_KEY: usize = 160;
const AMOUNT_SUFFIXES: [&str; 9] = ["m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti"];

/// A line of comment, and the dotted path of the key that it stands above.
pub struct KeyComment {
    pub path: &'static str,
    pub text: &'static str,
}

#[derive(Default)]
pub struct Style {
    pub comments: &'static [KeyComment],
    /// The dotted paths of maps and lists that people add to, and that therefore never stand on one line.
    pub open_paths: &'static [&'static str],
}

pub fn manifest(body: &Value) -> String {
    document(body, &Style::default())
}

/// One document. The value is a map.
pub fn document(value: &Value, style: &Style) -> String {
    let mut writer = Writer {
        out: String::new(),
        style,
    };
    if let Value::Object(map) = value {
        writer.map(map, "", 0);
    }
    writer.out
}

struct Writer<'c> {
    out: String,
    style: &'c Style,
}

impl Writer<'_> {
    /// The first key goes where the output ends, which is at `indent`.
    fn map(&mut self, map: &Map, path: &str, indent: usize) {
        for (position, (key, value)) in map.iter().enumerate() {
            if position > 0 {
                self.pad(indent);
            }
            let path = format!("{path}.{key}");
            if let Some(comment) = self.comment_at(&path) {
                self.out.push_str(&format!("# {comment}\n"));
                self.pad(indent);
            }
            let key = quoted_if_needed(key);
            if key.len() > LONGEST_KEY {
                self.out.push_str(&format!("? {key}\n"));
                self.pad(indent);
            } else {
                self.out.push_str(&key);
            }
            self.out.push(':');
            self.entry_value(value, &path, indent, indent + key.len() + ": ".len());
        }
    }

    fn comment_at(&self, path: &str) -> Option<&'static str> {
        let comment = self
            .style
            .comments
            .iter()
            .find(|row| row.path == &path[1..])?;
        Some(comment.text)
    }

    fn entry_value(&mut self, value: &Value, path: &str, indent: usize, column: usize) {
        let is_open = !value.is_zero() && self.style.open_paths.contains(&&path[1..]);
        let inner = indent + 2;
        if let Some(line) = on_one_line(value, column).filter(|_| !is_open) {
            self.out.push_str(&format!(" {line}\n"));
            return;
        }
        if value.is_object() || value.is_array() {
            self.out.push('\n');
            self.pad(inner);
        } else {
            self.out.push(' ');
        }
        self.on_several_lines(value, path, inner);
    }

    fn list(&mut self, items: &[Value], path: &str, indent: usize) {
        let item_path = format!("{path}.*");
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                self.pad(indent);
            }
            self.out.push_str("- ");
            match on_one_line(item, indent + 2) {
                Some(line) => self.out.push_str(&format!("{line}\n")),
                None => self.on_several_lines(item, &item_path, indent + 2),
            }
        }
    }

    fn on_several_lines(&mut self, value: &Value, path: &str, indent: usize) {
        match value {
            Value::Object(map) => self.map(map, path, indent),
            Value::Array(items) => self.list(items, path, indent),
            other => self.block(other.text(), indent),
        }
    }

    fn block(&mut self, text: &str, indent: usize) {
        self.out.push('|');
        if text.starts_with(char::is_whitespace) {
            self.out.push('2');
        }
        if !text.ends_with('\n') {
            self.out.push('-');
        } else if text.ends_with("\n\n") {
            self.out.push('+');
        }
        self.out.push('\n');
        for line in text.lines() {
            if !line.is_empty() {
                self.pad(indent);
            }
            self.out.push_str(line);
            self.out.push('\n');
        }
    }

    fn pad(&mut self, width: usize) {
        self.out.push_str(&" ".repeat(width));
    }
}

/// The value as it would stand from `column` on, unless it reads better on several lines.
fn on_one_line(value: &Value, column: usize) -> Option<String> {
    match value {
        Value::String(text) if fits_block(text) => None,
        Value::Object(_) | Value::Array(_) if value.depth() > DEEPEST_LINE => None,
        Value::Object(_) | Value::Array(_) if !value.is_zero() => {
            let mut line = String::new();
            write_flow(value, LINE_WIDTH.saturating_sub(column), &mut line)?;
            Some(line)
        }
        _ => Some(leaf(value)),
    }
}

/// Gives up once `out` is longer than `room`, and at anything that is easier to read and to change line by line.
fn write_flow(value: &Value, room: usize, out: &mut String) -> Option<()> {
    match value {
        Value::Object(map) => {
            // Keys with a prefix are those of labels and annotations.
            let has_prefixed_keys = map.len() > 1 && map.keys().any(|key| key.contains('/'));
            if has_prefixed_keys || map.contains_key("image") {
                return None;
            }
            out.push('{');
            for (position, (key, child)) in map.iter().enumerate() {
                if position > 0 {
                    out.push_str(", ");
                }
                out.push_str(&flow_text(key)?);
                out.push_str(": ");
                write_flow(child, room, out)?;
            }
            out.push('}');
        }
        Value::Array(items) => {
            if items.len() > 1 && items.iter().any(Value::is_object) {
                return None;
            }
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                if position > 0 {
                    out.push_str(", ");
                }
                write_flow(item, room, out)?;
            }
            out.push(']');
        }
        Value::String(text) => out.push_str(&flow_text(text)?),
        other => out.push_str(&leaf(other)),
    }
    (out.len() <= room).then_some(())
}

fn flow_text(text: &str) -> Option<String> {
    if text.len() > LINE_WIDTH || text.contains('\n') {
        return None;
    }
    let spelt = quoted_if_needed(text);
    if spelt.starts_with('"') || !spelt.contains([',', '[', ']', '{', '}', ':', '?']) {
        return Some(spelt);
    }
    Some(quoted(text))
}

fn leaf(value: &Value) -> String {
    match value {
        Value::String(text) => quoted_if_needed(text),
        other => yaml::to_yaml(other).trim_end().to_owned(),
    }
}

fn quoted_if_needed(text: &str) -> String {
    if is_amount(text) {
        text.to_owned()
    } else if text.contains('\n') {
        quoted(text)
    } else {
        yaml::to_yaml(&text.into()).trim_end().to_owned()
    }
}

fn quoted(text: &str) -> String {
    let mut spelt = String::from('"');
    for character in text.chars() {
        match character {
            '\n' | '"' | '\\' => spelt.extend(character.escape_default()),
            _ if needs_escape(character) => spelt += &format!("\\u{:04X}", u32::from(character)),
            _ => spelt.push(character),
        }
    }
    spelt + "\""
}

/// An amount such as `250m` starts with a digit, and yet no reader takes it for a number.
fn is_amount(text: &str) -> bool {
    let suffix = text.trim_start_matches(|character: char| character.is_ascii_digit());
    suffix.len() < text.len() && AMOUNT_SUFFIXES.contains(&suffix)
}

fn fits_block(text: &str) -> bool {
    let is_printable = |character: char| "\n\t".contains(character) || !needs_escape(character);
    let last_line = text.lines().next_back().unwrap_or_default();
    let ends_in_blanks = !last_line.is_empty() && last_line.trim().is_empty();
    text.contains('\n')
        && !text.trim().is_empty()
        && !ends_in_blanks
        && text.chars().all(is_printable)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;
    use serde_json::json;

    use super::*;
    use crate::object::parse;

    #[test]
    fn any_text_reads_back_as_a_key_a_value_and_an_item() {
        let texts = "[ \\t\\n\\r\\-a1m:#,\\[{?'\"\\\\.é\\x{85}\\x{a0}]{0,7}";
        let outcome = TestRunner::deterministic().run(&[texts; 8], |texts| {
            for text in texts {
                let spec = json!({&text: [text, [text], {"a": text}], "b": {"c": text}, "d": text});
                let value = json!({"apiVersion": "v1", "kind": "Test", "spec": spec});
                let written = manifest(&value);
                let twice = parse(&format!("{written}---\n{written}"));
                prop_assert_eq!(twice[0].body(), &value, "{}", written);
                prop_assert_eq!(twice[1].body(), &value, "{}", written);
            }
            Ok(())
        });
        outcome.unwrap();
    }
}
