//! The files on disk, as the library sees them when it builds and searches folders.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::confine::Intent;
use super::disk::Disk;
use super::failure::cannot_read;
use crate::diagnostic::Diagnostic;
use crate::kustomize::{Files, Found};
use crate::path::clean;
use crate::sources::{FileTree, Listed};
use crate::yaml::Source;

/// Messages name a file from the folder that the user gave, or else from the working folder.
pub struct DiskTree<'d> {
    disk: &'d Disk,
    given: PathBuf,
    root: PathBuf,
    working_folder: PathBuf,
}

impl<'d> DiskTree<'d> {
    pub fn at(folder: &Path, disk: &'d Disk) -> Result<Self, Diagnostic> {
        disk.permit(folder, Intent::Read)?;
        let unreadable = |error: io::Error| cannot_read(folder, &error);
        Ok(Self {
            disk,
            given: folder.to_owned(),
            root: folder.canonicalize().map_err(unreadable)?,
            working_folder: env::current_dir().map_err(unreadable)?,
        })
    }

    /// The given folder, with its links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn working_folder(&self) -> &Path {
        &self.working_folder
    }

    /// A path to the same place that people can read.
    pub fn usual_path(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.root) {
            Ok(rest) if rest.as_os_str().is_empty() => self.given.components().collect(),
            Ok(rest) => self.given.join(rest),
            Err(_) => self.shortest_path(path),
        }
    }

    /// The way from the working folder, unless the user has given an absolute path.
    pub fn shortest_path(&self, path: &Path) -> PathBuf {
        let mut way = PathBuf::new();
        for outer in self
            .working_folder
            .ancestors()
            .filter(|_| self.given.is_relative())
        {
            if let Ok(rest) = path.strip_prefix(outer) {
                way.push(rest);
                return if way.as_os_str().is_empty() {
                    ".".into()
                } else {
                    way.components().collect()
                };
            }
            way.push("..");
        }
        path.to_owned()
    }

    /// What a link leads to.
    fn follow(&self, path: &Path) -> Result<Found, Diagnostic> {
        self.disk.permit(&self.usual_path(path), Intent::Read)?;
        match path.canonicalize() {
            Ok(real) if real.is_dir() => Ok(Found::Folder(real)),
            Ok(real) if real.is_file() => Ok(Found::File(real)),
            _ => Ok(Found::Nothing),
        }
    }
}

/// A path with its links resolved, as far as it exists.
pub fn real_path(path: &Path, disk: &Disk) -> Result<PathBuf, Diagnostic> {
    disk.permit(path, Intent::Read)?;
    let absolute = std::path::absolute(path).map_err(|error| cannot_read(path, &error))?;
    let resolved = absolute.ancestors().find_map(|start| {
        Some(
            start
                .canonicalize()
                .ok()?
                .join(absolute.strip_prefix(start).ok()?),
        )
    });
    Ok(clean(&resolved.unwrap_or(absolute)))
}

/// The root of the repository that holds a path, and whether it is a git work tree. Outside git it is the working folder.
pub fn repository_root(path: &Path, disk: &Disk) -> Result<(PathBuf, bool), Diagnostic> {
    let real = real_path(path, disk)?;
    let reachable = real
        .ancestors()
        .take_while(|folder| disk.permit(folder, Intent::Read).is_ok());
    if let Some(root) = reachable
        .into_iter()
        .find(|folder| folder.join(".git").exists())
    {
        return Ok((root.to_owned(), true));
    }
    let working_folder = real_path(Path::new("."), disk)
        .ok()
        .filter(|folder| real.starts_with(folder));
    let own_folder = real
        .ancestors()
        .find(|folder| folder.is_dir())
        .unwrap_or(&real);
    Ok((
        working_folder.unwrap_or_else(|| own_folder.to_owned()),
        false,
    ))
}

/// A pipe or a device could keep a reader waiting for ever, so it counts as nothing.
fn found_as(kind: fs::FileType, path: PathBuf) -> Found {
    if kind.is_dir() {
        Found::Folder(path)
    } else if kind.is_file() {
        Found::File(path)
    } else {
        Found::Nothing
    }
}

impl Files for DiskTree<'_> {
    /// It looks only at the names that `known` does not vouch for, which is usually one.
    fn find(&self, path: &Path, known: &Path) -> Result<Found, Diagnostic> {
        if self.disk.is_confined() {
            return self.follow(path);
        }
        let mut found = Found::Folder(path.to_owned());
        for (position, part) in path
            .ancestors()
            .take_while(|part| !known.starts_with(part))
            .enumerate()
        {
            match part.symlink_metadata() {
                Ok(metadata) if metadata.is_symlink() => return self.follow(path),
                Ok(metadata) if position == 0 => {
                    found = found_as(metadata.file_type(), path.to_owned())
                }
                Ok(_) => {}
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    return Err(cannot_read(&self.usual_path(path), &error));
                }
                Err(_) => return Ok(Found::Nothing),
            }
        }
        Ok(found)
    }

    fn read(&self, file: &Path) -> Result<Source, Diagnostic> {
        self.disk.read_file(&self.usual_path(file))
    }

    fn name(&self, path: &Path) -> String {
        self.usual_path(path).display().to_string()
    }
}

impl FileTree for DiskTree<'_> {
    fn list(&self, path: &Path, real: &Path) -> Result<Vec<Listed>, Diagnostic> {
        let shown = self.usual_path(path);
        self.disk.permit(&shown, Intent::Read)?;
        let unreadable = |error: io::Error| cannot_read(&shown, &error);
        let mut entries = Vec::new();
        for entry in fs::read_dir(real).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let kind = entry.file_type().map_err(unreadable)?;
            let found = if kind.is_symlink() {
                self.follow(&entry.path())
            } else {
                Ok(found_as(kind, entry.path()))
            };
            if kind.is_symlink() || !matches!(found, Ok(Found::Nothing)) {
                let path = path.join(entry.file_name());
                entries.push(Listed { path, found });
            }
        }
        entries.sort_by(|one, other| one.path.file_name().cmp(&other.path.file_name()));
        Ok(entries)
    }
}
