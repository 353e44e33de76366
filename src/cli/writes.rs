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
    Config(NewConfig),
}

/// A config and its files, none of which may exist yet. All paths but `folder` start at that folder.
pub struct NewConfig {
    pub folder: PathBuf,
    /// These are written before the private files, so that not even a killed run leaves those in Git's sight.
    pub ignore_files: Vec<NewFile>,
    /// The name of the folder that holds `private_files`, whose paths start at it.
    pub private_folder: PathBuf,
    pub private_files: Vec<NewFile>,
    /// The config comes last, so that it is never there without its files.
    pub files: Vec<NewFile>,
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
            Self::Config(config) => write_config(config, transaction),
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

fn write_config(config: NewConfig, transaction: &mut Transaction<'_>) -> Result<(), Diagnostic> {
    let placed = |file: NewFile| NewFile {
        path: config.folder.join(&file.path),
        ..file
    };
    let ignore_files: Vec<NewFile> = config.ignore_files.into_iter().map(placed).collect();
    let files: Vec<NewFile> = config.files.into_iter().map(placed).collect();
    let private_folder = config.folder.join(&config.private_folder);
    let has_private_files = !config.private_files.is_empty();

    transaction.take_turn_in(&config.folder)?;
    for file in files.iter().rev().chain(&ignore_files) {
        refuse_existing(&file.path, transaction)?;
    }
    if has_private_files {
        refuse_existing(&private_folder, transaction)?;
        transaction.write(&ignore_files)?;
        transaction.place_folder(&private_folder, &config.private_files)?;
    }
    write_files(&files, &[], transaction)
}

fn refuse_existing(path: &Path, transaction: &Transaction<'_>) -> Result<(), Diagnostic> {
    if !transaction.disk().is_taken(path)? {
        return Ok(());
    }
    let message = format!("{} exists already", path.display());
    let help = "`import` replaces nothing; move it, or name another folder";
    Err(Diagnostic::error(codes::FILE_IN_THE_WAY, message).with_help(help))
}
