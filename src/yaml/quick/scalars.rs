//! Plain, quoted and block scalars, folded as the full scanner folds them.

use memchr::{memchr2, memchr3};

use super::reader::QuickReader;
use crate::yaml::tree::Tree;

/// What a block scalar does with the line breaks at its end.
#[derive(Clone, Copy)]
enum Chomping {
    /// It keeps one.
    Clip,
    /// With `-`, it keeps none.
    Strip,
    /// With `+`, it keeps all.
    Keep,
}

struct BlockHeader {
    chomping: Chomping,
    /// The column of the scalar's lines.
    indent: usize,
}

/// Appends what a run of line breaks inside a scalar stands for.
fn fold(breaks: usize, out: &mut String) {
    if breaks == 1 {
        out.push(' ');
    } else {
        push_line_feeds(breaks - 1, out);
    }
}

fn push_line_feeds(count: usize, out: &mut String) {
    out.extend(std::iter::repeat_n('\n', count));
}

impl<'t, T: Tree> QuickReader<'t, T> {
    pub fn starts_plain(&self) -> bool {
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
    pub fn plain_start(&mut self) -> Option<&'t str> {
        if self.starts_plain() {
            self.plain_line()
        } else {
            None
        }
    }

    /// Text up to the line's end, a comment or a key's colon, where the reader then stands.
    fn plain_line(&mut self) -> Option<&'t str> {
        let bytes = self.text.as_bytes();
        let start = self.at;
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

    pub fn plain_scalar(&mut self, parent: usize) -> Option<T> {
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
            let line = self.plain_line()?;
            if line.is_empty() {
                return None;
            }
            joined.push_str(line);
        }
        // A colon here, rather than at the start of the next line, makes a key where none may be.
        if self.byte() == b':' && self.after_spaces(self.line_start) != self.at {
            return None;
        }
        if joined.is_empty() {
            T::plain(first)
        } else {
            T::plain(&joined)
        }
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

    pub fn quoted_scalar(&mut self) -> Option<String> {
        let bytes = self.text.as_bytes();
        let quote = self.byte();
        let mut out = String::new();
        self.at += 1;
        loop {
            let rest = bytes.get(self.at..)?;
            let length = if quote == b'"' {
                memchr3(quote, b'\\', b'\n', rest)?
            } else {
                memchr2(quote, b'\n', rest)?
            };
            let end = self.at + length;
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

    /// Skips the line breaks inside a quoted scalar, and counts them.
    fn quoted_breaks(&mut self, line_feed: usize) -> Option<usize> {
        self.at = line_feed;
        let breaks = self.skip_breaks();
        (self.byte() != b'\t' && !self.at_end() && !self.at_marker()).then_some(breaks)
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, out: &mut String) -> Option<()> {
        let letter = self.byte();
        self.at += 1;
        let character = match letter {
            b'\n' => {
                let breaks = self.quoted_breaks(self.at - 1)?;
                push_line_feeds(breaks - 1, out);
                return Some(());
            }
            b'n' => '\n',
            b't' => '\t',
            b'r' => '\r',
            b'"' | b'\\' | b' ' => char::from(letter),
            b'x' => self.code_point(2)?,
            b'u' => self.code_point(4)?,
            b'U' => self.code_point(8)?,
            _ => return None,
        };
        out.push(character);
        Some(())
    }

    fn code_point(&mut self, length: usize) -> Option<char> {
        let digits = self.text.get(self.at..self.at + length)?;
        if !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        self.at += length;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }

    pub fn block_scalar(&mut self, parent: usize) -> Option<String> {
        let is_folded = self.byte() == b'>';
        let BlockHeader { chomping, indent } = self.block_header(parent)?;
        let mut out = String::new();
        // These are the line breaks since the last line that had content.
        let mut breaks = 0;
        let mut has_lines = false;
        let mut was_text = false;
        loop {
            let content = self.after_spaces(self.at).min(self.at + indent);
            let is_indented = content == self.at + indent;
            match self.byte_at(content) {
                b'\n' => {
                    breaks += 1;
                    self.at = content + 1;
                }
                b'\t' if !is_indented => return None,
                first if first != 0 && is_indented => {
                    // A line that is indented further is never folded into its neighbours.
                    let is_text = !matches!(first, b' ' | b'\t');
                    if is_folded && was_text && is_text {
                        fold(breaks, &mut out);
                    } else {
                        push_line_feeds(breaks, &mut out);
                    }
                    let end = self.line_end(content);
                    out.push_str(&self.text[content..end]);
                    self.at = end + 1;
                    breaks = 1;
                    has_lines = true;
                    was_text = is_text;
                }
                _ => break,
            }
        }
        self.line_start = self.at;
        let kept = match chomping {
            Chomping::Keep => breaks,
            Chomping::Strip => 0,
            Chomping::Clip => usize::from(has_lines),
        };
        push_line_feeds(kept, &mut out);
        Some(out)
    }

    /// Leaves the reader at the start of the next line.
    fn block_header(&mut self, parent: usize) -> Option<BlockHeader> {
        let mut chomping = None;
        let mut indent = None;
        loop {
            self.at += 1;
            match self.byte() {
                b'+' if chomping.is_none() => chomping = Some(Chomping::Keep),
                b'-' if chomping.is_none() => chomping = Some(Chomping::Strip),
                digit @ b'1'..=b'9' if indent.is_none() => {
                    indent = Some(parent + usize::from(digit - b'0'));
                }
                _ => break,
            }
        }
        if !self.is_line_over() {
            return None;
        }
        self.at = self.line_end(self.at) + 1;
        Some(BlockHeader {
            chomping: chomping.unwrap_or(Chomping::Clip),
            indent: indent.or_else(|| self.detected_indent(parent))?,
        })
    }

    /// The deepest indentation up to the first line that has content.
    fn detected_indent(&self, parent: usize) -> Option<usize> {
        let mut line = self.at;
        let mut deepest = parent + 1;
        loop {
            let content = self.after_spaces(line);
            deepest = deepest.max(content - line);
            match self.byte_at(content) {
                b'\n' => line = content + 1,
                b'\t' => return None,
                _ => return Some(deepest),
            }
        }
    }
}

/// A word in which each byte is 1.
const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Sets the top bit of the first byte that is below `limit`. Those of later bytes may be set wrongly.
fn bytes_below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7)
}

fn bytes_equal(word: u64, byte: u8) -> u64 {
    bytes_below(word ^ (ONES * u64::from(byte)), 1)
}

/// The offset of the first line feed, tab, colon or hash, found eight bytes at a time.
fn next_stop(bytes: &[u8]) -> Option<usize> {
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let stops = bytes_below(word, b' ') | bytes_equal(word, b':') | bytes_equal(word, b'#');
        if stops != 0 {
            return Some(8 * index + stops.trailing_zeros() as usize / 8);
        }
    }
    let in_tail = tail
        .iter()
        .position(|byte| matches!(byte, b'\n' | b'\t' | b':' | b'#'))?;
    Some(8 * words.len() + in_tail)
}
