//! The crate's source files, each with the paths that it names.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::paths::{FilePaths, RustPath, paths_in};
use crate::support::repository;

pub struct SourceFile {
    /// Its path below `src`.
    pub name: String,
    /// Its module's path below `crate`, which is empty for `lib.rs`.
    pub module: RustPath,
    paths: FilePaths,
}

impl SourceFile {
    fn new(name: &str, source: &str) -> Self {
        let stem = name.trim_end_matches(".rs").trim_end_matches("/mod");
        let module: RustPath = match stem {
            "lib" => Vec::new(),
            _ => stem.split('/').map(str::to_owned).collect(),
        };
        Self {
            name: name.to_owned(),
            paths: paths_in(source, &in_crate(&module)),
            module,
        }
    }

    pub fn absolute_module(&self) -> RustPath {
        in_crate(&self.module)
    }

    /// Every path that it names.
    pub fn references(&self) -> impl Iterator<Item = &RustPath> {
        self.paths
            .references
            .iter()
            .map(|reference| &reference.path)
    }

    /// The paths that its own code needs, which leaves out its tests and what a `mod.rs` only exports again.
    pub fn dependencies(&self) -> impl Iterator<Item = &RustPath> {
        let is_index = self.name.ends_with("/mod.rs");
        self.paths
            .references
            .iter()
            .filter(move |reference| !(reference.is_in_tests || (is_index && reference.is_export)))
            .map(|reference| &reference.path)
    }
}

pub struct SourceTree {
    files: Vec<SourceFile>,
}

impl SourceTree {
    /// The library's files. `main.rs` is a crate of its own.
    pub fn of_crate() -> Self {
        let mut tree = Self { files: Vec::new() };
        tree.add_folder(&repository("src"), "");
        tree.files.retain(|file| file.name != "main.rs");
        tree
    }

    /// A tree of these names and texts.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let files = files
            .iter()
            .map(|(name, source)| SourceFile::new(name, source));
        Self {
            files: files.collect(),
        }
    }

    fn add_folder(&mut self, folder: &Path, prefix: &str) {
        for entry in fs::read_dir(folder).unwrap() {
            let entry = entry.unwrap();
            let name = format!("{prefix}{}", entry.file_name().display());
            if entry.path().is_dir() {
                self.add_folder(&entry.path(), &format!("{name}/"));
            } else if name.ends_with(".rs") {
                let source = fs::read_to_string(entry.path()).unwrap();
                self.files.push(SourceFile::new(&name, &source));
            }
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter()
    }

    /// Every folder below `src`, at any depth.
    pub fn folders(&self) -> BTreeSet<String> {
        self.files()
            .filter_map(|file| file.name.rsplit_once('/'))
            .map(|(folder, _)| folder.to_owned())
            .collect()
    }

    /// The same path, unless it goes through a name that `lib.rs` exports, which is then followed to its module.
    pub fn through_root(&self, path: &RustPath) -> RustPath {
        match path.as_slice() {
            [root, name, ..] if root == "crate" && !self.has_module(&path[1..2]) => {
                self.imported_by(&[], name).unwrap_or(path).clone()
            }
            _ => path.clone(),
        }
    }

    /// The file of `folder` that a path leads to, by its stem; `None` if it leads out of the folder.
    pub fn member_of(&self, folder: &[String], path: &RustPath) -> Option<String> {
        let prefix = in_crate(folder);
        let Some(name) = path.strip_prefix(prefix.as_slice())?.first() else {
            return Some("mod".to_owned());
        };
        let child = [folder, std::slice::from_ref(name)].concat();
        if self.has_module(&child) {
            return Some(name.clone());
        }
        match self.imported_by(folder, name) {
            Some(origin) if origin != path => self.member_of(folder, origin),
            _ => Some("mod".to_owned()),
        }
    }

    fn has_module(&self, module: &[String]) -> bool {
        self.files().any(|file| file.module.starts_with(module))
    }

    fn imported_by(&self, module: &[String], name: &str) -> Option<&RustPath> {
        let file = self.files().find(|file| file.module == module)?;
        file.paths.imported.get(name)
    }
}

fn in_crate(module: &[String]) -> RustPath {
    [&["crate".to_owned()], module].concat()
}
