//! One document's text, and the places of its fields, which are worked out only when a message asks.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::outline::OutlineNode;
#[cfg(feature = "cli")]
use super::provenance::BlockStart;
use super::provenance::Provenance;
use super::redaction::Redaction;
use super::source::Text;
use super::{excerpt, json};
use crate::diagnostic::Location;
use crate::path::{FieldPath, Segment};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    /// A value of a JSON stream, which is not always valid YAML.
    Json,
}

#[derive(Debug)]
pub struct Document {
    input: Arc<Text>,
    range: Range<usize>,
    /// The documents of an input tile it: each has the separators and comments before it, the last also those after.
    with_filler: Range<usize>,
    syntax: Syntax,
    has_repeated_keys: bool,
    outline: OnceLock<Box<Outline>>,
    /// For text that dryrig has built, where its fields were written.
    pub(super) provenance: Option<Arc<dyn Provenance>>,
}

/// What messages need to know of a document's text.
struct Outline {
    root: OutlineNode,
    redaction: Redaction,
    /// Whether `root` was read from the text, and so has the keys that later ones override.
    is_as_written: bool,
}

impl Outline {
    fn of(text: &str, file: &str) -> Self {
        if let Some(root) = OutlineNode::of_text(text) {
            let redaction = Redaction::of(text, &root, file);
            return Self {
                root,
                redaction,
                is_as_written: true,
            };
        }
        // This is JSON that is not YAML, so its values are known but their places are not.
        let value = json::load(text).map(|loaded| loaded.value);
        let root = OutlineNode::of_value(&value.unwrap_or_default());
        let redaction = Redaction::of(text, &root, file).hiding_all(text);
        Self {
            root,
            redaction,
            is_as_written: false,
        }
    }
}

/// Leaves the content out: it may hold Secrets.
impl std::fmt::Debug for Outline {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Outline").finish_non_exhaustive()
    }
}

impl Document {
    pub(super) fn new(
        input: Arc<Text>,
        range: Range<usize>,
        with_filler: Range<usize>,
        syntax: Syntax,
    ) -> Self {
        Self {
            input,
            range,
            with_filler,
            syntax,
            has_repeated_keys: false,
            outline: OnceLock::new(),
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
        let outline = self.outline();
        if !outline.is_as_written {
            return self.text().contains("Secret");
        }
        outline.root.nearest(path).holds_disguised_secret()
    }

    /// Whether the key at `path` has nothing after it, which YAML reads as `null`.
    pub fn is_blank(&self, path: &FieldPath) -> bool {
        // Most keys that are asked about are absent, and that is known without an outline.
        let key = path.segments().last().and_then(Segment::as_key);
        if !key.is_some_and(|key| self.text().contains(key)) {
            return false;
        }
        let outline = self.outline();
        outline.is_as_written && outline.root.nearest(path).is_blank()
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
        traced.unwrap_or_else(|| self.locate_span(self.outline().root.span_of(path)))
    }

    /// Where the lines of the string at `path` start, if it is written after a `|`.
    #[cfg(feature = "cli")]
    pub fn literal_block(&self, path: &FieldPath) -> Option<BlockStart> {
        let span = &self.outline().root.nearest(path).span;
        let (header, lines) = self.text().get(span.start..)?.split_once('\n')?;
        // An anchor or a tag may come first.
        let mut words = header.split(' ').filter(|word| !word.is_empty());
        let indicator = words.find(|word| !word.starts_with(['&', '!']))?;
        if !indicator.starts_with('|') {
            return None;
        }
        let content = lines.trim_start();
        let blank = &lines[..lines.len() - content.len()];
        let first = self
            .input
            .line_at(self.range.start + span.start + header.len() + 1);
        Some(BlockStart {
            line: first.number,
            indent: blank.rsplit('\n').next()?.len(),
        })
    }

    pub(super) fn locate_offset(&self, offset: usize) -> Location {
        self.locate_span(offset..offset)
    }

    fn locate_span(&self, span: Range<usize>) -> Location {
        excerpt::locate(&self.input, &self.range, span, &self.outline().redaction)
    }

    fn outline(&self) -> &Outline {
        self.outline
            .get_or_init(|| Box::new(Outline::of(self.text(), self.input.name())))
    }
}

/// YAML also ends a line at other characters than a line feed, and what follows them is no longer a comment.
fn is_comment_or_blank(line: &str) -> bool {
    let line = line.trim_matches([' ', '\r', '\n']);
    let has_other_break = line.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}']);
    line.is_empty() || (line.starts_with('#') && !has_other_break)
}
