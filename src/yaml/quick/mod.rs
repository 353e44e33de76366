//! A reader for everyday YAML that is several times quicker than the full scanner.
//!
//! It never reports anything. At the first thing that it is not sure of (an anchor, a tag, a repeated key, any error)
//! it gives up, and the full scanner reads the document instead. Tests and a fuzz target hold the two to one result.

mod flow;
mod scalars;

use std::borrow::Cow;

use rayon::prelude::*;
use serde_json::{Map, Value};

use super::load::{self, Copied};
use super::scalar;
use crate::limits;

/// A List at least this long has its items read side by side.
const PARALLEL_BYTES: usize = 128 * 1024;
/// The scanner refuses implicit keys from 1,024 characters on.
const LONGEST_KEY: usize = 1000;

/// The document's value, or `None` to leave it to the full scanner.
pub fn load(text: &str, copied: &Copied) -> Option<Value> {
    let mut text = Cow::Borrowed(text);
    if !has_only_usual_characters(&text) {
        text = Cow::Owned(
            Some(text.replace("\r\n", "\n")).filter(|text| has_only_usual_characters(text))?,
        );
    }
    if !text.ends_with('\n') {
        text.to_mut().push('\n');
    }
    let mut reader = Reader::new(&text, copied, 0);
    let Some(column) = reader.next_content() else {
        return Some(Value::Null);
    };
    let root = reader.mapping(column, None)?;
    reader.at_end().then_some(root)
}

/// Whether every character is allowed in YAML, and the line feed is the only line break.
fn has_only_usual_characters(text: &str) -> bool {
    // No early exit inside a block, so that the compiler vectorises it.
    let is_simple = |block: &[u8]| {
        block.iter().fold(true, |all, b| {
            all & ((b' '..=b'~').contains(b) | (*b == b'\n') | (*b == b'\t'))
        })
    };
    let is_usual = |c: char| {
        matches!(c, '\n' | '\t')
            || !(c.is_control()
                || matches!(
                    c,
                    '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}'
                ))
    };
    const BLOCK: usize = 512;
    text.as_bytes()
        .chunks(BLOCK)
        .zip((0..).step_by(BLOCK))
        .all(|(block, start)| {
            is_simple(block)
                || text
                    [text.floor_char_boundary(start)..text.ceil_char_boundary(start + block.len())]
                    .chars()
                    .all(is_usual)
        })
}

/// After each value, the reader stands at the next content, or at the end.
struct Reader<'t> {
    /// Ends in a line feed, so scanning a line never runs off it.
    text: &'t str,
    at: usize,
    line_start: usize,
    depth: usize,
    copied: &'t Copied,
    /// Entries of the maps being read, so that each map is allocated once, at its size.
    entries: Vec<(String, Value)>,
    items: Vec<Value>,
}

impl<'t> Reader<'t> {
    fn new(text: &'t str, copied: &'t Copied, depth: usize) -> Self {
        Self {
            text,
            at: 0,
            line_start: 0,
            depth,
            copied,
            entries: Vec::new(),
            items: Vec::new(),
        }
    }

    /// Zero at the end, which the text cannot hold.
    fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn byte(&self) -> u8 {
        self.byte_at(self.at)
    }

    fn is_blank_at(&self, at: usize) -> bool {
        matches!(self.byte_at(at), b' ' | b'\n')
    }

    fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    fn at_sign(&self, sign: u8) -> bool {
        self.byte() == sign && self.is_blank_at(self.at + 1)
    }

    fn at_dash(&self) -> bool {
        self.at_sign(b'-')
    }

    /// The column of the content that the reader stands at.
    fn column(&self) -> Option<usize> {
        (!self.at_end()).then(|| self.at - self.line_start)
    }

