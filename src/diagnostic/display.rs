//! A message as people read it: one line, or a block with a source excerpt.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Location, Severity, Subject};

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
        out.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(out, "{location}: ")?;
        }
        write!(out, "{}: {}", self.severity().word(), self.headline())?;
        self.help().map_or(Ok(()), |help| write!(out, " ({help})"))
    }
}

impl Diagnostic {
    /// The object, the field and the cause.
    pub(crate) fn headline(&self) -> String {
        let subject = self.subject().map(Subject::to_string);
        let path = (!self.path().is_root()).then(|| self.path().to_string());
        subject
            .into_iter()
            .chain(path)
            .chain([self.message().to_owned()])
            .collect::<Vec<_>>()
            .join(": ")
            + &if self.code().is_empty() {
                String::new()
            } else {
                format!(" [{}]", self.code())
            }
    }

    /// The whole message with its excerpt, in ANSI colours. Notes come in numbers, so each takes one line.
    pub(crate) fn styled(&self) -> String {
        let level = match self.severity() {
            Severity::Note => return self.to_string(),
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(self.headline()));
        match self.location() {
            Some(Location {
                file,
                line: Some(line),
                excerpt: Some(excerpt),
                ..
            }) => {
                let snippet = Snippet::source(excerpt.text.as_str())
                    .path(file.as_str())
                    .line_start(*line);
                group = group.element(
                    snippet.annotation(AnnotationKind::Primary.span(excerpt.marked.clone())),
                );
            }
            Some(Location {
                file,
                line: Some(line),
                column,
                ..
            }) => {
                group = group.element(Origin::path(file.as_str()).line(*line).char_column(*column));
            }
            Some(Location { file, .. }) => group = group.element(Origin::path(file.as_str())),
            None => {}
        }
        if let Some(help) = self.help() {
            group = group.element(Level::HELP.message(help));
        }
        Renderer::styled().render(&[group])
    }
}
