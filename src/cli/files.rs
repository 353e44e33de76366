//! Writes files so that a failure or a kill never leaves one half-written.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{TempDir, TempPath};

use super::input::cannot;
use crate::diagnostic::Diagnostic;

/// Temporary files are hidden and have no manifest ending, so that no tool reads one that a kill left behind.
pub const TEMPORARY_PREFIX: &str = ".dryrig-tmp-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// An existing file keeps its mode, and a new one follows the umask.
    Usual,
    /// For its owner only.
    Private,
    /// For its owner only, who may run it.
    PrivateProgram,
}

/// Files that change together. Each is first written in full beside its target; dropping the batch undoes that.
#[derive(Default)]
pub struct Batch {
    staged: Vec<(TempPath, PathBuf)>,
}

impl Batch {
    /// A symbolic link stays, and its target is replaced. The folder must exist.
    pub fn stage(&mut self, path: &Path, content: &[u8], access: Access) -> Result<(), Diagnostic> {
        let staged = stage(path, content, access).map_err(|error| cannot("write", path, &error))?;
        self.staged.push(staged);
        Ok(())
    }

    /// Renames each file into place, in the order staged. Renaming needs no space, so this rarely fails.
    pub fn commit(self) -> Result<(), Diagnostic> {
        self.staged.into_iter().try_for_each(|(temporary, path)| {
            temporary.persist(&path).map_err(|failure| cannot("replace", &path, &failure.error))
        })
    }
}

/// Replaces or creates one file.
pub fn write(path: &Path, content: &[u8], access: Access) -> Result<(), Diagnostic> {
    let mut batch = Batch::default();
    batch.stage(path, content, access)?;
    batch.commit()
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

fn stage(path: &Path, content: &[u8], access: Access) -> io::Result<(TempPath, PathBuf)> {
    let (path, existing) = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => (path.canonicalize()?, Some(metadata.permissions())),
        Ok(_) => return Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    let mut file = builder(access).tempfile_in(path.parent().unwrap_or(&path))?;
    if let Some(permissions) = existing.filter(|_| access == Access::Usual) {
        file.as_file().set_permissions(permissions)?;
    }
    file.as_file_mut().write_all(content)?;
    file.as_file().sync_data()?;
    Ok((file.into_temp_path(), path))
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
