//! A tree of files that one text spells out, so that a fuzzer can change their names and contents alike.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::kustomize::{Files, Found};
use crate::path::clean;
use crate::sources::{FileTree, Listed};
use crate::yaml::Source;

pub const ROOT: &str = "/repository";

pub struct TextTree(BTreeMap<PathBuf, String>);

impl TextTree {
    /// A line `== PATH` starts a file. What stands before the first such line is the file `first`.
    pub fn parse(text: &str, first: &str) -> Self {
        let root = Path::new(ROOT);
        let mut files = BTreeMap::new();
        let mut content = files.entry(root.join(first)).or_insert(String::new());
        for line in text.split_inclusive('\n') {
            let path = line
                .strip_prefix("== ")
                .map(|name| clean(&root.join(name.trim())));
            match path {
                Some(path) if path.starts_with(root) && path != root => {
                    content = files.entry(path).or_default();
                }
                _ => content.push_str(line),
            }
        }
        Self(files)
    }

    pub fn contents(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str)
    }

    fn found_at(&self, path: &Path) -> Found {
        if self.0.contains_key(path) {
            Found::File(path.to_owned())
        } else if self.0.keys().any(|file| file.starts_with(path)) {
            Found::Folder(path.to_owned())
        } else {
            Found::Nothing
        }
    }
}

impl Files for TextTree {
    fn find(&self, path: &Path, _known: &Path) -> Result<Found, Diagnostic> {
        Ok(self.found_at(path))
    }

    fn read(&self, file: &Path) -> Result<Source, Diagnostic> {
        let content = self
            .0
            .get(file)
            .expect("only a file that was found is read");
        Ok(Source::new(self.name(file), content.as_str()))
    }

    fn name(&self, path: &Path) -> String {
        path.display().to_string()
    }
}

impl FileTree for TextTree {
    fn list(&self, path: &Path, real: &Path) -> Result<Vec<Listed>, Diagnostic> {
        let below = self
            .0
            .keys()
            .filter_map(|file| file.strip_prefix(real).ok());
        let names: BTreeSet<_> = below.filter_map(|inside| inside.iter().next()).collect();
        let entry = |name| Listed {
            path: path.join(name),
            found: Ok(self.found_at(&real.join(name))),
        };
        Ok(names.into_iter().map(entry).collect())
    }
}
