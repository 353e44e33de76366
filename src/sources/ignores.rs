//! What a search leaves out: the paths that `.gitignore` files and the user name.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::kustomize::{Files, Found};

/// The patterns of `--exclude` and of the repository's settings.
#[derive(Clone, Default)]
pub struct Exclusions {
    patterns: Vec<Gitignore>,
    paths: Vec<PathBuf>,
}

impl Exclusions {
    /// Adds patterns in the syntax of a `.gitignore` in `folder`. An error gives the position of the one at fault.
    pub fn add(&mut self, folder: &Path, patterns: &[String]) -> Result<(), (usize, String)> {
        if patterns.is_empty() {
            return Ok(());
        }
        let mut builder = GitignoreBuilder::new(folder);
        for (position, pattern) in patterns.iter().enumerate() {
            let pattern = match pattern.strip_prefix("./") {
                Some(rest) => format!("/{rest}"),
                None => pattern.clone(),
            };
            builder
                .add_line(None, &pattern)
                .map_err(|error| (position, error.to_string()))?;
        }
        self.patterns
            .push(builder.build().map_err(|error| (0, error.to_string()))?);
        Ok(())
    }

    pub fn add_path(&mut self, path: PathBuf) {
        self.paths.push(path);
    }

    pub fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        self.paths.iter().any(|excluded| excluded == path)
            || self.patterns.iter().any(|rules| {
                path.starts_with(rules.path()) && rules.matched(path, is_folder).is_ignore()
            })
    }
}

/// The ignore files on the way to a folder, outermost first.
#[derive(Default)]
pub struct IgnoreFiles(Vec<Gitignore>);

impl IgnoreFiles {
    /// The `.gitignore` files above `folder` in its work tree. A folder that they ignore has been named on purpose, so none counts.
    pub fn above(folder: &Path, work_tree: Option<&Path>, files: &dyn Files) -> Self {
        let mut ignores = Self::default();
        let Some(root) = work_tree else {
            return ignores;
        };
        let way: Vec<&Path> = folder
            .ancestors()
            .take_while(|ancestor| ancestor.starts_with(root))
            .collect();
        for pair in way.windows(2).rev() {
            let (inner, outer) = (pair[0], pair[1]);
            ignores.enter(outer, outer, ".gitignore", files);
            if ignores.ignores(inner, true) {
                return Self::default();
            }
        }
        ignores
    }

    /// Adds the rules of a folder's file. Returns whether it has any, and so must be left again.
    pub fn enter(&mut self, folder: &Path, real: &Path, name: &str, files: &dyn Files) -> bool {
        let Ok(Found::File(file)) = files.find(&real.join(name), real) else {
            return false;
        };
        files
            .read(&file)
            .is_ok_and(|source| self.add(folder, &String::from_utf8_lossy(source.bytes())))
    }

    /// As git does, this passes over a line that is no pattern.
    pub fn add(&mut self, folder: &Path, lines: &str) -> bool {
        let mut builder = GitignoreBuilder::new(folder);
        for line in lines.trim_start_matches('\u{FEFF}').lines() {
            builder.add_line(None, line).ok();
        }
        let rules = builder.build().ok().filter(|rules| !rules.is_empty());
        let has_rules = rules.is_some();
        self.0.extend(rules);
        has_rules
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let applying = self
            .0
            .iter()
            .rev()
            .filter(|rules| path.starts_with(rules.path()));
        let mut verdicts = applying.map(|rules| rules.matched(path, is_folder));
        verdicts
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }
}
