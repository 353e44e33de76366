//! Flow collections in their everyday forms: `{a: b}`, `[a, b]` and JSON.

use serde_json::Value;

use super::{LONGEST_KEY, Reader, plain_key};
use crate::yaml::scalar;

impl<'t> Reader<'t> {
    pub(super) fn flow_value(&mut self) -> Option<Value> {
        match self.byte() {
            b'"' | b'\'' => self.quoted_scalar().map(Value::String),
            b'[' => {
                let first = self.items.len();
                self.flow_members(b']', |reader| {
                    reader.flow_value().map(|item| reader.items.push(item))
                })?;
                self.depth -= 1;
                Some(self.items.drain(first..).collect())
            }
            b'{' => {
                let first = self.entries.len();
                self.flow_members(b'}', Self::flow_entry)?;
                self.finish_map(first)
            }
            _ => self
                .flow_plain()
                .and_then(|text| scalar::resolve(text).into_value(text).ok()),
        }
    }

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

    fn flow_entry(&mut self) -> Option<()> {
        let start = self.at;
        let key = if matches!(self.byte(), b'"' | b'\'') {
            self.quoted_scalar()?
        } else {
            plain_key(self.flow_plain()?)?
        };
        (self.byte() == b':' && self.line_start <= start && self.at - start < LONGEST_KEY)
            .then_some(())?;
        self.at += 1;
        self.next_content()?;
        let value = self.flow_value()?;
        self.entries.push((key, value));
        Some(())
    }

    /// A plain scalar on one line. One that goes on is caught by the caller, which finds no comma next.
    fn flow_plain(&mut self) -> Option<&'t str> {
        let start = self.at;
        (self.starts_plain() && !matches!(self.byte(), b'?' | b':')).then_some(())?;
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
