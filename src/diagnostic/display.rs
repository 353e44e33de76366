//! A message as people read it: one line, or a block with a source excerpt.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::escape;
use super::location::{Excerpt, Location, Subject};
use super::message::{Diagnostic, Severity};

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.namespace, self.name.as_str()) {
            (_, "") => write!(out, "{}", self.kind),
            (Some(namespace), name) => write!(out, "{} {namespace}/{name}", self.kind),
            (None, name) => write!(out, "{} {name}", self.kind),
        }
    }
}

/// `file:line`, for a message that points at a second place.
impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "{}:{line}", self.file),
            None => out.write_str(&self.file),
        }
    }
}

/// Always one line, with control characters spelt out.
impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = format!("{}: {}", self.severity().word(), self.headline());
        if let Some(location) = self.location() {
            line = format!("{location}: {line}");
        }
        if let Some(help) = self.help() {
            line = format!("{line} ({help})");
        }
        out.write_str(&escape::line(&line))
    }
}

impl Diagnostic {
    /// The object, the field and the cause, not yet escaped.
    pub(crate) fn headline(&self) -> String {
        let mut headline = String::new();
        if let Some(subject) = self.subject() {
            headline += &format!("{subject}: ");
        }
        if !self.path().is_root() {
            headline += &format!("{}: ", self.path());
        }
        headline += self.message();
        headline += &format!(" [{}]", self.code());
        headline
    }

    /// The headline, the units and the advice, each on a line, for a report that shows the place by itself.
    #[cfg(feature = "cli")]
    pub(crate) fn full_text(&self) -> String {
        let further = self
            .where_built()
            .into_iter()
            .chain(self.help().map(str::to_owned));
        [self.headline()]
            .into_iter()
            .chain(further)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Names the units that have the problem, unless its file lies in the only one.
    pub(crate) fn where_built(&self) -> Option<String> {
        const MOST_NAMED: usize = 3;
        let holds_file = |unit: &str| {
            self.file()
                .is_some_and(|file| std::path::Path::new(file).starts_with(unit))
        };
        match self.units() {
            [] => None,
            [only] if holds_file(only) => None,
            units if units.len() <= MOST_NAMED => Some(format!("in {}", units.join(", "))),
            units => Some(format!(
                "in {} and {} more",
                units[..MOST_NAMED].join(", "),
                units.len() - MOST_NAMED
            )),
        }
    }

    /// The whole message with its excerpt, in ANSI colours.
    pub(crate) fn styled(&self) -> String {
        self.block(&Renderer::styled())
    }

    /// The whole message with its excerpt, with no colours.
    pub(crate) fn unstyled(&self) -> String {
        self.block(&Renderer::plain())
    }

    fn block(&self, renderer: &Renderer) -> String {
        let level = match self.severity() {
            // Notes come in numbers, so each takes one line.
            Severity::Note => return self.to_string(),
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let headline = self.headline();
        let mut group = Group::with_title(level.primary_title(escape::line(&headline)));
        if let Some(location) = self.location() {
            group = with_location(group, location);
        }
        if let Some(units) = self.where_built() {
            group = group.element(Level::NOTE.message(escape::line(&units).into_owned()));
        }
        if let Some(help) = self.help() {
            group = group.element(Level::HELP.message(escape::line(help)));
        }
        let block = renderer.render(&[group]);
        match self.location() {
            Some(location) if location.line.is_some() => with_column(&block, location.column),
            _ => block,
        }
    }
}

/// The renderer counts the column in the excerpt, which may be clipped or have values hidden. The place ends the second line.
fn with_column(block: &str, column: usize) -> String {
    let mut lines: Vec<String> = block.split('\n').map(str::to_owned).collect();
    if let Some(place) = lines.get_mut(1)
        && let Some((file_and_line, _)) = place.rsplit_once(':')
    {
        *place = format!("{file_and_line}:{column}");
    }
    lines.join("\n")
}

fn with_location<'d>(group: Group<'d>, location: &'d Location) -> Group<'d> {
    let file = escape::line(&location.file);
    match (location.line, &location.excerpt) {
        (Some(line), Some(excerpt)) => {
            let Excerpt { text, marked } = escaped(excerpt);
            let snippet = Snippet::source(text).path(file).line_start(line);
            group.element(snippet.annotation(AnnotationKind::Primary.span(marked)))
        }
        (Some(line), None) => {
            group.element(Origin::path(file).line(line).char_column(location.column))
        }
        (None, _) => group.element(Origin::path(file)),
    }
}

/// Escapes make the text longer, so the mark has to move with it.
fn escaped(excerpt: &Excerpt) -> Excerpt {
    let text = escape::line(&excerpt.text).into_owned();
    let moved = |offset: usize| {
        let before = escape::line(&excerpt.text[..offset]);
        text.floor_char_boundary(before.len())
    };
    let marked = moved(excerpt.marked.start)..moved(excerpt.marked.end);
    Excerpt { text, marked }
}
