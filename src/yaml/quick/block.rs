//! Maps and lists that are laid out by indentation.

use rayon::prelude::*;
use serde_json::Value;

use super::reader::{QuickReader, plain_key};
use crate::yaml::load::{self, Copied};

/// A List at least this long has its items read side by side.
const PARALLEL_BYTES: usize = 128 * 1024;

impl QuickReader<'_> {
    /// A value that may be a map or a list. `parent` is the column of the collection that holds it.
    fn node(&mut self, column: usize, parent: usize) -> Option<Value> {
        if self.at_dash() {
            return self.sequence(column);
        }
        if self.at_sign(b'?') {
            return self.mapping(column, None);
        }
        let start = self.at;
        let line_start = self.line_start;
        if let Some(key) = self.key() {
            return self.mapping(column, Some(key));
        }
        self.at = start;
        self.line_start = line_start;
        self.leaf(parent)
    }

    /// A scalar or a flow collection.
    fn leaf(&mut self, parent: usize) -> Option<Value> {
        let value = match self.byte() {
            b'|' | b'>' => self.block_scalar(parent)?.into(),
            b'"' | b'\'' | b'[' | b'{' => {
                let value = self.flow_value()?;
                if !self.is_line_over() {
                    return None;
                }
                value
            }
            _ => self.plain_scalar(parent)?,
        };
        self.next_content();
        Some(value)
    }

    fn key_text(&mut self) -> Option<String> {
        if matches!(self.byte(), b'"' | b'\'') {
            self.quoted_scalar()
        } else {
            plain_key(self.plain_start()?)
        }
    }

    /// Reads `key:`.
    fn key(&mut self) -> Option<String> {
        let start = self.at;
        let key = self.key_text()?;
        let is_key = self.at_colon_of_key(start) && self.is_blank_at(self.at + 1);
        self.at += 1;
        is_key.then_some(key)
    }

    /// `first_key` is the key that the caller had to read to see that this is a map.
    pub fn mapping(&mut self, column: usize, mut first_key: Option<String>) -> Option<Value> {
        self.descend()?;
        let first = self.entries.len();
        loop {
            let entry = match first_key.take() {
                Some(key) => self.entry(key, column)?,
                None if self.at_sign(b'?') => self.explicit_entry(column)?,
                None => {
                    let key = self.key()?;
                    self.entry(key, column)?
                }
            };
            self.entries.push(entry);
            match self.column() {
                Some(next) if next > column => return None,
                Some(next) if next == column => {}
                _ => return self.finish_map(first),
            }
        }
    }

    /// Reads the value of a key that has just been read.
    fn entry(&mut self, key: String, column: usize) -> Option<(String, Value)> {
        if !self.is_line_over() {
            return Some((key, self.leaf(column)?));
        }
        let value = match self.next_content() {
            Some(next) if next >= column && self.at_dash() => {
                if self.depth == 1 && key == "items" {
                    self.list_items(next)?
                } else {
                    self.sequence(next)?
                }
            }
            Some(next) if next > column => self.node(next, column)?,
            _ => Value::Null,
        };
        Some((key, value))
    }

    /// `? key` and `: value` on lines of their own, as emitters write a long key.
    fn explicit_entry(&mut self, column: usize) -> Option<(String, Value)> {
        self.at = self.after_spaces(self.at + 1);
        let key = self.key_text()?;
        if !self.is_line_over() {
            return None;
        }
        if self.next_content()? != column || !self.at_sign(b':') {
            return None;
        }
        self.at += 1;
        let next = self.next_content()?;
        if next <= column {
            return None;
        }
        Some((key, self.node(next, column)?))
    }

    fn sequence(&mut self, column: usize) -> Option<Value> {
        self.descend()?;
        let first = self.items.len();
        while self.column() == Some(column) && self.at_dash() {
            self.at += 1;
            let item = match self.next_content() {
                Some(next) if next > column => self.node(next, column)?,
                _ => Value::Null,
            };
            self.items.push(item);
        }
        if self.column().is_some_and(|next| next > column) {
            return None;
        }
        Some(self.finish_list(first))
    }

    /// The items of a List, which is how a dump comes: one document that holds every object.
    fn list_items(&mut self, column: usize) -> Option<Value> {
        if self.text.len() - self.at < PARALLEL_BYTES {
            return self.sequence(column);
        }
        let starts = self.item_starts(column);
        let stretches: Option<Vec<Vec<Value>>> = starts
            .par_windows(2)
            .map(|ends| whole_items(&self.text[ends[0]..ends[1]], column, self.copied))
            .collect();
        let Some(stretches) = stretches else {
            return self.sequence(column);
        };
        // Only reading the last item shows where the list ends.
        self.line_start = starts[starts.len() - 1];
        self.at = self.line_start + column;
        let last = into_items(self.sequence(column)?)?;
        Some(stretches.into_iter().flatten().chain(last).collect())
    }

    /// The start of this line, and of each later one that has a dash in this column.
    fn item_starts(&self, column: usize) -> Vec<usize> {
        let from = self.line_start;
        let opening = format!("\n{}- ", " ".repeat(column));
        let line_feeds = memchr::memmem::find_iter(&self.text.as_bytes()[from..], &opening);
        let later = line_feeds.map(|at| from + at + 1);
        std::iter::once(from).chain(later).collect()
    }
}

/// The items in a stretch of a List. One odd item need not cost all the others their speed.
fn whole_items(text: &str, column: usize, copied: &Copied) -> Option<Vec<Value>> {
    let mut reader = QuickReader {
        at: column,
        depth: 1,
        ..QuickReader::new(text, copied)
    };
    if let Some(list) = reader.sequence(column)
        && reader.at_end()
    {
        return into_items(list);
    }
    let is_inside_item = |line: &str| line.bytes().take(column + 1).all(|byte| byte == b' ');
    if !text.lines().skip(1).all(is_inside_item) {
        return None;
    }
    let loaded = load::load(text, copied).ok()?;
    if !loaded.warnings.is_empty() {
        return None;
    }
    into_items(loaded.value)
}

fn into_items(list: Value) -> Option<Vec<Value>> {
    match list {
        Value::Array(items) => Some(items),
        _ => None,
    }
}
