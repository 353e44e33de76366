//! One document's text, and the places of its fields, which are worked out only when a message asks.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::excerpt;
use super::list::ListLayout;
use super::outline::OutlineNode;
use super::places::{Places, RecentPlaces};
#[cfg(feature = "cli")]
use super::provenance::BlockStart;
use super::provenance::Provenance;
use super::source::Text;
use super::split::Syntax;
use crate::diagnostic::Location;
use crate::path::{FieldPath, Segment};

#[derive(Debug)]
pub struct Document {
    input: Arc<Text>,
    range: Range<usize>,
    /// The documents of an input tile it: each has the separators and comments before it, the last also those after.
    with_filler: Range<usize>,
    syntax: Syntax,
    has_repeated_keys: bool,
    /// The documents of an input share these.
    outlines: Arc<RecentPlaces>,
    /// A long List has one, so that a message about an item reads only that item again.
    pub(super) list_layout: Option<Box<ListLayout>>,
    /// For text that dryrig has built, where its fields were written.
    pub(super) provenance: Option<Arc<dyn Provenance>>,
}

/// The outline of the stretch of an input that holds some field.
struct Surrounding<'p> {
    stretch: Range<usize>,
    outline: Arc<Places>,
    /// The field's path in that outline.
    path: Cow<'p, FieldPath>,
}

impl Surrounding<'_> {
    /// The field, or its nearest ancestor that the text spells out.
    fn nearest(&self) -> &OutlineNode {
        self.outline.root.nearest(&self.path)
    }
}

impl Document {
    pub(super) fn new(
        input: Arc<Text>,
        range: Range<usize>,
        with_filler: Range<usize>,
        syntax: Syntax,
        outlines: Arc<RecentPlaces>,
    ) -> Self {
        Self {
            input,
            range,
            with_filler,
            syntax,
            has_repeated_keys: false,
            outlines,
            list_layout: None,
            provenance: None,
        }
    }

    pub(super) fn note_repeated_keys(&mut self) {
        self.has_repeated_keys = true;
    }

    /// Whether the value at `path` holds a Secret that its data does not show to be one, as after a missing `---`.
    pub fn disguises_secret(&self, path: &FieldPath) -> bool {
        if !self.has_repeated_keys {
            return false;
        }
        let around = self.around(path);
        if !around.outline.is_as_written {
            return self.text().contains("Secret");
        }
        around.nearest().holds_disguised_secret()
    }

    /// Whether the key at `path` has nothing after it, which YAML reads as `null`.
    pub fn is_blank(&self, path: &FieldPath) -> bool {
        // Most keys that are asked about are absent, and that is known without an outline.
        let key = path.segments().last().and_then(Segment::as_key);
        let stretch = self.item_holding(path).unwrap_or(self.range.clone());
        if !key.is_some_and(|key| self.input.content()[stretch].contains(key)) {
            return false;
        }
        let around = self.around(path);
        around.outline.is_as_written && around.nearest().is_blank()
    }

    pub fn input(&self) -> &Text {
        &self.input
    }

    #[cfg(feature = "cli")]
    pub(super) fn range(&self) -> &Range<usize> {
        &self.range
    }

    pub fn syntax(&self) -> Syntax {
        self.syntax
    }

    pub fn text(&self) -> &str {
        &self.input.content()[self.range.clone()]
    }

    /// Separators and empty documents between the previous document and this one.
    pub fn filler_before(&self) -> &str {
        &self.input.content()[self.with_filler.start..self.range.start]
    }

    /// What follows the last document of an input; empty for the others.
    pub fn filler_after(&self) -> &str {
        &self.input.content()[self.range.end..self.with_filler.end]
    }

    /// Whether this document comes straight after `previous` in the same input; with `None`, whether it is the first.
    pub fn follows(&self, previous: Option<&Self>) -> bool {
        let Some(previous) = previous else {
            return self.with_filler.start == 0;
        };
        Arc::ptr_eq(&self.input, &previous.input)
            && previous.with_filler.end == self.with_filler.start
    }

    pub fn is_last(&self) -> bool {
        self.with_filler.end == self.input.content().len()
    }

    /// The comment lines that open the document, such as Helm's `# Source:`.
    pub fn heading(&self) -> &str {
        let text = self.text();
        let length = text
            .split_inclusive('\n')
            .take_while(|line| is_comment_or_blank(line))
            .map(str::len)
            .sum();
        &text[..length]
    }

    /// Where a field is, or its nearest ancestor if the text does not spell it out.
    pub fn locate(&self, path: &FieldPath) -> Location {
        let traced = self
            .provenance
            .as_ref()
            .and_then(|written| written.locate(path));
        traced.unwrap_or_else(|| {
            let around = self.around(path);
            self.locate_span(&around, around.outline.root.span_of(&around.path))
        })
    }

    /// Where the lines of the string at `path` start, if it is written after a `|`.
    #[cfg(feature = "cli")]
    pub fn literal_block(&self, path: &FieldPath) -> Option<BlockStart> {
        let around = self.around(path);
        let start = around.stretch.start + around.nearest().span.start;
        let (header, lines) = self
            .input
            .content()
            .get(start..around.stretch.end)?
            .split_once('\n')?;
        // An anchor or a tag may come first.
        let mut words = header.split(' ').filter(|word| !word.is_empty());
        let indicator = words.find(|word| !word.starts_with(['&', '!']))?;
        if !indicator.starts_with('|') {
            return None;
        }
        let content = lines.trim_start();
        let blank = &lines[..lines.len() - content.len()];
        let first = self.input.line_at(start + header.len() + 1);
        Some(BlockStart {
            line: first.number,
            indent: blank.rsplit('\n').next()?.len(),
        })
    }

    pub(super) fn locate_offset(&self, offset: usize) -> Location {
        self.locate_span(&self.around(&FieldPath::root()), offset..offset)
    }

    fn locate_span(&self, around: &Surrounding<'_>, span: Range<usize>) -> Location {
        excerpt::locate(
            &self.input,
            &around.stretch,
            span,
            &around.outline.redaction,
        )
    }

    /// Where in the input the item of a long List stands that this path leads into.
    fn item_holding(&self, path: &FieldPath) -> Option<Range<usize>> {
        let [key, index, ..] = path.segments() else {
            return None;
        };
        let items = &self.list_layout.as_ref()?.items;
        let item = items
            .get(index.as_index()?)
            .filter(|_| key.as_key() == Some("items"))?;
        Some(self.range.start + item.start..self.range.start + item.end)
    }

    fn around<'p>(&self, path: &'p FieldPath) -> Surrounding<'p> {
        let file = self.input.name();
        let (Some(stretch), Some(layout)) = (self.item_holding(path), &self.list_layout) else {
            return Surrounding {
                stretch: self.range.clone(),
                outline: self
                    .outlines
                    .get(&self.range, || Places::of_document(self.text(), file)),
                path: Cow::Borrowed(path),
            };
        };
        let text = &self.input.content()[stretch.clone()];
        let make = || Places::of_item(text, self.syntax, &layout.envelope, file);
        Surrounding {
            outline: self.outlines.get(&stretch, make),
            stretch,
            path: Cow::Owned(FieldPath::of("items").index(0).join(&path.segments()[2..])),
        }
    }
}

/// YAML also ends a line at other characters than a line feed, and what follows them is no longer a comment.
fn is_comment_or_blank(line: &str) -> bool {
    let line = line.trim_matches([' ', '\r', '\n']);
    let has_other_break = line.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}']);
    line.is_empty() || (line.starts_with('#') && !has_other_break)
}
