//! The gate to files and variables. Every path and every lookup passes it, so a confinement holds for all of them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, io};

use super::codes;
use super::confine::{self, Confinement, Intent};
use super::identity::FileId;
use crate::diagnostic::{Diagnostic, Severity};

/// The real file system and environment, as far as this run may see them. The default is not confined.
#[derive(Default)]
pub struct Disk {
    confinement: Option<Confinement>,
    /// The files that have been read, which a report must not replace.
    inputs: Mutex<Vec<FileId>>,
    is_stdin_taken: AtomicBool,
    /// A `Loader` cannot return a code or advice, so these wait to be printed after the config's own error.
    notes: Mutex<Vec<Diagnostic>>,
}

/// One of dryrig's own variables, under the name that it was found by.
pub struct Setting {
    pub variable: String,
    pub value: String,
}

/// An input that has passed the gate, and that may never have to be read.
pub struct DeferredInput(PathBuf);

impl DeferredInput {
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn open(&self) -> io::Result<File> {
        File::open(&self.0)
    }
}

impl Disk {
    /// `folder` is the value of `--confine`.
    pub fn new(folder: Option<PathBuf>) -> Result<Self, Diagnostic> {
        let from_environment = || {
            let folder = env::var_os("DRYRIG_CONFINE").filter(|folder| !folder.is_empty());
            folder.map(PathBuf::from)
        };
        let folder = folder.or_else(from_environment);
        Ok(Self {
            confinement: Confinement::of_this_run(folder.as_deref())?,
            ..Self::default()
        })
    }

    /// A gate like this one, through which `folder` can be read too.
    pub fn widened(&self, folder: Option<&Path>) -> Result<Self, Diagnostic> {
        let mut confinement = self.confinement.clone();
        if let (Some(confinement), Some(folder)) = (&mut confinement, folder) {
            confinement.allow_reading(folder)?;
        }
        Ok(Self {
            confinement,
            ..Self::default()
        })
    }

    pub fn is_confined(&self) -> bool {
        self.confinement.is_some()
    }

    pub fn is_under_argo_cd(&self) -> bool {
        confine::is_under_argo_cd()
    }

    /// Must come before anything else is asked about a path, even whether it exists.
    pub fn permit(&self, path: &Path, intent: Intent) -> Result<(), Diagnostic> {
        match &self.confinement {
            Some(confinement) => confinement.check(path, intent),
            None => Ok(()),
        }
    }

    /// A file that may not be read counts as absent.
    pub fn is_file(&self, path: &Path) -> bool {
        self.permit(path, Intent::Read).is_ok() && path.is_file()
    }

    /// A folder that may not be read counts as absent.
    pub fn is_folder(&self, path: &Path) -> bool {
        self.permit(path, Intent::Read).is_ok() && path.is_dir()
    }

    /// Whether nothing is there. A path that cannot be examined is not absent, so reading it gives the cause.
    pub fn is_absent(&self, path: &Path) -> Result<bool, Diagnostic> {
        self.permit(path, Intent::Read)?;
        Ok(matches!(path.try_exists(), Ok(false)))
    }

    /// Whether a new file would meet something here. A link counts even if it leads nowhere, since writing would follow it.
    pub fn is_taken(&self, path: &Path) -> Result<bool, Diagnostic> {
        self.permit(path, Intent::Write)?;
        Ok(path.symlink_metadata().is_ok())
    }

    /// A variable that a config names. One that may not be read counts as unset.
    pub fn config_variable(&self, name: &str) -> Option<String> {
        let confinement = self.confinement.as_ref();
        if confinement.is_none_or(|confinement| confinement.allows_variable(name)) {
            return env::var(name).ok();
        }
        let message = format!(
            "this run is confined, and cannot see `{}`",
            name.escape_debug()
        );
        let note = Diagnostic::new(codes::VARIABLE_NOT_ALLOWED, Severity::Note, message);
        self.note(note.with_help("DRYRIG_READABLE_VARIABLES lists the variables that it may read"));
        None
    }

    /// The variable `DRYRIG_<name>`, which Argo CD delivers as `ARGOCD_ENV_DRYRIG_<name>`.
    pub fn setting(&self, name: &str) -> Option<Setting> {
        Setting::read(format!("DRYRIG_{name}"))
            .or_else(|| Setting::read(format!("ARGOCD_ENV_DRYRIG_{name}")))
    }

    /// The comma-separated values of `DRYRIG_<name>`.
    pub fn listed_setting(&self, name: &str) -> Vec<String> {
        let Some(setting) = self.setting(name) else {
            return Vec::new();
        };
        let values = setting.value.split(',').map(str::trim);
        values
            .filter(|value| !value.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// `KUBE_VERSION` is a common name in other scripts, so Argo CD's variables count only under Argo CD.
    pub fn argo_cd_setting(&self, variable: &'static str) -> Option<Setting> {
        Setting::read(variable.to_owned()).filter(|_| self.is_under_argo_cd())
    }

    /// Whether standard input was still unread.
    pub fn take_stdin(&self) -> bool {
        !self.is_stdin_taken.swap(true, Ordering::Relaxed)
    }

    /// The file counts as an input at once, so that no report replaces it.
    pub fn defer_input(&self, path: &Path) -> Result<DeferredInput, Diagnostic> {
        self.permit(path, Intent::Read)?;
        // Whatever is wrong with the file matters only once it is opened.
        if let Ok(metadata) = fs::metadata(path) {
            self.record_input(FileId::of_file(path, &metadata));
        }
        Ok(DeferredInput(path.to_owned()))
    }

    pub fn record_input(&self, file: FileId) {
        locked(&self.inputs).push(file);
    }

    pub fn has_read(&self, file: &FileId) -> bool {
        locked(&self.inputs).contains(file)
    }

    pub fn note(&self, note: Diagnostic) {
        let mut notes = locked(&self.notes);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub fn take_notes(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut locked(&self.notes))
    }
}

impl Setting {
    /// An empty variable counts as unset.
    fn read(variable: String) -> Option<Self> {
        let value = env::var_os(&variable).filter(|value| !value.is_empty())?;
        Some(Self {
            variable,
            value: value.to_string_lossy().into_owned(),
        })
    }
}

/// A panic cannot leave these lists half-changed, so they stay usable after one.
fn locked<T>(list: &Mutex<Vec<T>>) -> MutexGuard<'_, Vec<T>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}
