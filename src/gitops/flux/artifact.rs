//! The ExternalArtifacts that an ArtifactGenerator copies together from other sources.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::GlobMatcher;
use serde_json::Value;

use super::repository::{self, Reference};
use crate::gitops::glob::{self, Star};
use crate::gitops::known::ARTIFACT_GENERATOR;
use crate::gitops::memory_tree::{MemoryTree, Stored};
use crate::gitops::task::{Step, Task, filled};
use crate::gitops::values;
use crate::kustomize::{Files, Found};
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, clean};
use crate::sources::{self, FileTree};
use crate::yaml::{self, Source};

/// What a `pathPattern` has matched, by placeholder, such as `{app}`.
type Captures = BTreeMap<String, String>;

/// `None` if no generator makes this artifact.
pub fn generate<'t>(
    task: &mut Task<'t>,
    wanted: Reference<'_>,
    field: &FieldPath,
) -> Step<Option<MemoryTree<'t>>> {
    for generator in task.find_all(ARTIFACT_GENERATOR, wanted.namespace, "") {
        let mut run = Generation {
            task,
            generator,
            namespace: wanted.namespace,
            field,
        };
        for captures in run.matches()? {
            for artifact in generator.body().at("spec.artifacts").items() {
                if filled_in(artifact["name"].text(), &captures).to_lowercase() != wanted.name {
                    continue;
                }
                let mut tree = MemoryTree::new("artifact", run.task.context.tree);
                for copy in artifact["copy"].items() {
                    run.copy(copy, &captures, &mut tree)?;
                }
                return Ok(Some(tree));
            }
        }
    }
    Ok(None)
}

fn filled_in(text: &str, captures: &Captures) -> String {
    captures
        .iter()
        .fold(text.to_owned(), |text, (placeholder, value)| {
            text.replace(placeholder, value)
        })
}

struct Generation<'g, 't> {
    task: &'g mut Task<'t>,
    generator: &'t Object,
    namespace: &'g str,
    field: &'g FieldPath,
}

/// A file that a copy has selected.
struct Selected {
    real: PathBuf,
    /// Its path below the copy's destination.
    below: PathBuf,
}

