//! Writes files so that a failure or a kill never leaves one half-written.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::{TempDir, TempPath};

use super::input::cannot;
use crate::diagnostic::Diagnostic;

/// Temporary files are hidden and have no manifest ending, so that no tool reads one that a kill left behind.
pub const TEMPORARY_PREFIX: &str = ".dryrig-tmp-";
/// Syncing waits for the disk, not for a core, and file systems commit concurrent syncs together.
const WRITERS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// An existing file keeps its mode, and a new one follows the umask.
    Usual,
    /// For its owner only.
    Private,
    /// For its owner only, who may run it.
    PrivateProgram,
}

/// A file to create or replace. A symbolic link stays, and its target is replaced. The folder must exist.
pub struct NewFile<'c> {
    pub path: PathBuf,
    pub content: &'c [u8],
    pub access: Access,
}

/// A file that is written in full beside its target. Dropping it leaves no trace.
struct Staged {
    new: TempPath,
    target: PathBuf,
    /// What the target held, if it may have to be put back.
    old: Option<TempPath>,
}

/// Replaces or creates one file.
pub fn write(path: &Path, content: &[u8], access: Access) -> Result<(), Diagnostic> {
    write_all(&[NewFile {
        path: path.to_owned(),
        content,
        access,
    }])
}

/// Changes all of these files, in this order, or none.
pub fn write_all(files: &[NewFile<'_>]) -> Result<(), Diagnostic> {
    commit(stage_all(files)?)
}

fn stage_all(files: &[NewFile<'_>]) -> Result<Vec<Staged>, Diagnostic> {
    // Nothing can fail after the last rename, so that file needs no way back.
    let stage = |(index, file): (usize, &NewFile<'_>)| {
        stage(file, index + 1 < files.len()).map_err(|error| cannot("write", &file.path, &error))
    };
    let writers = (files.len() > WRITERS)
        .then(|| rayon::ThreadPoolBuilder::new().num_threads(WRITERS).build());
    let results: Vec<_> = match writers {
        Some(Ok(writers)) => writers.install(|| files.par_iter().enumerate().map(stage).collect()),
        _ => files.iter().enumerate().map(stage).collect(),
    };
    results.into_iter().collect()
}

fn commit(staged: Vec<Staged>) -> Result<(), Diagnostic> {
    let mut done = Vec::with_capacity(staged.len());
    for Staged { new, target, old } in staged {
        if let Err(failure) = new.persist(&target) {
            let problem = cannot("replace", &target, &failure.error);
            let stuck: Vec<String> = done
                .into_iter()
                .rev()
                .filter_map(|file| put_back(file).err())
                .collect();
            return Err(if stuck.is_empty() {
                problem
            } else {
                problem.with_help(stuck.join("; "))
            });
        }
        done.push((target, old));
    }
    Ok(())
}

/// Undoes one rename, or says what is left for the user to do.
fn put_back((target, old): (PathBuf, Option<TempPath>)) -> Result<(), String> {
    let Some(mut old) = old else {
        return fs::remove_file(&target)
            .map_err(|_| format!("{} was created, and stays", target.display()));
    };
    old.disable_cleanup(true);
    fs::rename(&old, &target).map_err(|_| {
        format!(
            "{} has changed, and its old content is in {}",
            target.display(),
            old.display()
        )
    })
}

/// A temporary folder that only its owner may enter. Dropping it removes it, unless it has been renamed.
pub fn private_folder_in(parent: &Path) -> io::Result<TempDir> {
    builder(Access::PrivateProgram).tempdir_in(parent)
}

fn builder(access: Access) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX);
    if let Some(permissions) = new_permissions(access) {
        builder.permissions(permissions);
    }
    builder
}

fn stage(
    &NewFile {
        ref path,
        content,
        access,
    }: &NewFile<'_>,
    keeps_old: bool,
) -> io::Result<Staged> {
    let (path, existing) = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => (path.canonicalize()?, Some(metadata.permissions())),
        Ok(_) => return Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    let folder = path.parent().unwrap_or(&path);
    let old = (keeps_old && existing.is_some())
        .then(|| second_name(&path, folder))
        .transpose()?;
    let mut file = builder(access).tempfile_in(folder)?;
    if let Some(permissions) = existing.filter(|_| access == Access::Usual) {
        file.as_file().set_permissions(permissions)?;
    }
    file.as_file_mut().write_all(content)?;
    file.as_file().sync_data()?;
    Ok(Staged {
        new: file.into_temp_path(),
        target: path,
        old,
    })
}

/// A temporary hard link to a file, or a copy where the file system has no links.
fn second_name(file: &Path, folder: &Path) -> io::Result<TempPath> {
    let link = |name: &Path| match fs::hard_link(file, name) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            fs::copy(file, name).map(drop)
        }
        linked => linked,
    };
    Ok(builder(Access::Usual)
        .make_in(folder, link)?
        .into_temp_path())
}

#[cfg(unix)]
fn new_permissions(access: Access) -> Option<Permissions> {
    Some(std::os::unix::fs::PermissionsExt::from_mode(match access {
        Access::Usual => 0o666,
        Access::Private => 0o600,
        Access::PrivateProgram => 0o700,
    }))
}

#[cfg(not(unix))]
fn new_permissions(_: Access) -> Option<Permissions> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_rename_puts_back_the_files_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = |number: usize| folder.path().join(number.to_string());
        let last = 2 * WRITERS;
        (0..last)
            .step_by(2)
            .for_each(|number| fs::write(path(number), "old").unwrap());
        let new = |number| NewFile {
            path: path(number),
            content: b"new",
            access: Access::Usual,
        };
        let staged = stage_all(&(0..=last).map(new).collect::<Vec<_>>()).unwrap();
        fs::create_dir(path(last)).unwrap();

        assert!(
            commit(staged)
                .unwrap_err()
                .message()
                .starts_with("cannot replace")
        );
        for number in 0..last {
            assert_eq!(
                fs::read_to_string(path(number)).ok().as_deref(),
                (number % 2 == 0).then_some("old")
            );
        }
        assert_eq!(
            fs::read_dir(folder.path()).unwrap().count(),
            WRITERS + 1,
            "temporary files are left"
        );
    }
}
