//! One file to write, and how it gets its mode and its owner.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::codes;
use super::failure::cannot_change;
use crate::diagnostic::Diagnostic;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// An existing file keeps its mode, and a new one follows the umask.
    Usual,
    /// The user's own file keeps its mode, owner, group and hard links, or is not written.
    Unchanged,
    /// Only its owner may use it.
    Private,
    /// Only its owner may use it, and may also run it.
    PrivateProgram,
}

/// A file to create or replace. A symbolic link stays, and its target is replaced.
pub struct NewFile {
    pub path: PathBuf,
    pub content: Vec<u8>,
    pub access: Access,
}

impl Access {
    fn keeps_mode(self) -> bool {
        matches!(self, Self::Usual | Self::Unchanged)
    }

    #[cfg(unix)]
    fn mode(self) -> u32 {
        match self {
            Self::Usual | Self::Unchanged => 0o666,
            Self::Private => 0o600,
            Self::PrivateProgram => 0o700,
        }
    }

    /// What to create a file or folder with, where the system has modes.
    pub fn permissions(self) -> Option<Permissions> {
        #[cfg(unix)]
        return Some(std::os::unix::fs::PermissionsExt::from_mode(self.mode()));
        #[cfg(not(unix))]
        return None;
    }
}

impl NewFile {
    pub fn new(path: impl Into<PathBuf>, content: impl Into<Vec<u8>>, access: Access) -> Self {
        Self {
            path: path.into(),
            content: content.into(),
            access,
        }
    }

    /// Writes the content in full to `temporary`, ready to take the place of the file that `replaced` describes.
    pub fn write_to(
        &self,
        temporary: &Path,
        replaced: Option<&Metadata>,
    ) -> Result<(), Diagnostic> {
        let unwritable = |error: io::Error| cannot_change("write", &self.path, &error);
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, self.access.mode());
        let mut file = options.open(temporary).map_err(unwritable)?;
        file.write_all(&self.content).map_err(unwritable)?;
        if let Some(replaced) = replaced {
            // A change of owner clears some bits of the mode, so it comes first.
            if let Err(loss) = take_identity(&file, replaced)
                && self.access == Access::Unchanged
            {
                let message = format!("cannot rewrite {}: {loss}", self.path.display());
                let problem = Diagnostic::error(codes::CANNOT_KEEP_FILE_IDENTITY, message);
                return Err(problem.with_help("leave out --in-place, and save the output yourself"));
            }
            if self.access.keeps_mode() {
                file.set_permissions(replaced.permissions())
                    .map_err(unwritable)?;
            }
        }
        file.sync_data().map_err(unwritable)
    }
}

/// Gives a new file the owner and group of the one that it replaces, or says what replacing that one would lose.
#[cfg(unix)]
fn take_identity(file: &File, replaced: &Metadata) -> Result<(), String> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let created = file.metadata().map_err(|error| error.to_string())?;
    if created.gid() != replaced.gid() {
        fchown(file, None, Some(replaced.gid()))
            .map_err(|error| format!("it would lose its group: {error}"))?;
    }
    if created.uid() != replaced.uid() {
        fchown(file, Some(replaced.uid()), None)
            .map_err(|error| format!("it would lose its owner: {error}"))?;
    }
    if replaced.nlink() > 1 {
        return Err("its other hard links would keep the old content".to_owned());
    }
    Ok(())
}

#[cfg(not(unix))]
fn take_identity(_file: &File, _replaced: &Metadata) -> Result<(), String> {
    Ok(())
}

/// Creates a folder that only its owner may enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)?;
    match Access::PrivateProgram.permissions() {
        Some(permissions) => fs::set_permissions(path, permissions),
        None => Ok(()),
    }
}

/// Creates a folder and those above it, where they are absent, so that only their owner may enter them.
pub fn create_private_folders(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, Access::PrivateProgram.mode());
    builder.recursive(true).create(path)
}
