//! Which files belong to kustomizations, and which stand beside one although nothing lists them.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::codes::UNLISTED_MANIFEST;
use super::walk::FoundFile;
use crate::diagnostic::Diagnostic;
use crate::kustomize::{FILE_NAMES, Files, Forest};
use crate::sources::{has_file, work_tree_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Listed,
    /// It is in a kustomization's folder, or in a subfolder from which one lists other files.
    Unlisted,
    /// It is below a kustomization whose files are not all known.
    Unknown,
    Loose,
}

#[derive(Default)]
pub struct Usage {
    /// Files, and folders of charts.
    paths: HashSet<PathBuf>,
    /// The folders that kustomizations take files from.
    folders: HashSet<PathBuf>,
    opaque: Vec<PathBuf>,
}

impl Usage {
    /// Adds what these folders' kustomizations name.
    pub fn add(&mut self, folders: &[&Path], forest: &Forest<'_>) {
        for folder in folders {
            self.folders.insert(folder.to_path_buf());
            match forest.paths_named_by(folder) {
                Some(paths) => self.add_paths(paths),
                None => self.opaque.push(folder.to_path_buf()),
            }
        }
    }

    /// For a root that has not been built here, so that it is not known what its plugins read.
    pub fn add_unbuilt(&mut self, root: &Path, forest: &Forest<'_>) {
        let used = forest.folders_used_by(root).into_iter();
        let with_plugins = used.filter(|folder| forest.has_plugins(folder));
        self.opaque.extend(with_plugins.map(Path::to_owned));
    }

    pub fn add_paths(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            if super::walk::is_manifest_name(&path) {
                self.folders.extend(path.parent().map(Path::to_owned));
            }
            self.paths.insert(path);
        }
    }

    /// Adds the files that kustomizations above these folders name, which may be files in them.
    pub fn add_from_above(&mut self, folders: &HashSet<&Path>, files: &dyn Files) {
        let mut above: Vec<PathBuf> = Vec::new();
        for folder in folders {
            let root = work_tree_of(folder, files);
            let outer = folder
                .ancestors()
                .skip(1)
                .take_while(|outer| root.is_none_or(|root| outer.starts_with(root)));
            above.extend(outer.map(Path::to_owned));
        }
        above.sort();
        above.dedup();
        above.retain(|folder| {
            !self.folders.contains(folder)
                && FILE_NAMES.iter().any(|name| has_file(folder, name, files))
        });
        let forest = Forest::read(&above, files);
        self.paths.extend(
            above
                .iter()
                .filter_map(|folder| forest.paths_named_by(folder))
                .flatten(),
        );
    }

    /// Whether a kustomization names this folder of a chart, or one that holds it.
    pub fn covers(&self, chart: &Path) -> bool {
        chart
            .ancestors()
            .take(3)
            .any(|folder| self.paths.contains(folder) && !self.folders.contains(folder))
    }

    pub fn standing_of(&self, file: &FoundFile) -> Standing {
        if self.paths.contains(&file.real) || self.paths.contains(&file.path) {
            Standing::Listed
        } else if self
            .opaque
            .iter()
            .any(|folder| file.real.starts_with(folder))
        {
            Standing::Unknown
        } else if file
            .real
            .parent()
            .is_some_and(|folder| self.folders.contains(folder))
        {
            Standing::Unlisted
        } else {
            Standing::Loose
        }
    }
}

pub fn unlisted_warning(name: &str) -> Diagnostic {
    let message = "no kustomization lists this manifest, so it is neither deployed nor checked";
    let warning = Diagnostic::warning(UNLISTED_MANIFEST, message);
    warning
        .with_help("add it to `resources`, or leave it out with --exclude")
        .in_file(name)
}

/// For a file whose name is nearly that of a kustomization, so that its folder is not built.
pub fn misnamed_warning(path: &Path, name: &str) -> Option<Diagnostic> {
    let stem = path.file_stem()?.to_string_lossy().to_lowercase();
    if strsim::osa_distance(&stem, "kustomization") > 2 {
        return None;
    }
    let warning = Diagnostic::warning(
        UNLISTED_MANIFEST,
        "kustomize does not read a file of this name, so nothing is built from it",
    );
    Some(
        warning
            .with_help("name it `kustomization.yaml`")
            .in_file(name),
    )
}
