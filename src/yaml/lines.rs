//! Finds the line that holds an offset, with an index that is small even if the text has millions of lines.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

const BLOCK_BYTES: usize = 1024;

/// One line of a text.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct TextLine {
    /// Lines count from 1.
    pub number: usize,
    /// Its bytes, without the line feed.
    pub range: Range<usize>,
}

/// The line that holds some byte.
#[derive(Clone, Copy, Debug)]
struct Mark {
    number: usize,
    start: usize,
}

impl Mark {
    /// The mark for the end of `stretch`, if this is the one for its start.
    fn after(self, text: &[u8], stretch: Range<usize>) -> Self {
        let bytes = &text[stretch.clone()];
        Self {
            number: self.number + memchr_iter(b'\n', bytes).count(),
            start: memrchr(b'\n', bytes).map_or(self.start, |at| stretch.start + at + 1),
        }
    }
}

/// The line of the first byte of each block of a text.
#[derive(Debug)]
pub(super) struct LineIndex(Vec<Mark>);

impl LineIndex {
    pub fn of(text: &[u8]) -> Self {
        let mut mark = Mark {
            number: 1,
            start: 0,
        };
        let mut marks = vec![mark];
        for block in 0..text.len() / BLOCK_BYTES {
            mark = mark.after(text, block * BLOCK_BYTES..(block + 1) * BLOCK_BYTES);
            marks.push(mark);
        }
        Self(marks)
    }

    /// `text` must be the one that was indexed. An offset past its end is on the last line.
    pub fn line_at(&self, text: &[u8], offset: usize) -> TextLine {
        let offset = offset.min(text.len());
        let block = offset / BLOCK_BYTES;
        let Mark { number, start } = self.0[block].after(text, block * BLOCK_BYTES..offset);
        // JSON may be one very long line, which is not worth searching for each message.
        let last_block = self.0.partition_point(|mark| mark.number <= number) - 1;
        let from = offset.max(last_block * BLOCK_BYTES);
        let end = memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at);
        TextLine {
            number,
            range: start..end,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offset_is_on_its_own_line() {
        let lengths = [0, 5, 1016, 0, 1023, 1024, 3000, 0, 0, 7, 2048, 0];
        let text = lengths.map(|length| "x".repeat(length)).join("\n");
        let index = LineIndex::of(text.as_bytes());
        let mut start = 0;
        for (number, length) in (1..).zip(lengths) {
            let range = start..start + length;
            let expected = TextLine { number, range };
            for offset in start..=start + length {
                assert_eq!(index.line_at(text.as_bytes(), offset), expected);
            }
            start += length + 1;
        }
    }
}
