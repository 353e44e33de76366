//! What a run has looked at.

use crate::validate::Shortfalls;

/// Counts of what was built, passed over and left unchecked.
#[derive(Clone, Default)]
pub struct Coverage {
    /// The folders that were searched.
    #[cfg(feature = "cli")]
    pub searched: usize,
    pub kustomizations: usize,
    pub charts: usize,
    pub apps: usize,
    /// Flux and Argo CD objects that have been followed in full.
    pub followed: usize,
    /// Those for which something was not at hand.
    pub unexpanded: usize,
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
    pub shortfalls: Shortfalls,
}

#[cfg(feature = "cli")]
impl Coverage {
    pub fn has_built(&self) -> bool {
        self.kustomizations + self.charts + self.apps + self.followed > 0
    }

    pub fn add(&mut self, other: &Self) {
        self.searched += other.searched;
        self.kustomizations += other.kustomizations;
        self.charts += other.charts;
        self.apps += other.apps;
        self.followed += other.followed;
        self.unexpanded += other.unexpanded;
        self.loose_files += other.loose_files;
        self.failed += other.failed;
        self.other_files += other.other_files;
        self.ignored += other.ignored;
        self.unlisted += other.unlisted;
        self.perhaps_unlisted += other.perhaps_unlisted;
        self.beyond_build += other.beyond_build;
        self.templates += other.templates;
        self.unused_components += other.unused_components;
        self.shortfalls.add(other.shortfalls);
    }
}
