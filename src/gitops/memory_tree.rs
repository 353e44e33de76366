//! Files that a controller puts together, such as a generated artifact.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::codes::DEPLOYER_FAILS;
use crate::diagnostic::Diagnostic;
use crate::kustomize::{Files, Found};
use crate::sources::{FileTree, Listed};
use crate::yaml::Source;

/// Each file keeps the name of the one that it was copied from.
pub struct MemoryTree<'m> {
    pub root: PathBuf,
    pub files: BTreeMap<PathBuf, Stored>,
    disk: &'m dyn Files,
}

#[derive(Clone)]
pub enum Stored {
    /// It is read only when it is needed.
    OnDisk(PathBuf),
    Made(Source),
}

impl<'m> MemoryTree<'m> {
    pub fn new(name: &str, disk: &'m dyn Files) -> Self {
        Self {
            root: Path::new("/").join(name),
            files: BTreeMap::new(),
            disk,
        }
    }

    fn below<'s>(&'s self, folder: &'s Path) -> impl Iterator<Item = &'s Path> {
        let from_here = self.files.range(folder.to_owned()..);
        from_here.map_while(move |(path, _)| path.strip_prefix(folder).ok())
    }

    fn found_at(&self, path: &Path) -> Found {
        if self.files.contains_key(path) {
            Found::File(path.to_owned())
        } else if path == self.root
            || (path.starts_with(&self.root) && self.below(path).next().is_some())
        {
            Found::Folder(path.to_owned())
        } else {
            Found::Nothing
        }
    }
}

impl Files for MemoryTree<'_> {
    fn find(&self, path: &Path, _known: &Path) -> Result<Found, Diagnostic> {
        Ok(self.found_at(path))
    }

    fn read(&self, file: &Path) -> Result<Source, Diagnostic> {
        match self.files.get(file) {
            Some(Stored::OnDisk(real)) => self.disk.read(real),
            Some(Stored::Made(source)) => Ok(source.clone()),
            None => Err(Diagnostic::error(
                DEPLOYER_FAILS,
                format!("there is no file `{}`", self.name(file)),
            )),
        }
    }

    fn name(&self, path: &Path) -> String {
        match self.files.get(path) {
            Some(Stored::OnDisk(real)) => self.disk.name(real),
            _ => format!("@{}", path.strip_prefix("/").unwrap_or(path).display()),
        }
    }

    fn restricts_loads(&self) -> bool {
        false
    }
}

impl FileTree for MemoryTree<'_> {
    fn list(&self, path: &Path, _real: &Path) -> Result<Vec<Listed>, Diagnostic> {
        let names: BTreeSet<_> = self
            .below(path)
            .filter_map(|inside| inside.iter().next())
            .collect();
        let entry = |name| {
            let path = path.join(name);
            Listed {
                found: Ok(self.found_at(&path)),
                path,
            }
        };
        Ok(names.into_iter().map(entry).collect())
    }
}