    /// Where the spaces that start at `at` end.
    fn after_spaces(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        while let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk::<8>) {
            let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8]);
            if others != 0 {
                return at + others.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        while self.byte_at(at) == b' ' {
            at += 1;
        }
        at
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[from..])
            .map_or(self.text.len(), |length| from + length)
    }

    /// Skips spaces, comments and line ends.
    fn next_content(&mut self) -> Option<usize> {
        loop {
            self.at = self.after_spaces(self.at);
            match self.byte() {
                b'#' => self.at = self.line_end(self.at),
                b'\n' => (self.at, self.line_start) = (self.at + 1, self.at + 1),
                _ => return self.column(),
            }
        }
    }

    /// Skips spaces, and says whether only a comment, if anything, is left on the line.
    fn is_line_over(&mut self) -> bool {
        self.at = self.after_spaces(self.at);
        matches!(self.byte(), b'\n' | b'#')
    }

    fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth < limits::NESTING).then_some(())
    }

    /// A value that may be a map or a list. `parent` is the column of the collection that holds it.
    fn node(&mut self, column: usize, parent: usize) -> Option<Value> {
        if self.at_dash() {
            return self.sequence(column);
        }
        if self.at_sign(b'?') {
            return self.mapping(column, None);
        }
        let (at, line_start) = (self.at, self.line_start);
        match self.key() {
            Some(key) => self.mapping(column, Some(key)),
            None => {
                (self.at, self.line_start) = (at, line_start);
                self.leaf(parent)
            }
        }
    }

    /// A scalar or a flow collection.
    fn leaf(&mut self, parent: usize) -> Option<Value> {
        let value = match self.byte() {
            b'|' | b'>' => self.block_scalar(parent)?.into(),
            b'"' | b'\'' | b'[' | b'{' => self.flow_value().filter(|_| self.is_line_over())?,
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
        let is_key = self.byte() == b':'
            && self.is_blank_at(self.at + 1)
            && self.line_start <= start
            && self.at - start < LONGEST_KEY;
        self.at += 1;
        is_key.then_some(key)
    }

    fn mapping(&mut self, column: usize, mut first_key: Option<String>) -> Option<Value> {
        self.descend()?;
        let first = self.entries.len();
        loop {
            let entry = match first_key.take() {
                None if self.at_sign(b'?') => self.explicit_entry(column)?,
                key => {
                    let key = key.or_else(|| self.key())?;
                    let value = self.entry_value(&key, column)?;
                    (key, value)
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

    fn entry_value(&mut self, key: &str, column: usize) -> Option<Value> {
        if !self.is_line_over() {
            return self.leaf(column);
        }
        match self.next_content() {
            Some(next) if next >= column && self.at_dash() && self.depth == 1 && key == "items" => {
                self.list_items(next)
            }
            Some(next) if next > column || (next == column && self.at_dash()) => {
                self.node(next, column)
            }
            _ => Some(Value::Null),
        }
    }

    /// `? key` and `: value` on lines of their own, as emitters write a long key.
    fn explicit_entry(&mut self, column: usize) -> Option<(String, Value)> {
        self.at = self.after_spaces(self.at + 1);
        let key = self.key_text().filter(|_| self.is_line_over())?;
        (self.next_content() == Some(column) && self.at_sign(b':')).then_some(())?;
        self.at += 1;
        let next = self.next_content().filter(|next| *next > column)?;
        Some((key, self.node(next, column)?))
    }

    fn finish_map(&mut self, first: usize) -> Option<Value> {
        self.depth -= 1;
        let mut map = Map::with_capacity(self.entries.len() - first);
        self.entries
            .drain(first..)
            .all(|(key, value)| map.insert(key, value).is_none())
            .then_some(Value::Object(map))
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
        self.depth -= 1;
        self.column()
            .is_none_or(|next| next <= column)
            .then(|| self.items.drain(first..).collect())
    }

    /// The items of a List, which is how a dump comes: one document that holds every object.
    fn list_items(&mut self, column: usize) -> Option<Value> {
        if self.text.len() - self.at < PARALLEL_BYTES {
            return self.sequence(column);
        }
        let (from, opening) = (self.line_start, format!("\n{}- ", " ".repeat(column)));
        let later = memchr::memmem::find_iter(&self.text.as_bytes()[from..], &opening)
            .map(|at| from + at + 1);
        let starts: Vec<usize> = [from].into_iter().chain(later).collect();
        let (text, copied) = (self.text, self.copied);
        let parts: Option<Vec<Vec<Value>>> = starts
            .par_windows(2)
            .map(|ends| whole_items(&text[ends[0]..ends[1]], column, copied))
            .collect();
        let Some(parts) = parts else {
            return self.sequence(column);
        };
        // Only reading the last item shows where the list ends.
        self.line_start = starts[starts.len() - 1];
        self.at = self.line_start + column;
        let Value::Array(last) = self.sequence(column)? else {
            return None;
        };
        Some(parts.into_iter().flatten().chain(last).collect())
    }
}

/// The items in a stretch of a List. One odd item need not cost all the others their speed.
fn whole_items(text: &str, column: usize, copied: &Copied) -> Option<Vec<Value>> {
    let mut reader = Reader {
        at: column,
        ..Reader::new(text, copied, 1)
    };
    let slowly = || {
        let is_one_item = text
            .lines()
            .skip(1)
            .all(|line| line.bytes().take(column + 1).all(|b| b == b' '));
        load::load(is_one_item.then_some(text)?, copied)
            .ok()
            .filter(|loaded| loaded.warnings.is_empty())
            .map(|loaded| loaded.value)
    };
    match reader
        .sequence(column)
        .filter(|_| reader.at_end())
        .or_else(slowly)?
    {
        Value::Array(items) => Some(items),
        _ => None,
    }
}

fn plain_key(text: &str) -> Option<String> {
    scalar::resolve(text)
        .into_key(text)
        .ok()
        .filter(|_| text != "<<")
}
