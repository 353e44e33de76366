//! The older revision, and how messages speak of it.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Diagnostics, Location, Severity};
use crate::gitops::codes::NOT_EXPANDED;
use crate::object::Loader;
use crate::path::clean;
use crate::pipeline::codes::BASE_NOT_BUILT;
use crate::review::Uncompared;

pub struct Base<'b> {
    pub loader: &'b dyn Loader,
    /// What the user has called it.
    pub name: &'b str,
    /// Each of its paths with the one that stands for it in the newer revision, the innermost first.
    pub counterparts: Vec<(PathBuf, PathBuf)>,
    /// The paths that differ in a way that no object shows.
    pub doubts: Vec<Uncompared>,
}

/// Gives a path of one revision as the newer one has it.
pub type Naming<'n> = &'n dyn Fn(&str) -> PathBuf;

pub fn own_path(name: &str) -> PathBuf {
    clean(Path::new(name))
}

impl Base<'_> {
    pub fn counterpart(&self, name: &str) -> PathBuf {
        let path = own_path(name);
        for (old, new) in &self.counterparts {
            if let Ok(rest) = path.strip_prefix(clean(old)) {
                return clean(&new.join(rest));
            }
        }
        path
    }

    /// A file that has been taken from git is named as git names it, and not by where its copy lies.
    pub fn relabelled(&self, message: Diagnostic) -> Diagnostic {
        match message.location().cloned() {
            Some(location) if !location.file.starts_with(self.name) => {
                let file = format!(
                    "{}:{}",
                    self.name,
                    self.counterpart(&location.file).display()
                );
                message.at(Location { file, ..location })
            }
            _ => message,
        }
    }

    /// A change may well mend what was broken, so its errors become warnings, unless all units are required.
    pub fn failures(&self, messages: &Diagnostics) -> Vec<Diagnostic> {
        let errors = messages
            .as_slice()
            .iter()
            .filter(|message| message.severity() == Severity::Error);
        let excused = |error: &Diagnostic| {
            if error.is(NOT_EXPANDED) {
                error.clone()
            } else {
                self.as_warning(error)
            }
        };
        errors
            .map(|error| self.relabelled(excused(error)))
            .collect()
    }

    fn as_warning(&self, error: &Diagnostic) -> Diagnostic {
        let mut cause = error.headline();
        for (old, new) in self
            .counterparts
            .iter()
            .filter(|(old, _)| old.is_absolute())
        {
            cause = cause.replace(&old.display().to_string(), &new.display().to_string());
        }
        let warning = Diagnostic::warning(
            BASE_NOT_BUILT,
            format!("this fails in {}: {cause}", self.name),
        );
        match error.location() {
            Some(location) => warning.at(location.clone()),
            None => warning,
        }
    }
}
