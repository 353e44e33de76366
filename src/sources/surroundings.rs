//! What building needs from outside the library.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::kustomize::{Files, Found};

pub trait FileTree: Files {
    /// A folder's entries, sorted by name. `real` has its links resolved, and `path` is how it was reached.
    ///
    /// # Errors
    /// If the folder cannot be read.
    fn list(&self, path: &Path, real: &Path) -> Result<Vec<Listed>, Diagnostic>;
}

pub struct Listed {
    /// The folder's path as it was reached, and the entry's name.
    pub path: PathBuf,
    pub found: Result<Found, Diagnostic>,
}

/// A program that has run and failed gives what it printed as `Ok(Err(_))`.
pub type Printed = Result<Result<Vec<u8>, String>, Diagnostic>;

/// A chart's files, by their paths in it.
pub type ChartContent = BTreeMap<PathBuf, Vec<u8>>;

/// One run of `helm template`.
pub struct HelmCall {
    /// A folder or an archive.
    pub chart: PathBuf,
    /// With this, Helm gets these files, and `chart` only serves to name them.
    pub content: Option<ChartContent>,
    pub release: String,
    pub values: Vec<PathBuf>,
    /// Further values as YAML, which win over the files.
    pub inline_values: Option<String>,
    pub arguments: Vec<String>,
}

pub trait Programs: Sync {
    fn helm_template(&self, call: &HelmCall) -> Printed;

    fn kustomize_build(&self, folder: &Path) -> Printed;

    /// Says that this many further units are about to be built.
    fn expect_units(&self, count: usize);

    fn unit_built(&self);
}

/// The root of the git work tree that holds a folder.
pub fn work_tree_of<'p>(folder: &'p Path, files: &dyn Files) -> Option<&'p Path> {
    let has_git = |folder: &&Path| {
        matches!(
            files.find(&folder.join(".git"), folder),
            Ok(Found::File(_) | Found::Folder(_))
        )
    };
    folder.ancestors().find(has_git)
}

pub fn has_file(folder: &Path, name: &str, files: &dyn Files) -> bool {
    matches!(files.find(&folder.join(name), folder), Ok(Found::File(_)))
}
