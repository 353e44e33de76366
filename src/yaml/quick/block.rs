//! Maps and lists that are laid out by indentation.

use libyaml_safer::ScalarStyle;

use super::reader::{QuickReader, plain_key};

use crate::yaml::tree::{Layout, Tree};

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
            self.add_entry(entry)?;
            match self.column() {
                Some(next) if next > column => return None,
                Some(next) if next == column => {}
                _ => return self.finish_map(first, Layout::Block),
            }
        }
    }

    /// Reads the value of a key that has just been read.
    fn entry(&mut self, key: T::Key, column: usize) -> Option<(T::Key, T)> {
        if !self.is_line_over() {
            return Some((key, self.leaf(column)?));
        }
        let value = match self.next_content() {
            Some(next) if next >= column && self.at_dash() => self.sequence(next)?,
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

    /// One item of a list, from its dash on.
    pub fn item(&mut self, column: usize) -> Option<T> {
        self.at += 1;
        match self.next_content() {
            Some(next) if next > column => self.node(next, column),
            _ => T::plain(""),
        }
    }

    fn sequence(&mut self, column: usize) -> Option<T> {
        self.descend()?;
        let first = self.items.len();
        while self.column() == Some(column) && self.at_dash() {
            let item = self.item(column)?;
            self.add_item(item)?;
        }
        if self.column().is_some_and(|next| next > column) {
            return None;
        }
        Some(self.finish_list(first, Layout::Block))
    }
}
