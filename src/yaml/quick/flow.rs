//! Flow collections in their everyday forms: `{a: b}`, `[a, b]` and JSON.

use libyaml_safer::ScalarStyle;

use super::reader::{QuickReader, plain_key};
use crate::yaml::tree::{Layout, Tree};

impl<'t, T: Tree> QuickReader<'t, T> {
    pub fn flow_value(&mut self) -> Option<T> {
        match self.byte() {
            b'"' => Some(T::styled(self.quoted_scalar()?, ScalarStyle::DoubleQuoted)),
            b'\'' => Some(T::styled(self.quoted_scalar()?, ScalarStyle::SingleQuoted)),
            b'[' => {
                let first = self.items.len();
                self.flow_members(b']', Self::flow_item)?;
                Some(self.finish_list(first, Layout::Flow))
            }
            b'{' => {
                let first = self.entries.len();
                self.flow_members(b'}', Self::flow_entry)?;
                self.finish_map(first, Layout::Flow)
            }
            _ => T::plain(self.flow_plain()?),
        }
    }

    /// Reads from an opening bracket to past its `closing` one.
    fn flow_members(
        &mut self,
        closing: u8,
        member: impl Fn(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.descend()?;
        loop {
            self.at += 1;
            self.next_content()?;
            if self.byte() != closing {
                member(self)?;
                self.next_content()?;
            }
            match self.byte() {
                b',' => {}
                other => {
                    self.at += 1;
                    return (other == closing).then_some(());
                }
            }
        }
    }

    fn flow_item(&mut self) -> Option<()> {
        let item = self.flow_value()?;
        self.add_item(item)
    }

    fn flow_entry(&mut self) -> Option<()> {
        let start = self.at;
        let key = if matches!(self.byte(), b'"' | b'\'') {
            T::quoted_key(self.quoted_scalar()?)
        } else {
            plain_key::<T>(self.flow_plain()?)?
        };
        if !self.at_colon_of_key(start) {
            return None;
        }
        self.at += 1;
        self.next_content()?;
        let value = self.flow_value()?;
        self.add_entry((key, value))
    }

    /// A plain scalar on one line. One that goes on is caught by the caller, which finds no comma next.
    fn flow_plain(&mut self) -> Option<&'t str> {
        let start = self.at;
        if !self.starts_plain() || matches!(self.byte(), b'?' | b':') {
            return None;
        }
        loop {
            match (self.byte(), self.byte_at(self.at + 1)) {
                (b',' | b']' | b'}' | b'\n', _) | (b':', b' ' | b'\n') | (b' ', b'#') => break,
                (b'[' | b'{' | b'?' | b'\t', _) | (b':', b',' | b'[' | b']' | b'{' | b'}') => {
                    return None;
                }
                _ => self.at += 1,
            }
        }
        Some(self.text[start..self.at].trim_ascii_end())
    }
}
