//! One message, and how it is put together.

use super::code::Code;
use super::location::{Location, Subject};
use super::spelling::closest;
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

/// A message about the input, with the file, line, object and field where they are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<DiagnosticParts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct DiagnosticParts {
    code: Code,
    severity: Severity,
    message: String,
    help: Option<String>,
    location: Option<Location>,
    subject: Option<Subject>,
    path: FieldPath,
    /// Whether the fault is in the last key of the path, whatever value that has.
    is_about_key: bool,
    /// The kustomizations or charts in whose result it was found.
    units: Vec<String>,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, severity: Severity, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(DiagnosticParts {
            code,
            severity,
            message,
            help: None,
            location: None,
            subject: None,
            path: FieldPath::root(),
            units: Vec::new(),
            is_about_key: false,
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
        self.without_secrets()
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

    /// Adds to the help that it has.
    pub(crate) fn add_help(&mut self, more: &str) {
        let help = match self.help() {
            Some(help) => format!("{help}; {more}"),
            None => more.to_owned(),
        };
        *self = self.clone().with_help(help);
    }

    pub(crate) fn with_message(mut self, message: impl Into<String>) -> Self {
        self.0.message = message.into();
        self.without_secrets()
    }

    pub(crate) fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self.without_secrets()
    }

    pub(crate) fn in_file(self, file: impl Into<String>) -> Self {
        self.at(Location {
            file: file.into(),
            line: None,
            column: 1,
            excerpt: None,
            withheld: None,
        })
    }

    pub(crate) fn about(mut self, subject: Subject) -> Self {
        self.0.subject = Some(subject);
        self.without_secrets()
    }

    pub(crate) fn on_field(mut self, path: FieldPath) -> Self {
        self.0.path = path;
        self.without_secrets()
    }

    pub(crate) fn about_key(mut self) -> Self {
        self.0.is_about_key = true;
        self
    }

    pub(crate) fn in_unit(mut self, name: &str) -> Self {
        self.add_unit(name);
        self
    }

    pub(crate) fn add_unit(&mut self, name: &str) {
        self.0.units.push(name.to_owned());
    }

    pub(crate) fn units(&self) -> &[String] {
        &self.0.units
    }

    /// Takes out whatever the document that it points at keeps secret, so that no caller has to think of that.
    fn without_secrets(mut self) -> Self {
        let parts = &mut *self.0;
        let Some(Location {
            withheld: Some(withheld),
            ..
        }) = &parts.location
        else {
            return self;
        };
        withheld.remove_from_text(&mut parts.message);
        withheld.remove_from_path(&mut parts.path);
        if let Some(help) = &mut parts.help {
            withheld.remove_from_text(help);
        }
        if let Some(subject) = &mut parts.subject {
            withheld.remove_from_name(&mut subject.kind);
            withheld.remove_from_name(&mut subject.name);
            if let Some(namespace) = &mut subject.namespace {
                withheld.remove_from_name(namespace);
            }
        }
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

    /// The field that it is about, such as `spec.containers[0].image`. It is empty if it is about no one field.
    pub fn field_path(&self) -> String {
        self.0.path.to_string()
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

    pub(crate) fn is_about_key(&self) -> bool {
        self.0.is_about_key
    }

    pub(crate) fn path(&self) -> &FieldPath {
        &self.0.path
    }
}
