//! How a document is laid out: where each entry and list item stands, and where the comments are.

use std::ops::Range;

use libyaml_safer::{Event, EventData, MappingStyle, ScalarStyle, SequenceStyle};

use super::events::{Events, is_end, key_of, span};

pub struct Layout<'t> {
    pub text: &'t str,
    pub root: Node,
    /// From each `#` to the end of its line, in order.
    comments: Vec<Range<usize>>,
}

pub struct Node {
    pub form: Form,
    pub parts: Vec<Part>,
    /// Where its last token ends.
    pub end: usize,
    /// Whether it holds an anchor or an alias, so that its text does not stand alone.
    pub is_linked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Map,
    List,
    /// A scalar, an alias or a flow collection: it is kept or replaced as a whole.
    Whole,
}

/// An entry of a block map, or an item of a block list.
pub struct Part {
    /// Empty for an item.
    pub key: String,
    /// The key or the dash.
    pub marker: Range<usize>,
    pub column: usize,
    /// The comments and blank lines above it.
    pub above: Range<usize>,
    /// Where its last line ends.
    pub end: usize,
    pub value: Node,
}

impl<'t> Layout<'t> {
    /// `text` must be a document that loads, and must end with a line feed.
    pub fn of(text: &'t str) -> Option<Self> {
        let mut reader = Reader {
            text,
            events: Events::new(text),
            comments: Vec::new(),
            scanned: 0,
        };
        let first = std::iter::from_fn(|| reader.events.next().ok()).nth(2)?;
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

struct Reader<'t> {
    text: &'t str,
    events: Events<'t>,
    comments: Vec<Range<usize>>,
    /// Comments before this offset have been found.
    scanned: usize,
}

impl Reader<'_> {
    /// `after` is where the key or dash that introduces the node ends.
    fn node(&mut self, event: &Event, after: Option<usize>) -> Option<Node> {
        let whole = |end, is_linked| Node {
            form: Form::Whole,
            parts: Vec::new(),
            end,
            is_linked,
        };
        let (mut node, anchor) = match &event.data {
            EventData::MappingStart {
                style: MappingStyle::Block,
                anchor,
                ..
            } => (self.block(Form::Map, after)?, anchor),
            EventData::SequenceStart {
                style: SequenceStyle::Block,
                anchor,
                ..
            } => (self.block(Form::List, after)?, anchor),
            EventData::MappingStart { anchor, .. } | EventData::SequenceStart { anchor, .. } => {
                (self.flow()?, anchor)
            }
            EventData::Scalar { anchor, style, .. } => {
                self.skip_scalar(span(event), *style);
                (whole(span(event).end, false), anchor)
            }
            _ => return Some(whole(span(event).end, true)),
        };
        node.is_linked |= anchor.is_some();
        Some(node)
    }

    fn flow(&mut self) -> Option<Node> {
        let mut is_linked = false;
        loop {
            let event = self.events.next().ok()?;
            if is_end(&event) {
                return Some(Node {
                    form: Form::Whole,
                    parts: Vec::new(),
                    end: span(&event).end,
                    is_linked,
                });
            }
            is_linked |= self.node(&event, None)?.is_linked;
        }
    }

    fn block(&mut self, form: Form, after: Option<usize>) -> Option<Node> {
        let mut node = Node {
            form,
            parts: Vec::new(),
            end: after.unwrap_or(0),
            is_linked: false,
        };
        let mut free_line = after.map_or(0, |after| next_line(self.text, after));
        loop {
            let mut event = self.events.next().ok()?;
            if is_end(&event) {
                return Some(node);
            }
            let (key, marker) = match form {
                Form::List => (Some(String::new()), self.dash_after(node.end)?),
                _ => {
                    node.is_linked |= self.node(&event, None)?.is_linked;
                    let key = (key_of(&event), span(&event));
                    event = self.events.next().ok()?;
                    key
                }
            };
            let line = self.text[..marker.start].rfind('\n').map_or(0, |at| at + 1);
            // After `? key`, or a `<<` that replaces the keys above it, a line no longer says what its key holds.
            let stands_alone = self.text[line..marker.start]
                .bytes()
                .all(|b| b == b' ' || b == b'-');
            if !stands_alone
                || key
                    .as_ref()
                    .is_none_or(|key| key == "<<" && !node.parts.is_empty())
            {
                node.form = Form::Whole;
            }
            let value = self.node(&event, Some(marker.end))?;
            node.end = value.end.max(marker.end);
            node.is_linked |= value.is_linked;
            let (above, end) = (
                free_line.min(line)..line,
                next_line(self.text, node.end.saturating_sub(1)),
            );
            node.parts.push(Part {
                key: key.unwrap_or_default(),
                column: marker.start - line,
                marker,
                above,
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
        self.scan_to(if is_block {
            next_line(self.text, span.start)
        } else {
            span.start
        });
        self.scanned = self.scanned.max(span.end);
    }

    fn scan_to(&mut self, end: usize) {
        while let Some(at) = self
            .text
            .get(self.scanned..end)
            .and_then(|gap| gap.find('#'))
        {
            let start = self.scanned + at;
            self.scanned = next_line(self.text, start);
            self.comments.push(start..self.scanned - 1);
        }
    }
}
