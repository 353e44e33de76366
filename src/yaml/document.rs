//! One document's text, and the places of its fields, which are worked out only when a message asks.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::Text;
use super::outline::Outline;
use crate::diagnostic::Location;
use crate::path::FieldPath;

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
    outline: OnceLock<Outline>,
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
            outline: OnceLock::new(),
        }
    }

    pub fn input(&self) -> &Text {
        &self.input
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
        previous.map_or(self.with_filler.start == 0, |previous| {
            Arc::ptr_eq(&self.input, &previous.input)
                && previous.with_filler.end == self.with_filler.start
        })
    }

    pub fn is_last(&self) -> bool {
        self.with_filler.end == self.input.content().len()
    }

    /// The comment lines that open the document, such as Helm's `# Source:`.
    pub fn heading(&self) -> &str {
        let is_heading = |line: &&str| {
            let line = line.trim_matches([' ', '\r', '\n']);
            line.is_empty()
                || (line.starts_with('#')
                    && !line.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}']))
        };
        &self.text()[..self
            .text()
            .split_inclusive('\n')
            .take_while(is_heading)
            .map(str::len)
            .sum()]
    }

    /// Where a field is, or its nearest ancestor if the text does not spell it out.
    pub fn locate(&self, path: &FieldPath) -> Location {
        let outline = self.outline.get_or_init(|| Outline::of(self.text()));
        let span = outline.span_of(path);
        self.input
            .excerpt(self.range.start, span, outline.secrets())
    }
}
