//! The quick reader's position in a text, and the moves that all of its parts share.

use crate::limits;

use crate::yaml::tree::{Layout, Tree};

/// The scanner refuses implicit keys from 1,024 characters on.
const LONGEST_KEY: usize = 1000;

/// After each value, the reader stands at the next content, or at the end.
pub struct QuickReader<'t, T: Tree> {
    /// Ends in a line feed, so scanning a line never runs off it.
    pub text: &'t str,
    pub at: usize,
    pub line_start: usize,
    pub depth: usize,
    /// How many more keys and values the text may hold.
    allowance: usize,
    /// Entries of the maps being read, so that each map is allocated once, at its size.
    pub entries: Vec<(T::Key, T)>,
    /// Likewise, the items of the lists being read.
    pub items: Vec<T>,
}

impl<'t, T: Tree> QuickReader<'t, T> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            at: 0,
            line_start: 0,
            depth: 0,
            allowance: limits::most_values(text.len()),
            entries: Vec::new(),
            items: Vec::new(),
        }
    }

    /// Zero at the end, which the text cannot hold.
    pub fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub fn byte(&self) -> u8 {
        self.byte_at(self.at)
    }

    pub fn is_blank_at(&self, at: usize) -> bool {
        matches!(self.byte_at(at), b' ' | b'\n')
    }

    pub fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Whether the reader stands at this indicator, with a blank after it.
    pub fn at_sign(&self, sign: u8) -> bool {
        self.byte() == sign && self.is_blank_at(self.at + 1)
    }

    pub fn at_dash(&self) -> bool {
        self.at_sign(b'-')
    }

    /// The column of the content that the reader stands at.
    pub fn column(&self) -> Option<usize> {
        (!self.at_end()).then(|| self.at - self.line_start)
    }

    /// Where the spaces that start at `at` end, found eight bytes at a time.
    pub fn after_spaces(&self, mut at: usize) -> usize {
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

    pub fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[from..])
            .map_or(self.text.len(), |length| from + length)
    }

    /// Skips spaces, comments and line ends, and returns the column that it stops in.
    pub fn next_content(&mut self) -> Option<usize> {
        loop {
            self.at = self.after_spaces(self.at);
            match self.byte() {
                b'#' => self.at = self.line_end(self.at),
                b'\n' => {
                    self.at += 1;
                    self.line_start = self.at;
                }
                _ => return self.column(),
            }
        }
    }

    /// Skips spaces, and says whether only a comment, if anything, is left on the line.
    pub fn is_line_over(&mut self) -> bool {
        self.at = self.after_spaces(self.at);
        matches!(self.byte(), b'\n' | b'#')
    }

    /// Enters a map or a list, unless that is too deep.
    pub fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth < limits::NESTING).then_some(())
    }

    /// Whether the reader stands at the colon of a key that began at `start`. A key must be short and on one line.
    pub fn at_colon_of_key(&self, start: usize) -> bool {
        self.byte() == b':' && self.line_start <= start && self.at - start < LONGEST_KEY
    }

    pub fn add_entry(&mut self, entry: (T::Key, T)) -> Option<()> {
        self.allowance = self.allowance.checked_sub(2)?;
        self.entries.push(entry);
        Some(())
    }

    pub fn add_item(&mut self, item: T) -> Option<()> {
        self.allowance = self.allowance.checked_sub(1)?;
        self.items.push(item);
        Some(())
    }

    /// Leaves a map, whose entries are those from `first` on.
    pub fn finish_map(&mut self, first: usize, layout: Layout) -> Option<T> {
        self.depth -= 1;
        T::map(self.entries.drain(first..), layout)
    }

    /// Leaves a list, whose items are those from `first` on.
    pub fn finish_list(&mut self, first: usize, layout: Layout) -> T {
        self.depth -= 1;
        T::list(self.items.drain(first..), layout)
    }
}

/// The key that an unquoted text stands for. A merge is left to the full scanner.
pub fn plain_key<T: Tree>(text: &str) -> Option<T::Key> {
    if text == "<<" {
        return None;
    }
    T::plain_key(text)
}
