//! The messages of one run.

use super::message::{Diagnostic, Severity};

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

    /// Without repeats, such as a base gives to each of its overlays.
    #[must_use]
    pub fn distinct(mut self) -> Self {
        let mut seen = foldhash::HashSet::default();
        self.0.retain(|message| {
            seen.insert((
                message.location().map(ToString::to_string),
                message.headline(),
            ))
        });
        self
    }

    pub fn as_slice(&self) -> &[Diagnostic] {
        &self.0
    }
}

/// Turns the one problem of a result into the failure of a step.
#[cfg(feature = "cli")]
pub trait OrReport<T> {
    fn or_report(self, diagnostics: &mut Diagnostics) -> Result<T, Failed>;
}

#[cfg(feature = "cli")]
impl<T> OrReport<T> for Result<T, Diagnostic> {
    fn or_report(self, diagnostics: &mut Diagnostics) -> Result<T, Failed> {
        match self {
            Ok(value) => Ok(value),
            Err(problem) => Err(diagnostics.fail(problem)),
        }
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
