//! Plain, quoted and block scalars, folded as the full scanner folds them.

use memchr::{memchr2, memchr3};
use serde_json::Value;

use super::Reader;
use crate::yaml::scalar::{self, Plain};

/// Appends what a run of line breaks inside a scalar stands for.
fn fold(breaks: usize, out: &mut String) {
    if breaks == 1 {
        out.push(' ')
    } else {
        out.extend(std::iter::repeat_n('\n', breaks - 1))
    }
}

impl<'t> Reader<'t> {
    pub(super) fn starts_plain(&self) -> bool {
        match self.byte() {
            b'-' | b'?' | b':' => {
                !matches!(self.byte_at(self.at + 1), b' ' | b'\n' | b'\t') && !self.at_marker()
            }
            b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' | b'\''
            | b'"' | b'%' | b'@' | b'`' => false,
            0 | b' ' | b'\t' | b'\n' => false,
            b'.' => !self.at_marker(),
            _ => true,
        }
    }

    /// Whether this may be the start or the end of a document.
    fn at_marker(&self) -> bool {
        self.at == self.line_start
            && matches!(
                self.text.as_bytes()[self.at..].first_chunk(),
                Some(b"---" | b"...")
            )
    }

    /// The first line of a plain scalar.
    pub(super) fn plain_start(&mut self) -> Option<&'t str> {
        if self.starts_plain() {
            self.plain_line()
        } else {
            None
        }
    }

    /// Text up to the line's end, a comment or a key's colon, where the reader then stands.
    fn plain_line(&mut self) -> Option<&'t str> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        loop {
            self.at += next_stop(&bytes[self.at..])?;
            match bytes[self.at] {
                b'\t' => return None,
                b':' if !self.is_blank_at(self.at + 1) => self.at += 1,
                b'#' if bytes[self.at - 1] != b' ' => self.at += 1,
                _ => return Some(self.text[start..self.at].trim_ascii_end()),
            }
        }
    }

    pub(super) fn plain_scalar(&mut self, parent: usize) -> Option<Value> {
        let first = self.plain_start()?;
        let mut joined = String::new();
        while self.byte() == b'\n' {
            let breaks = self.skip_breaks();
            if self.column().is_none_or(|column| column <= parent) || self.byte() == b'#' {
                break;
            }
            if joined.is_empty() {
                joined.reserve(4 * first.len());
                joined.push_str(first);
            }
            fold(breaks, &mut joined);
            joined.push_str(self.plain_line().filter(|line| !line.is_empty())?);
        }
        // A colon here, rather than at the start of the next line, makes a key where none may be.
        if self.byte() == b':' && self.after_spaces(self.line_start) != self.at {
            return None;
        }
        if joined.is_empty() {
            scalar::resolve(first).into_value(first)
        } else {
            Plain::Text.into_value(joined)
        }
        .ok()
    }

    /// From a line feed to the next thing that is not a space or a line feed; returns how many lines that was.
    fn skip_breaks(&mut self) -> usize {
        let mut breaks = 0;
        while self.byte() == b'\n' {
            breaks += 1;
            self.line_start = self.at + 1;
            self.at = self.after_spaces(self.line_start);
        }
        breaks
    }

    pub(super) fn quoted_scalar(&mut self) -> Option<String> {
        let (bytes, quote, mut out) = (self.text.as_bytes(), self.byte(), String::new());
        self.at += 1;
        loop {
            let rest = bytes.get(self.at..)?;
            let end = self.at
                + if quote == b'"' {
                    memchr3(quote, b'\\', b'\n', rest)
                } else {
                    memchr2(quote, b'\n', rest)
                }?;
            let run = &self.text[self.at..end];
            self.at = end + 1;
            match bytes[end] {
                b'\n' => {
                    out.push_str(run.trim_ascii_end());
                    fold(self.quoted_breaks(end)?, &mut out);
                }
                b'\\' => {
                    out.push_str(run);
                    self.escape(&mut out)?;
                }
                b'\'' if self.byte() == b'\'' => {
                    out.extend([run, "'"]);
                    self.at += 1;
                }
                _ if out.is_empty() => return Some(run.to_owned()),
                _ => return Some(out + run),
            }
        }
    }

    fn quoted_breaks(&mut self, line_feed: usize) -> Option<usize> {
        self.at = line_feed;
        let breaks = self.skip_breaks();
        (self.byte() != b'\t' && !self.at_end() && !self.at_marker()).then_some(breaks)
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, out: &mut String) -> Option<()> {
        let letter = self.byte();
        self.at += 1;
        out.push(match letter {
            b'\n' => {
                return self
                    .quoted_breaks(self.at - 1)
                    .map(|breaks| out.extend(std::iter::repeat_n('\n', breaks - 1)));
            }
            b'n' => '\n',
            b't' => '\t',
            b'r' => '\r',
            b'"' | b'\\' | b' ' => char::from(letter),
            b'x' => self.code_point(2)?,
            b'u' => self.code_point(4)?,
            b'U' => self.code_point(8)?,
            _ => return None,
        });
        Some(())
    }

    fn code_point(&mut self, length: usize) -> Option<char> {
        let digits = self
            .text
            .get(self.at..self.at + length)
            .filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
        self.at += length;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }

    pub(super) fn block_scalar(&mut self, parent: usize) -> Option<String> {
        let is_folded = self.byte() == b'>';
        let (chomping, indent) = self.block_header(parent)?;
        let (mut out, mut breaks, mut was_text) = (String::new(), 0, false);
        let mut is_first = true;
        loop {
            let content = self.after_spaces(self.at).min(self.at + indent);
            match self.byte_at(content) {
                b'\n' => breaks += 1,
                b'\t' if content < self.at + indent => return None,
                first if first != 0 && content == self.at + indent => {
                    let is_text = !matches!(first, b' ' | b'\t');
                    if is_folded && was_text && is_text {
                        fold(breaks, &mut out)
                    } else {
                        out.extend(std::iter::repeat_n('\n', breaks))
                    }
                    let end = self.line_end(content);
                    out.push_str(&self.text[content..end]);
                    (self.at, breaks, was_text, is_first) = (end + 1, 1, is_text, false);
                    continue;
                }
                _ => break,
            }
            self.at = content + 1;
        }
        self.line_start = self.at;
        let kept = match chomping {
            b'+' => breaks,
            b'-' => 0,
            _ => usize::from(!is_first),
        };
        out.extend(std::iter::repeat_n('\n', kept));
        Some(out)
    }

    /// The chomping indicator and the content's indentation. Leaves the reader at the start of the next line.
    fn block_header(&mut self, parent: usize) -> Option<(u8, usize)> {
        let (mut chomping, mut indent) = (0, None);
        loop {
            self.at += 1;
            match self.byte() {
                sign @ (b'+' | b'-') if chomping == 0 => chomping = sign,
                digit @ b'1'..=b'9' if indent.is_none() => {
                    indent = Some(parent + usize::from(digit - b'0'))
                }
                _ => break,
            }
        }
        self.is_line_over().then_some(())?;
        self.at = self.line_end(self.at) + 1;
        if let Some(indent) = indent {
            return Some((chomping, indent));
        }
        let (mut line, mut deepest) = (self.at, parent + 1);
        loop {
            let content = self.after_spaces(line);
            deepest = deepest.max(content - line);
            match self.byte_at(content) {
                b'\n' => line = content + 1,
                b'\t' => return None,
                _ => return Some((chomping, deepest)),
            }
        }
    }
}

/// The offset of the first line feed, tab, colon or hash, eight bytes at a time.
fn next_stop(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let stops = below(word, b' ')
            | below(word ^ (ONES * u64::from(b':')), 1)
            | below(word ^ (ONES * u64::from(b'#')), 1);
        if stops & (ONES << 7) != 0 {
            return Some(8 * index + (stops & (ONES << 7)).trailing_zeros() as usize / 8);
        }
    }
    tail.iter()
        .position(|b| matches!(b, b'\n' | b'\t' | b':' | b'#'))
        .map(|at| 8 * words.len() + at)
}
