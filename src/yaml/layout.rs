//! How a document is laid out: where each entry and list item stands, and where the comments are.

use std::ops::Range;

use libyaml_safer::{Event, EventData, MappingStyle, ScalarStyle, SequenceStyle};

use super::events::{Events, is_end, key_of, span};

pub struct TextLayout<'t> {
    pub text: &'t str,
    pub root: LaidOutValue,
    /// From each `#` to the end of its line, in order.
    comments: Vec<Range<usize>>,
}

pub struct LaidOutValue {
    pub style: ValueStyle,
    pub members: Vec<Member>,
    /// Where its last token ends.
    pub end: usize,
    /// Whether it holds an anchor or an alias, so that its text does not stand alone.
    pub is_linked: bool,
}

impl LaidOutValue {
    fn whole(end: usize) -> Self {
        Self {
            style: ValueStyle::Whole,
            members: Vec::new(),
            end,
            is_linked: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueStyle {
    Map,
    List,
    /// A scalar, an alias or a flow collection: it is kept or replaced as a whole.
    Whole,
}

/// An entry of a block map, or an item of a block list.
pub struct Member {
    /// Empty for an item.
    pub key: String,
    /// The key or the dash.
    pub marker: Range<usize>,
    pub column: usize,
    /// The comments and blank lines above it.
    pub above: Range<usize>,
    /// Where its last line ends.
    pub end: usize,
    pub value: LaidOutValue,
}

impl<'t> TextLayout<'t> {
    /// `text` must be a document that loads, and must end with a line feed.
    pub fn of(text: &'t str) -> Option<Self> {
        let mut reader = LayoutReader {
            text,
            events: Events::new(text),
            comments: Vec::new(),
            scanned: 0,
        };
        let first = reader.events.first_of_value().ok()?;
        let root = reader.node(&first, None)?;
        reader.scan_to(text.len());
        Some(Self {
            text,
            root,
            comments: reader.comments,
        })
    }

    pub fn comments_in(&self, range: Range<usize>) -> &[Range<usize>] {
        let before = |offset: usize| {
            self.comments
                .partition_point(|comment| comment.start < offset)
        };
        &self.comments[before(range.start)..before(range.end)]
    }
}

/// The start of the line after the one that holds `offset`.
pub fn next_line(text: &str, offset: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at + 1)
}

struct LayoutReader<'t> {
    text: &'t str,
    events: Events<'t>,
    comments: Vec<Range<usize>>,
    /// Comments before this offset have been found.
    scanned: usize,
}

impl LayoutReader<'_> {
    /// `after` is where the key or dash that introduces the node ends.
    fn node(&mut self, event: &Event, after: Option<usize>) -> Option<LaidOutValue> {
        let (mut node, anchor) = match &event.data {
            EventData::MappingStart {
                style: MappingStyle::Block,
                anchor,
                ..
            } => (self.block(ValueStyle::Map, after)?, anchor),
            EventData::SequenceStart {
                style: SequenceStyle::Block,
                anchor,
                ..
            } => (self.block(ValueStyle::List, after)?, anchor),
            EventData::MappingStart { anchor, .. } | EventData::SequenceStart { anchor, .. } => {
                (self.flow()?, anchor)
            }
            EventData::Scalar { anchor, style, .. } => {
                self.skip_scalar(span(event), *style);
                (LaidOutValue::whole(span(event).end), anchor)
            }
            // All that is left is an alias.
            _ => {
                return Some(LaidOutValue {
                    is_linked: true,
                    ..LaidOutValue::whole(span(event).end)
                });
            }
        };
        node.is_linked |= anchor.is_some();
        Some(node)
    }

    fn flow(&mut self) -> Option<LaidOutValue> {
        let mut is_linked = false;
        loop {
            let event = self.events.next().ok()?;
            if is_end(&event) {
                return Some(LaidOutValue {
                    is_linked,
                    ..LaidOutValue::whole(span(&event).end)
                });
            }
            is_linked |= self.node(&event, None)?.is_linked;
        }
    }

    fn block(&mut self, style: ValueStyle, after: Option<usize>) -> Option<LaidOutValue> {
        let mut node = LaidOutValue {
            style,
            members: Vec::new(),
            end: after.unwrap_or(0),
            is_linked: false,
        };
        // This is the first line that belongs to no member yet.
        let mut free_line = after.map_or(0, |after| next_line(self.text, after));
        loop {
            let mut event = self.events.next().ok()?;
            if is_end(&event) {
                return Some(node);
            }
            let mut key = Some(String::new());
            let marker;
            if style == ValueStyle::List {
                marker = self.dash_after(node.end)?;
            } else {
                node.is_linked |= self.node(&event, None)?.is_linked;
                key = key_of(&event);
                marker = span(&event);
                event = self.events.next().ok()?;
            }
            let line = self.text[..marker.start].rfind('\n').map_or(0, |at| at + 1);
            // After `? key`, or a `<<` that replaces the keys above it, a line no longer says what its key holds.
            let before_marker = &self.text[line..marker.start];
            let stands_alone = before_marker
                .bytes()
                .all(|byte| matches!(byte, b' ' | b'-'));
            let is_late_merge = key.as_deref() == Some("<<") && !node.members.is_empty();
            if !stands_alone || key.is_none() || is_late_merge {
                node.style = ValueStyle::Whole;
            }
            let value = self.node(&event, Some(marker.end))?;
            node.end = value.end.max(marker.end);
            node.is_linked |= value.is_linked;
            let end = next_line(self.text, node.end.saturating_sub(1));
            node.members.push(Member {
                key: key.unwrap_or_default(),
                column: marker.start - line,
                marker,
                above: free_line.min(line)..line,
                end,
                value,
            });
            free_line = end;
        }
    }

    /// Events do not say where an item's dash is, but only comments, an anchor or a tag can come before it.
    fn dash_after(&self, mut offset: usize) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        loop {
            let starts_word = offset == 0 || bytes[offset - 1].is_ascii_whitespace();
            match bytes.get(offset)? {
                b'-' if starts_word => return Some(offset..offset + 1),
                b'#' => offset = next_line(self.text, offset),
                _ => offset += 1,
            }
        }
    }

    /// Outside scalars, every `#` starts a comment. A block scalar's first line may hold one too.
    fn skip_scalar(&mut self, span: Range<usize>, style: ScalarStyle) {
        let is_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
        let comments_end = if is_block {
            next_line(self.text, span.start)
        } else {
            span.start
        };
        self.scan_to(comments_end);
        self.scanned = self.scanned.max(span.end);
    }

    /// Records the comments up to `end`.
    fn scan_to(&mut self, end: usize) {
        while let Some(gap) = self.text.get(self.scanned..end)
            && let Some(hash) = gap.find('#')
        {
            let start = self.scanned + hash;
            self.scanned = next_line(self.text, start);
            self.comments.push(start..self.scanned - 1);
        }
    }
}
