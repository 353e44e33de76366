//! `--out-dir`: brings a folder up to date, and touches only files that dryrig wrote.
//!
//! Every new file is written in full before any is renamed into place. Objects go first, then the kustomization that
//! lists them, and only then do stale files go. So wherever a run is killed, the folder still builds.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::codes;
use super::confine::Intent;
use super::disk::Disk;
use super::failure::cannot_read;
use super::files::{Access, NewFile};
use super::transaction::Transaction;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::transform::folder::{self, Author, FolderFile};

/// kustomize refuses a folder that has one of these beside `kustomization.yaml`.
const RIVAL_KUSTOMIZATIONS: [&str; 2] = ["kustomization.yml", "Kustomization"];
/// Enough of a file to hold its first line, if dryrig wrote it.
const HEAD_BYTES: u64 = 512;

/// How a folder differs from what it should hold.
struct FolderDifference {
    /// These are in the order to write them.
    outdated: Vec<OutdatedFile>,
    stale: Vec<PathBuf>,
}

struct OutdatedFile {
    wanted: NewFile,
    exists: bool,
}

/// One line for each file that a run would change.
pub fn check(
    folder: &Path,
    files: Vec<FolderFile>,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<String, Failed> {
    let difference = compare(folder, files, disk, diagnostics)?;
    let line = |state: &str, path: &Path| format!("{state:7} {}\n", path.display());
    let mut lines = String::new();
    for file in &difference.outdated {
        let state = if file.exists { "changed" } else { "missing" };
        lines += &line(state, &file.wanted.path);
    }
    for path in &difference.stale {
        lines += &line("stale", path);
    }
    Ok(lines)
}

pub fn update(
    folder: &Path,
    files: Vec<FolderFile>,
    transaction: &mut Transaction<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<(), Failed> {
    transaction.take_turn_in(folder).or_report(diagnostics)?;
    let difference = compare(folder, files, transaction.disk(), diagnostics)?;
    carry_out(difference, transaction).or_report(diagnostics)
}

fn carry_out(
    difference: FolderDifference,
    transaction: &mut Transaction<'_>,
) -> Result<(), Diagnostic> {
    let outdated = difference.outdated.into_iter();
    let files: Vec<NewFile> = outdated.map(|file| file.wanted).collect();
    transaction.write(&files)?;
    for path in &difference.stale {
        transaction.remove(path)?;
    }
    Ok(())
}

fn compare(
    folder: &Path,
    files: Vec<FolderFile>,
    disk: &Disk,
    diagnostics: &mut Diagnostics,
) -> Result<FolderDifference, Failed> {
    // No link inside the folder is ever followed, so this covers its files too.
    disk.permit(folder, Intent::Read).or_report(diagnostics)?;
    let stale = stale_files(folder, &files, diagnostics)?;
    let outdated = outdated_files(folder, files, diagnostics)?;
    diagnostics.check()?;
    Ok(FolderDifference { outdated, stale })
}

/// The files of earlier runs that are no longer wanted.
fn stale_files(
    folder: &Path,
    files: &[FolderFile],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<PathBuf>, Failed> {
    let wanted: HashSet<&str> = files.iter().map(|file| file.name.as_str()).collect();
    let names = names_in(folder)
        .map_err(|error| cannot_read(folder, &error))
        .or_report(diagnostics)?;
    let mut stale = Vec::new();
    for name in names {
        let path = folder.join(&name);
        if RIVAL_KUSTOMIZATIONS.contains(&name.as_str()) {
            diagnostics.push(in_the_way(&path));
        } else if name.ends_with(folder::ENDING) && !wanted.contains(name.as_str()) {
            match author(&path, &name) {
                Ok(Author::Dryrig) => stale.push(path),
                Ok(Author::LaterRelease) => diagnostics.push(too_new(&path)),
                // What cannot be read is not known to be dryrig's, so it stays.
                Ok(Author::Other) | Err(_) => {}
            }
        }
    }
    Ok(stale)
}

/// The wanted files that are missing, or that hold something else.
fn outdated_files(
    folder: &Path,
    files: Vec<FolderFile>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<OutdatedFile>, Failed> {
    let mut outdated = Vec::new();
    for file in files {
        let path = folder.join(&file.name);
        let exists = match author(&path, &file.name) {
            Ok(Author::Dryrig) if holds(&path, &file.content) => continue,
            Ok(Author::Dryrig) => true,
            Ok(Author::LaterRelease) => return Err(diagnostics.fail(too_new(&path))),
            Ok(Author::Other) => {
                diagnostics.push(in_the_way(&path));
                continue;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => false,
            Err(error) => return Err(diagnostics.fail(cannot_read(&path, &error))),
        };
        let access = if file.is_secret {
            Access::Private
        } else {
            Access::Usual
        };
        let wanted = NewFile {
            path,
            content: file.content.into_bytes(),
            access,
        };
        outdated.push(OutdatedFile { wanted, exists });
    }
    Ok(outdated)
}

/// The names are sorted. Those that are not text, which dryrig never writes, are left out.
fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Ok(entries) => entries,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        Err(error) => return Err(error),
    };
    let mut names = Vec::new();
    for entry in entries {
        if let Ok(name) = entry?.file_name().into_string() {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

/// dryrig writes no links, so it never writes or removes through one.
fn author(path: &Path, name: &str) -> io::Result<Author> {
    if !path.symlink_metadata()?.is_file() {
        return Ok(Author::Other);
    }
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(folder::author(name, &String::from_utf8_lossy(&head)))
}

/// Git may have checked the file out with Windows line endings.
fn holds(path: &Path, content: &str) -> bool {
    fs::read_to_string(path)
        .is_ok_and(|found| found == content || found.replace("\r\n", "\n") == content)
}

fn in_the_way(path: &Path) -> Diagnostic {
    let message = format!(
        "{} is in the way, and dryrig did not write it",
        path.display()
    );
    let help = "move it, or give --out-dir a folder of its own and list that in your kustomization";
    Diagnostic::error(codes::FILE_IN_THE_WAY, message).with_help(help)
}

fn too_new(path: &Path) -> Diagnostic {
    let message = format!(
        "{} was written by a later release of dryrig",
        path.display()
    );
    Diagnostic::error(codes::FOLDER_TOO_NEW, message).with_help("upgrade dryrig")
}
