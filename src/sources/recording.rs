//! A tree that notes which of its files are read.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashSet;

use super::surroundings::{FileTree, Listed};
use crate::diagnostic::Diagnostic;
use crate::kustomize::{Files, Found};
use crate::yaml::Source;

pub struct Recording<'r> {
    tree: &'r dyn FileTree,
    read: Mutex<HashSet<PathBuf>>,
}

impl<'r> Recording<'r> {
    pub fn of(tree: &'r dyn FileTree) -> Self {
        Self {
            tree,
            read: Mutex::default(),
        }
    }

    pub fn take(&self) -> HashSet<PathBuf> {
        std::mem::take(&mut self.read.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Files for Recording<'_> {
    fn find(&self, path: &Path, known: &Path) -> Result<Found, Diagnostic> {
        self.tree.find(path, known)
    }

    fn read(&self, file: &Path) -> Result<Source, Diagnostic> {
        self.read
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(file.to_owned());
        self.tree.read(file)
    }

    fn name(&self, path: &Path) -> String {
        self.tree.name(path)
    }
}

impl FileTree for Recording<'_> {
    fn list(&self, path: &Path, real: &Path) -> Result<Vec<Listed>, Diagnostic> {
        self.tree.list(path, real)
    }
}
