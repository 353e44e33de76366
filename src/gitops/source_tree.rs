//! A repository as a controller has it: with nothing outside it, and for Flux without ignored files or links.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::codes::DEPLOYER_FAILS;
use crate::diagnostic::Diagnostic;
use crate::kustomize::{Files, Found};
use crate::sources::{FileTree, Listed};
use crate::yaml::Source;

/// These two lists are those of `sourceignore.go` in fluxcd/pkg.
const ALWAYS_IGNORED: &str = ".git/ .gitignore .gitmodules .gitattributes";
const IGNORED_WITHOUT_RULES: &str = ".github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml \
    codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml *.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip";

/// The rules of one `.sourceignore`. Each stands alone, since the last that fits a file or any of its folders decides.
#[derive(Clone)]
pub struct IgnoreFile(Vec<Gitignore>);

impl IgnoreFile {
    pub fn of(folder: &Path, text: &str) -> Self {
        let rules = text.lines().map(|line| rules_of(folder, [line]));
        Self(rules.filter(|rule| !rule.is_empty()).collect())
    }

    /// A folder's own file comes before those of its subfolders.
    pub fn all_below(folder: &Path, tree: &dyn FileTree) -> Vec<Self> {
        let mut files = Vec::new();
        for entry in tree.list(folder, folder).unwrap_or_default() {
            match entry.found {
                Ok(Found::File(real)) if entry.path.ends_with(".sourceignore") => {
                    let text = tree.read(&real).map(Source::into_bytes).unwrap_or_default();
                    files.insert(0, Self::of(folder, &String::from_utf8_lossy(&text)));
                }
                Ok(Found::Folder(real)) if real == entry.path && !real.ends_with(".git") => {
                    files.extend(Self::all_below(&real, tree));
                }
                _ => {}
            }
        }
        files
    }
}

fn rules_of<'l>(folder: &Path, lines: impl IntoIterator<Item = &'l str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for line in lines {
        builder.add_line(None, line).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

pub struct SourceTree<'s> {
    tree: &'s dyn FileTree,
    root: PathBuf,
    /// Only Flux has any.
    rules: Option<Vec<Gitignore>>,
}

impl<'s> SourceTree<'s> {
    pub fn of_argo_cd(root: &Path, tree: &'s dyn FileTree) -> Self {
        Self {
            tree,
            root: root.to_owned(),
            rules: None,
        }
    }

    /// `ignore` is the source object's `spec.ignore`.
    pub fn of_flux(
        root: &Path,
        files: &[IgnoreFile],
        ignore: &str,
        tree: &'s dyn FileTree,
    ) -> Self {
        let mut rules: Vec<Gitignore> = files.iter().flat_map(|file| file.0.clone()).collect();
        rules.extend(IgnoreFile::of(root, ignore).0);
        let defaults = if rules.is_empty() {
            IGNORED_WITHOUT_RULES
        } else {
            ""
        };
        rules.push(rules_of(
            root,
            ALWAYS_IGNORED.split(' ').chain(defaults.split_whitespace()),
        ));
        Self {
            tree,
            root: root.to_owned(),
            rules: Some(rules),
        }
    }

    /// What the controller has at `path`, where the disk has `found`.
    fn seen(&self, path: &Path, found: Found) -> Result<Found, Diagnostic> {
        let (Found::File(real) | Found::Folder(real)) = &found else {
            return Ok(found);
        };
        let Some(rules) = &self.rules else {
            return self.require_inside(real, path).map(|()| found);
        };
        let applying = rules
            .iter()
            .rev()
            .filter(|rule| path.starts_with(rule.path()));
        let mut verdicts = applying.map(|rule| rule.matched_path_or_any_parents(path, false));
        let is_ignored = matches!(found, Found::File(_))
            && verdicts
                .find(|verdict| !verdict.is_none())
                .is_some_and(|verdict| verdict.is_ignore());
        Ok(if is_ignored || real != path {
            Found::Nothing
        } else {
            found
        })
    }

    fn require_inside(&self, real: &Path, path: &Path) -> Result<(), Diagnostic> {
        if real.starts_with(&self.root) {
            return Ok(());
        }
        let message = format!("`{}` leads outside its repository", self.tree.name(path));
        Err(Diagnostic::error(DEPLOYER_FAILS, message))
    }
}

impl Files for SourceTree<'_> {
    fn find(&self, path: &Path, known: &Path) -> Result<Found, Diagnostic> {
        self.require_inside(path, path)?;
        self.seen(path, self.tree.find(path, known)?)
    }

    fn read(&self, file: &Path) -> Result<Source, Diagnostic> {
        self.tree.read(file)
    }

    fn name(&self, path: &Path) -> String {
        self.tree.name(path)
    }

    fn restricts_loads(&self) -> bool {
        self.rules.is_none()
    }
}

impl FileTree for SourceTree<'_> {
    fn list(&self, path: &Path, real: &Path) -> Result<Vec<Listed>, Diagnostic> {
        let seen = |Listed { path, found }| {
            let found = found.and_then(|found| self.seen(&path, found));
            Listed { path, found }
        };
        Ok(self.tree.list(path, real)?.into_iter().map(seen).collect())
    }
}
