//! Goes through a folder and sorts out what is in it, without reading any manifest.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::diagnostic::Diagnostic;
use crate::kustomize::{FILE_NAMES, Files, Found};
use crate::pipeline::desired::FOLDER_CONFIG;
use crate::render::bundle;
use crate::sources::{Exclusions, IgnoreFiles};
use crate::sources::{FileTree, Listed, has_file, work_tree_of};

const MANIFEST_ENDINGS: [&str; 3] = [".yaml", ".yml", ".json"];

/// What a folder stands for as a whole, in order of precedence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FolderKind {
    App,
    Bundle,
    Kustomization,
    Chart,
    Plain,
}

/// Whether a folder with a config or a bundle is rendered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AppFolders {
    Rendered,
    /// The command renders nothing, so their files are manifests like any others.
    Plain,
}

pub fn kind_of(folder: &Path, apps: AppFolders, files: &dyn Files) -> FolderKind {
    kind_given(folder, apps, files, |name| has_file(folder, name, files))
}

/// `has` says whether the folder may have an entry of a name.
fn kind_given(
    folder: &Path,
    apps: AppFolders,
    files: &dyn Files,
    has: impl Fn(&str) -> bool,
) -> FolderKind {
    let is_bundle = || {
        let annotations = folder.join("metadata/annotations.yaml");
        match files.find(&annotations, folder) {
            Ok(Found::File(file)) => files
                .read(&file)
                .is_ok_and(|source| bundle::annotates_bundle(&source)),
            _ => false,
        }
    };
    let renders = apps == AppFolders::Rendered;
    if renders && has(FOLDER_CONFIG) {
        FolderKind::App
    } else if FILE_NAMES.iter().any(|name| has(name)) {
        FolderKind::Kustomization
    } else if has("Chart.yaml") {
        FolderKind::Chart
    } else if renders && is_bundle() {
        FolderKind::Bundle
    } else {
        FolderKind::Plain
    }
}

pub fn is_manifest_name(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_own_file = name.starts_with('.') || name.starts_with("kustomization.y");
    !is_own_file && MANIFEST_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub struct FoundFile {
    /// As it was reached.
    pub path: PathBuf,
    pub real: PathBuf,
}

/// The folders here have their links resolved.
#[derive(Default)]
pub struct Findings {
    pub apps: Vec<PathBuf>,
    pub bundles: Vec<PathBuf>,
    pub kustomizations: Vec<PathBuf>,
    pub charts: Vec<PathBuf>,
    pub files: Vec<FoundFile>,
    /// The files and folders that rules have left out.
    pub ignored: usize,
    pub failures: Vec<Diagnostic>,
}

pub fn walk(
    folder: &Path,
    apps: AppFolders,
    exclusions: &Exclusions,
    tree: &dyn FileTree,
) -> Findings {
    let mut walk = Walk {
        tree,
        apps,
        exclusions,
        ignore_files: IgnoreFiles::above(folder, work_tree_of(folder, tree), tree),
        entered: HashSet::default(),
        findings: Findings::default(),
    };
    walk.folder(folder, folder, false);
    walk.findings
}

struct Walk<'w> {
    tree: &'w dyn FileTree,
    apps: AppFolders,
    exclusions: &'w Exclusions,
    ignore_files: IgnoreFiles,
    /// With this, a loop of links ends.
    entered: HashSet<PathBuf>,
    findings: Findings,
}

impl Walk<'_> {
    /// Below an App's folder, files are taken to be what its config includes.
    fn folder(&mut self, path: &Path, real: &Path, mut is_in_app: bool) {
        if !self.entered.insert(real.to_owned()) {
            return;
        }
        let entries = match self.tree.list(path, real) {
            Ok(entries) => entries,
            Err(problem) => return self.findings.failures.push(problem),
        };
        let has = |name: &str| {
            entries.iter().any(|entry| {
                entry.path.ends_with(name) && matches!(entry.found, Ok(Found::File(_)))
            })
        };
        let may_be_bundle = entries.iter().any(|entry| entry.path.ends_with("metadata"));
        let apps = if may_be_bundle || has(FOLDER_CONFIG) {
            self.apps
        } else {
            AppFolders::Plain
        };
        match kind_given(real, apps, self.tree, has) {
            FolderKind::Bundle => return self.findings.bundles.push(real.to_owned()),
            FolderKind::Chart => return self.findings.charts.push(real.to_owned()),
            FolderKind::Kustomization => self.findings.kustomizations.push(real.to_owned()),
            FolderKind::App => {
                self.findings.apps.push(real.to_owned());
                is_in_app = true;
            }
            FolderKind::Plain => {}
        }
        let has_rules =
            has(".gitignore") && self.ignore_files.enter(path, real, ".gitignore", self.tree);
        for entry in entries {
            self.entry(entry, is_in_app);
        }
        if has_rules {
            self.ignore_files.leave();
        }
    }

    fn entry(&mut self, entry: Listed, is_in_app: bool) {
        let Listed { path, found } = entry;
        let is_hidden = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with('.'));
        let is_folder = matches!(found, Ok(Found::Folder(_)));
        let is_wanted_file = is_manifest_name(&path) && !is_in_app;
        if is_hidden || (found.is_ok() && !is_folder && !is_wanted_file) {
            return;
        }
        if self.exclusions.excludes(&path, is_folder) || self.ignore_files.ignores(&path, is_folder)
        {
            self.findings.ignored += 1;
            return;
        }
        match found {
            Ok(Found::Folder(real)) => self.folder(&path, &real, is_in_app),
            Ok(Found::File(real)) => self.findings.files.push(FoundFile { path, real }),
            // Reading a link that leads nowhere gives the reason.
            Ok(Found::Nothing) => self.findings.files.push(FoundFile {
                real: path.clone(),
                path,
            }),
            Err(problem) => self.findings.failures.push(problem),
        }
    }
}
