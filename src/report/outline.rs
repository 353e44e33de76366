//! A report's content apart from its format, so that text, Markdown and HTML say the same.

use super::lines::{ChangeLine, Mark, lines_of};
use crate::merge::Change;

pub struct Outline {
    pub title: Vec<Span>,
    pub sections: Vec<Section>,
    /// Whole sentences of dryrig's own, which each format shows in full.
    pub footer: Vec<Vec<Span>>,
}

/// Only `Code` may hold anything that comes from an input.
#[derive(Clone)]
pub enum Span {
    Words(String),
    Code(String),
}

pub struct Section {
    pub title: Vec<Span>,
    /// An urgent section is a list of short items, and is the last to be cut.
    pub is_urgent: bool,
    pub items: Vec<Item>,
}

pub struct Item {
    pub mark: Mark,
    pub title: Vec<Span>,
    pub lines: Vec<ChangeLine>,
    /// The objects that it is about, which a report must name even if it leaves the item out.
    pub names: Vec<String>,
    /// Whether the title does not name them, so that they are listed under it.
    pub lists_names: bool,
    /// Whether its lines are the same in most reports, and so start folded.
    pub is_aside: bool,
}

pub fn words(text: impl Into<String>) -> Span {
    Span::Words(text.into())
}

pub fn code(text: impl ToString) -> Span {
    Span::Code(text.to_string())
}

impl Item {
    pub fn new(mark: Mark, title: Vec<Span>) -> Self {
        Self {
            mark,
            title,
            lines: Vec::new(),
            names: Vec::new(),
            lists_names: false,
            is_aside: false,
        }
    }

    #[must_use]
    pub fn showing(mut self, changes: &[Change], notes: &[String]) -> Self {
        self.lines.extend(changes.iter().flat_map(lines_of));
        self.lines
            .extend(notes.iter().map(|note| ChangeLine::note(note)));
        self
    }

    /// An item about one object, whose title starts with its name.
    pub fn about(mark: Mark, name: impl ToString, rest: impl IntoIterator<Item = Span>) -> Self {
        let title = [code(name.to_string())].into_iter().chain(rest).collect();
        Self {
            names: vec![name.to_string()],
            ..Self::new(mark, title)
        }
    }
}

impl Section {
    /// The one section of a report that needs no others. Each group of `remarks` follows its items as a block.
    pub fn untitled(mut items: Vec<Item>, remarks: &[Vec<String>]) -> Self {
        let groups = remarks.iter().filter(|group| !group.is_empty());
        items.extend(groups.map(|group| Item::new(Mark::Context, Vec::new()).showing(&[], group)));
        Self {
            title: Vec::new(),
            is_urgent: false,
            items,
        }
    }
}

pub fn plain(spans: &[Span]) -> String {
    spans
        .iter()
        .map(|(Span::Words(text) | Span::Code(text))| text.as_str())
        .collect()
}