impl<'t> Generation<'_, 't> {
    fn fails(&self, cause: &str) -> crate::gitops::task::Stop {
        self.task.fails(
            self.field,
            format!("{} fails: {cause}", self.generator.subject()),
        )
    }

    /// Opens the source of `@alias/path`, and returns the path too.
    fn open<'p>(&mut self, written: &'p str) -> Step<(PathBuf, impl FileTree + use<'t>, &'p str)> {
        let (alias, path) = written
            .trim_start_matches('@')
            .split_once('/')
            .unwrap_or((written, ""));
        let mut sources = self.generator.body().at("spec.sources").items().iter();
        let Some(source) = sources.find(|source| source["alias"] == alias) else {
            return Err(self.fails(&format!("no source has the alias of `{written}`")));
        };
        let (root, tree) =
            repository::open(self.task, Reference::of(source, self.namespace), self.field)?;
        Ok((root, tree, path))
    }

    /// Without a `pathPattern`, there is one match, of nothing.
    fn matches(&mut self) -> Step<Vec<Captures>> {
        let Some(pattern) = filled(self.generator.body().at("spec.pathPattern")) else {
            return Ok(vec![Captures::new()]);
        };
        let (root, tree, pattern) = self.open(pattern)?;
        let mut matches = vec![(root, Captures::new())];
        for part in pattern.split('/').filter(|part| !part.is_empty()) {
            let mut deeper = Vec::new();
            for (folder, captures) in matches {
                for entry in tree.list(&folder, &folder)? {
                    let name = entry.path.file_name().unwrap_or_default().to_string_lossy();
                    if let (Ok(Found::Folder(inner)), Some(more)) =
                        (entry.found, captured(part, &name))
                    {
                        deeper.push((inner, captures.clone().into_iter().chain(more).collect()));
                    }
                }
            }
            matches = deeper;
        }
        Ok(matches.into_iter().map(|(_, captures)| captures).collect())
    }

    fn glob(&self, pattern: &str) -> Step<GlobMatcher> {
        glob::compile(pattern, Star::StopsAtSlashes).map_err(|cause| self.fails(&cause))
    }

    /// It works as `cp -r` does.
    fn copy(
        &mut self,
        copy: &Value,
        captures: &Captures,
        artifact: &mut MemoryTree<'_>,
    ) -> Step<()> {
        let from = filled_in(copy["from"].text(), captures);
        let to = filled_in(copy["to"].text(), captures);
        let target = clean(
            &artifact
                .root
                .join(to.trim_start_matches("@artifact").trim_start_matches('/')),
        );
        let is_to_folder =
            to.ends_with('/') || matches!(artifact.find(&target, &target)?, Found::Folder(_));
        let (root, tree, pattern) = self.open(&from)?;
        let mut selected = self.select(&root, &tree, pattern, is_to_folder)?;
        if selected.is_empty() {
            return Err(self.fails(&format!("`{from}` matches no file")));
        }
        for excluded in copy["exclude"].items() {
            let glob = self.glob(excluded.text())?;
            selected.retain(|file| {
                let by_name = file
                    .real
                    .file_name()
                    .filter(|_| !excluded.text().contains('/'))
                    .map(Path::new);
                let mut spellings = [
                    file.real.strip_prefix(&root).ok(),
                    Some(&file.below),
                    by_name,
                ]
                .into_iter()
                .flatten();
                !spellings.any(|path| glob.is_match(path))
            });
        }
        for file in selected {
            self.store(
                &file.real,
                clean(&target.join(&file.below)),
                copy["strategy"].text(),
                &target,
                artifact,
            )?;
        }
        Ok(())
    }

    fn select(
        &self,
        root: &Path,
        tree: &dyn FileTree,
        pattern: &str,
        is_to_folder: bool,
    ) -> Step<Vec<Selected>> {
        let fixed: PathBuf = pattern
            .split('/')
            .take_while(|part| !part.contains(['*', '?', '[', '{']))
            .collect();
        let start = clean(&root.join(&fixed));
        let is_glob = pattern.contains(['*', '?', '[', '{']);
        let own_name = PathBuf::from(fixed.file_name().unwrap_or_default());
        let files = match tree.find(&start, root)? {
            Found::File(real) => {
                let below = if is_to_folder {
                    own_name
                } else {
                    PathBuf::new()
                };
                return Ok(vec![Selected { real, below }]);
            }
            Found::Folder(folder) => sources::files_below(&folder, tree, &|_| true)?,
            Found::Nothing => Vec::new(),
        };
        let glob = self.glob(pattern)?;
        let mut selected = Vec::new();
        for (inside, real) in files {
            if !is_glob {
                selected.push(Selected {
                    real,
                    below: own_name.join(inside),
                });
            } else if glob.is_match(fixed.join(&inside)) {
                selected.push(Selected {
                    real,
                    below: inside,
                });
            }
        }
        Ok(selected)
    }

    fn store(
        &self,
        real: &Path,
        path: PathBuf,
        strategy: &str,
        target: &Path,
        artifact: &mut MemoryTree<'_>,
    ) -> Step<()> {
        let disk = self.task.context.tree;
        if strategy == "Extract" {
            let is_archive = [".tgz", ".tar.gz"]
                .iter()
                .any(|ending| real.to_string_lossy().ends_with(ending));
            let files = if is_archive {
                sources::read_archive(real, disk)?
            } else {
                BTreeMap::new()
            };
            for (inside, bytes) in files {
                let source = Source::new(disk.name(&real.join(&inside)), bytes);
                artifact
                    .files
                    .insert(target.join(inside), Stored::Made(source));
            }
        } else if strategy == "Merge" && artifact.files.contains_key(&path) {
            let read = |source: Source| {
                let name = source.name().to_owned();
                values::parse_map(source.into_bytes())
                    .map_err(|cause| self.fails(&format!("`{name}` cannot be merged: {cause}")))
            };
            let mut merged = read(artifact.read(&path)?)?;
            values::merge(&mut merged, &read(disk.read(real)?)?);
            let source = Source::new(
                format!("{} (merged)", disk.name(real)),
                yaml::to_yaml(&merged),
            );
            artifact.files.insert(path, Stored::Made(source));
        } else {
            artifact.files.insert(path, Stored::OnDisk(real.to_owned()));
        }
        Ok(())
    }
}

/// Matches a folder's name with one part of a `pathPattern`, such as `team-{name}`.
fn captured(part: &str, name: &str) -> Option<Captures> {
    let Some((before, rest)) = part.split_once('{') else {
        return (part == name || part == "*").then(Captures::new);
    };
    let (placeholder, after) = rest.split_once('}')?;
    let name = name.strip_prefix(before)?;
    (1..=name.len()).rev().find_map(|length| {
        let (value, rest) = name.split_at_checked(length)?;
        let mut captures = captured(after, rest)?;
        captures.insert(format!("{{{placeholder}}}"), value.to_owned());
        Some(captures)
    })
}
