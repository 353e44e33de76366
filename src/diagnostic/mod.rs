//! The one located message type, and the list that collects a run's messages.

mod code;
mod display;

pub use code::Code;
pub(crate) use code::declare_codes;

use crate::path::FieldPath;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Something that dryrig did and that the user may want to know.
    Note,
    /// The result stands, but may not be what was meant.
    Warning,
    /// The input cannot be used.
    Error,
}

impl Severity {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// A place in an input. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: Option<usize>,
    pub column: usize,
    pub excerpt: Option<Excerpt>,
}

/// Part of one source line, with Secret values already hidden.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub text: String,
    pub marked: std::ops::Range<usize>,
}

/// The object that a message is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

/// A message about the input, with the file, line, object and field where they are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    code: Code,
    severity: Severity,
    message: String,
    help: Option<String>,
    location: Option<Location>,
    subject: Option<Subject>,
    path: FieldPath,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, severity: Severity, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Parts {
            code,
            severity,
            message,
            help: None,
            location: None,
            subject: None,
            path: FieldPath::root(),
        }))
    }

    pub(crate) fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(code, Severity::Error, message)
    }

    pub(crate) fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(code, Severity::Warning, message)
    }

    /// Adds what the user can do about it.
    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Suggests the closest of `known` to a misspelt word, if one is close.
    pub(crate) fn suggesting<'k>(
        self,
        word: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) -> Self {
        match closest(word, known) {
            Some(meant) => self.with_help(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    pub(crate) fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    pub(crate) fn in_file(self, file: impl Into<String>) -> Self {
        self.at(Location {
            file: file.into(),
            line: None,
            column: 1,
            excerpt: None,
        })
    }

    pub(crate) fn about(mut self, subject: Subject) -> Self {
        self.0.subject = Some(subject);
        self
    }

    pub(crate) fn on_field(mut self, path: FieldPath) -> Self {
        self.0.path = path;
        self
    }

    /// The stable name of this kind of problem, such as `unknown-field`. Messages may be reworded, but codes are not.
    pub fn code(&self) -> &'static str {
        self.0.code.name
    }

    pub(crate) fn is(&self, code: Code) -> bool {
        self.0.code.name == code.name
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The cause, without its place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The name of the input that it is about.
    pub fn file(&self) -> Option<&str> {
        self.location().map(|location| location.file.as_str())
    }

    /// The line in that input, from 1.
    pub fn line(&self) -> Option<usize> {
        self.location()?.line
    }

    /// What the user can do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    pub(crate) fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    pub(crate) fn subject(&self) -> Option<&Subject> {
        self.0.subject.as_ref()
    }

    pub(crate) fn path(&self) -> &FieldPath {
        &self.0.path
    }
}

/// The one of `known` that `word` is most likely a slip for.
pub fn closest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let word = word.to_lowercase();
    let allowed = (word.len() / 3).clamp(1, 4);
    let near = known
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed);
    let scored = near.map(|candidate| {
        (
            strsim::osa_distance(&word, &candidate.to_lowercase()),
            candidate,
        )
    });
    scored
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Says that a step gave up, and that the reasons are in its [`Diagnostics`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failed;

/// Collects messages, so that one run reports every problem.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// Records an error that ends the step.
    pub fn fail(&mut self, diagnostic: Diagnostic) -> Failed {
        self.push(diagnostic);
        Failed
    }

    pub fn has_errors(&self) -> bool {
        self.0
            .iter()
            .any(|diagnostic| diagnostic.severity() == Severity::Error)
    }

    /// Fails if any error has been recorded.
    pub fn check(&self) -> Result<(), Failed> {
        if self.has_errors() {
            Err(Failed)
        } else {
            Ok(())
        }
    }

    pub fn as_slice(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, more: I) {
        self.0.extend(more);
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn only_near_words_are_suggested() {
        let known = ["replicas", "selector", "imagePullPolicy"];
        assert_eq!(closest("replcias", known), Some("replicas"));
        assert_eq!(closest("imagepullpolicy", known), Some("imagePullPolicy"));
        assert_eq!(closest("volumes", known), None);
    }
}
