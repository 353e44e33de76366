//! Maps and lists that are laid out by indentation.

use libyaml_safer::ScalarStyle;
use rayon::prelude::*;

use super::reader::{QuickReader, plain_key};
use crate::yaml::load::Copied;
use crate::yaml::tree::{Layout, Tree};

/// A List at least this long has its items read side by side.
const PARALLEL_BYTES: usize = 128 * 1024;

impl<T: Tree> QuickReader<'_, T> {
    /// A value that may be a map or a list. `parent` is the column of the collection that holds it.
    fn node(&mut self, column: usize, parent: usize) -> Option<T> {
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
    fn leaf(&mut self, parent: usize) -> Option<T> {
        let value = match self.byte() {
            b'|' => T::styled(self.block_scalar(parent)?, ScalarStyle::Literal),
            b'>' => T::styled(self.block_scalar(parent)?, ScalarStyle::Folded),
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

    fn key_text(&mut self) -> Option<T::Key> {
        if matches!(self.byte(), b'"' | b'\'') {
            self.quoted_scalar().map(T::quoted_key)
        } else {
            plain_key::<T>(self.plain_start()?)
        }
    }

    /// Reads `key:`.
    fn key(&mut self) -> Option<T::Key> {
        let start = self.at;
        let key = self.key_text()?;
        let is_key = self.at_colon_of_key(start) && self.is_blank_at(self.at + 1);
        self.at += 1;
        is_key.then_some(key)
    }

    /// `first_key` is the key that the caller had to read to see that this is a map.
    pub fn mapping(&mut self, column: usize, mut first_key: Option<T::Key>) -> Option<T> {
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
                _ => return self.finish_map(first, Layout::Block),
            }
        }
    }

    /// Reads the value of a key that has just been read.
    fn entry(&mut self, key: T::Key, column: usize) -> Option<(T::Key, T)> {
        let key_end = self.at;
        if !self.is_line_over() {
            return Some((key, self.leaf(column)?));
        }
        let value = match self.next_content() {
            Some(next) if next >= column && self.at_dash() => {
                if self.depth == 1 && self.text[..key_end].ends_with("items:") {
                    self.list_items(next)?
                } else {
                    self.sequence(next)?
                }
            }
            Some(next) if next > column => self.node(next, column)?,
            _ => T::plain("")?,
        };
        Some((key, value))
    }

    /// `? key` and `: value` on lines of their own, as emitters write a long key.
    fn explicit_entry(&mut self, column: usize) -> Option<(T::Key, T)> {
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

    fn sequence(&mut self, column: usize) -> Option<T> {
        self.descend()?;
        let first = self.items.len();
        while self.column() == Some(column) && self.at_dash() {
            self.at += 1;
            let item = match self.next_content() {
                Some(next) if next > column => self.node(next, column)?,
                _ => T::plain("")?,
            };
            self.items.push(item);
        }
        if self.column().is_some_and(|next| next > column) {
            return None;
        }
        Some(self.finish_list(first, Layout::Block))
    }

    /// The items of a List, which is how a dump comes: one document that holds every object.
    fn list_items(&mut self, column: usize) -> Option<T> {
        if self.text.len() - self.at < PARALLEL_BYTES {
            return self.sequence(column);
        }
        let starts = self.item_starts(column);
        let text = self.text;
        let copied = self.copied;
        let stretches: Option<Vec<Vec<T>>> = starts
            .par_windows(2)
            .map(|ends| whole_items(&text[ends[0]..ends[1]], column, copied))
            .collect();
        let Some(stretches) = stretches else {
            return self.sequence(column);
        };
        // Only reading the last item shows where the list ends.
        self.line_start = starts[starts.len() - 1];
        self.at = self.line_start + column;
        let last = self.sequence(column)?.into_items()?;
        let items = stretches.into_iter().flatten().chain(last);
        Some(T::list(items, Layout::Block))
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
fn whole_items<T: Tree>(text: &str, column: usize, copied: &Copied) -> Option<Vec<T>> {
    let mut reader = QuickReader {
        at: column,
        depth: 1,
        ..QuickReader::<T>::new(text, copied)
    };
    if let Some(list) = reader.sequence(column)
        && reader.at_end()
    {
        return list.into_items();
    }
    let is_inside_item = |line: &str| line.bytes().take(column + 1).all(|byte| byte == b' ');
    if !text.lines().skip(1).all(is_inside_item) {
        return None;
    }
    T::scanned(text, copied)?.into_items()
}
