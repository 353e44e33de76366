//! What the folders among a request's inputs hold, already built.

use crate::diagnostic::Diagnostics;
use crate::object::Object;
use crate::yaml::Source;

#[derive(Default)]
pub struct FolderInputs {
    pub units: Vec<BuiltUnit>,
    /// Configs that a search has found. Each is a unit.
    pub apps: Vec<Source>,
    pub loose: Vec<LooseFile>,
    /// CRDs from elsewhere in the repository, which count only where there is no other.
    pub crds: Vec<Object>,
    /// Warnings, and an error for each thing that could not be built or read.
    pub messages: Diagnostics,
    pub coverage: Coverage,
}

/// What a kustomization or a chart gives.
pub struct BuiltUnit {
    pub name: String,
    pub objects: Vec<Object>,
}

#[cfg(feature = "cli")]
impl BuiltUnit {
    pub fn new(name: String, objects: Vec<Object>) -> Self {
        Self { name, objects }
    }
}

/// A manifest that a search has found, and that belongs to no kustomization.
pub struct LooseFile {
    pub name: String,
    pub objects: Vec<Object>,
}

impl FolderInputs {
    pub fn objects(&self) -> impl Iterator<Item = &Object> + Clone {
        let built = self.units.iter().flat_map(|unit| &unit.objects);
        built.chain(self.loose.iter().flat_map(|file| &file.objects))
    }
}

/// Counts of what was built, passed over and left unchecked.
#[derive(Clone, Default)]
pub struct Coverage {
    /// The folders that were searched.
    pub searched: usize,
    pub kustomizations: usize,
    pub charts: usize,
    pub apps: usize,
    pub loose_files: usize,
    /// Units and files that could not be built or read.
    pub failed: usize,
    /// Files that hold no manifest.
    pub other_files: usize,
    /// Files and folders that `.gitignore` or an exclusion names.
    pub ignored: usize,
    pub unlisted: usize,
    /// Manifests that a plugin, or a kustomization that cannot be read, may name.
    pub perhaps_unlisted: usize,
    /// Units and manifests below a named kustomization that its build does not use.
    pub beyond_build: usize,
    pub templates: usize,
    pub unused_components: usize,
    /// Objects of which only the metadata could be checked.
    pub without_schema: usize,
    pub encrypted: usize,
}

#[cfg(feature = "cli")]
impl Coverage {
    pub fn has_built(&self) -> bool {
        self.kustomizations + self.charts + self.apps > 0
    }

    pub fn add(&mut self, other: &Self) {
        self.searched += other.searched;
        self.kustomizations += other.kustomizations;
        self.charts += other.charts;
        self.apps += other.apps;
        self.loose_files += other.loose_files;
        self.failed += other.failed;
        self.other_files += other.other_files;
        self.ignored += other.ignored;
        self.unlisted += other.unlisted;
        self.perhaps_unlisted += other.perhaps_unlisted;
        self.beyond_build += other.beyond_build;
        self.templates += other.templates;
        self.unused_components += other.unused_components;
        self.without_schema += other.without_schema;
        self.encrypted += other.encrypted;
    }
}
