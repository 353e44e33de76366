//! A report for a terminal, in which every line is escaped.

use std::fmt::Write;

use anstyle::Style;

pub use super::lines::Mark;
use super::lines::{ChangeLine, lines_of};
use crate::diagnostic::escape;
use crate::merge::Change;

/// Text for a terminal, with or without colour.
pub struct Page {
    text: String,
    colour: bool,
}

impl Page {
    pub fn new(colour: bool) -> Self {
        Self {
            text: String::new(),
            colour,
        }
    }

    pub fn line(&mut self, style: Style, text: &str) {
        let style = if self.colour && !text.is_empty() {
            style
        } else {
            Style::new()
        };
        let text = escape::line(text);
        writeln!(self.text, "{style}{text}{style:#}").expect("a string takes any text");
    }

    /// The line that opens an object's section.
    pub fn heading(&mut self, mark: Mark, text: &str) {
        self.line(mark.style().bold(), &format!("{} {text}", mark.sign()));
    }

    pub fn note(&mut self, text: &str) {
        self.line(Mark::Context.style(), &format!("    note: {text}"));
    }

    pub fn changes(&mut self, changes: &[Change]) {
        for change in changes {
            self.lines(&lines_of(change));
        }
    }

    pub fn lines(&mut self, lines: &[ChangeLine]) {
        for line in lines {
            let indent = if line.nested { 8 } else { 4 };
            let text = format!("{:indent$}{} {}", "", line.mark.sign(), line.text);
            self.line(line.mark.style(), &text);
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }
}
