//! The files that a command wants written, as a value. Commands write nothing themselves.

use std::fs;
use std::path::{Path, PathBuf};

use super::codes;
use super::files::NewFile;
use super::out_dir;
use super::transaction::Transaction;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::transform::folder::FolderFile;

pub enum Writes {
    Nothing,
    /// Single files, whose folders are created if need be.
    Files {
        changed: Vec<NewFile>,
        /// These need no writing, but a killed run may have left temporary files beside them.
        current: Vec<PathBuf>,
    },
    /// A folder of manifests to bring up to date.
    Manifests {
        folder: PathBuf,
        files: Vec<FolderFile>,
    },
    /// A plan's folder, which must be new or empty. The files' paths start at it.
    Plan {
        folder: PathBuf,
        files: Vec<NewFile>,
    },
}

impl Writes {
    /// After a failure, the caller rolls the transaction back.
    pub fn carry_out(
        self,
        transaction: &mut Transaction<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Failed> {
        let written = match self {
            Self::Nothing => Ok(()),
            Self::Files { changed, current } => write_files(&changed, &current, transaction),
            Self::Plan { folder, files } => write_plan(&folder, &files, transaction),
            Self::Manifests { folder, files } => {
                return out_dir::update(&folder, files, transaction, diagnostics);
            }
        };
        written.or_report(diagnostics)
    }
}

fn write_files(
    changed: &[NewFile],
    current: &[PathBuf],
    transaction: &mut Transaction<'_>,
) -> Result<(), Diagnostic> {
    let paths = changed.iter().map(|file| &file.path).chain(current);
    transaction.tidy_beside(paths.map(PathBuf::as_path))?;
    for file in changed {
        transaction.create_folders_above(&file.path)?;
    }
    transaction.write(changed)
}

/// An earlier plan is never overwritten, since its undo may still be needed.
fn write_plan(
    folder: &Path,
    files: &[NewFile],
    transaction: &mut Transaction<'_>,
) -> Result<(), Diagnostic> {
    transaction.tidy_beside([folder])?;
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        let message = format!("{} is not empty", folder.display());
        let help = "name a new folder, or remove this one once its undo.sh is no longer needed";
        return Err(Diagnostic::error(codes::FILE_IN_THE_WAY, message).with_help(help));
    }
    transaction.create_folders_above(folder)?;
    transaction.place_folder(folder, files)
}
