//! `--out-dir`: brings a folder up to date, and touches only files that dryrig wrote.
//!
//! Every new file is written in full before any is renamed into place. Objects go first, then the kustomization that
//! lists them, and only then do stale files go. So wherever a run is killed, the folder still builds.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::files::{Access, NewFile, TEMPORARY_PREFIX, write_all};
use super::input::cannot;
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Failed};
use crate::transform::folder::{self, Author, FolderFile};

/// kustomize refuses a folder that has one of these beside `kustomization.yaml`.
const RIVAL_KUSTOMIZATIONS: [&str; 2] = ["kustomization.yml", "Kustomization"];
/// Enough of a file to hold its first line, if dryrig wrote it.
const HEAD_BYTES: u64 = 512;

/// How a folder differs from what it should hold.
#[derive(Default)]
struct Changes<'f> {
    /// Each with whether it exists already, in the order to write them.
    writes: Vec<(&'f FolderFile, bool)>,
    stale: Vec<PathBuf>,
    /// Temporary files of a run that was killed.
    leftovers: Vec<PathBuf>,
}

/// One line for each file that a run would change.
pub fn check(
    folder: &Path,
    files: &[FolderFile],
    diagnostics: &mut Diagnostics,
) -> Result<String, Failed> {
    let Changes { writes, stale, .. } = compare(folder, files, diagnostics)?;
    let writes = writes.iter().map(|(file, exists)| {
        (
            if *exists { "changed" } else { "missing" },
            folder.join(&file.name),
        )
    });
    let lines = writes.chain(stale.into_iter().map(|path| ("stale", path)));
    Ok(lines
        .map(|(state, path)| format!("{state:7} {}\n", path.display()))
        .collect())
}

pub fn update(
    folder: &Path,
    files: &[FolderFile],
    diagnostics: &mut Diagnostics,
) -> Result<(), Failed> {
    let is_absent = |path: &&Path| {
        path.symlink_metadata()
            .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    };
    let created: Vec<&Path> = folder.ancestors().take_while(is_absent).collect();
    let outcome = fs::create_dir_all(folder)
        .map_err(|error| diagnostics.fail(cannot("create", folder, &error)));
    let outcome = outcome.and_then(|()| {
        // Two runs take turns. Where folders cannot be locked, one run alone is still safe.
        let _turn = File::open(folder).and_then(|handle| handle.lock().map(|()| handle));
        let changes = compare(folder, files, diagnostics)?;
        carry_out(folder, &changes).map_err(|problem| diagnostics.fail(problem))
    });
    if outcome.is_err() {
        // Flux reads an empty folder as "delete everything". This removes a folder only while it is empty.
        created
            .into_iter()
            .for_each(|path| drop(fs::remove_dir(path)));
    }
    outcome
}

fn carry_out(folder: &Path, changes: &Changes<'_>) -> Result<(), Diagnostic> {
    let remove =
        |path: &PathBuf| fs::remove_file(path).map_err(|error| cannot("remove", path, &error));
    changes.leftovers.iter().try_for_each(remove)?;
    let writes = changes.writes.iter().map(|(file, _)| NewFile {
        path: folder.join(&file.name),
        content: file.content.as_bytes(),
        access: if file.is_secret {
            Access::Private
        } else {
            Access::Usual
        },
    });
    write_all(&writes.collect::<Vec<_>>())?;
    changes.stale.iter().try_for_each(remove)
}

fn compare<'f>(
    folder: &Path,
    files: &'f [FolderFile],
    diagnostics: &mut Diagnostics,
) -> Result<Changes<'f>, Failed> {
    let mut changes = Changes::default();
    let wanted: HashSet<&str> = files.iter().map(|file| file.name.as_str()).collect();
    for name in
        names_in(folder).map_err(|error| diagnostics.fail(cannot("read", folder, &error)))?
    {
        let path = folder.join(&name);
        if name.starts_with(TEMPORARY_PREFIX) {
            changes.leftovers.push(path);
        } else if RIVAL_KUSTOMIZATIONS.contains(&name.as_str()) {
            diagnostics.push(in_the_way(&path));
        } else if name.ends_with(folder::ENDING) && !wanted.contains(name.as_str()) {
            // What cannot be read is not known to be dryrig's, so it stays.
            match author(&path, &name) {
                Ok(Author::Dryrig) => changes.stale.push(path),
                Ok(Author::LaterRelease) => diagnostics.push(too_new(&path)),
                Ok(Author::Other) | Err(_) => {}
            }
        }
    }
    for file in files {
        let path = folder.join(&file.name);
        match author(&path, &file.name) {
            Ok(Author::Dryrig) if holds(&path, &file.content) => {}
            Ok(Author::Dryrig) => changes.writes.push((file, true)),
            Ok(Author::LaterRelease) => return Err(diagnostics.fail(too_new(&path))),
            Ok(Author::Other) => diagnostics.push(in_the_way(&path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                changes.writes.push((file, false))
            }
            Err(error) => return Err(diagnostics.fail(cannot("read", &path, &error))),
        }
    }
    diagnostics.check().map(|()| changes)
}

/// Sorted, without those that are not text, which dryrig never writes.
fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?.collect::<io::Result<Vec<_>>>()?,
    };
    let mut names: Vec<String> = entries
        .iter()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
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
    Diagnostic::error(
        Code::UNSORTED,
        format!(
            "{} is in the way, and dryrig did not write it",
            path.display()
        ),
    )
    .with_help("move it, or give --out-dir a folder of its own and list that in your kustomization")
}

fn too_new(path: &Path) -> Diagnostic {
    Diagnostic::error(
        Code::UNSORTED,
        format!(
            "{} was written by a later release of dryrig",
            path.display()
        ),
    )
    .with_help("upgrade dryrig")
}
