//! Changes files so that a kill never leaves one half-written, and so that every change can be undone until the run ends.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::codes;
use super::confine::Intent;
use super::disk::Disk;
use super::failure::cannot_change;
use super::files::{self, NewFile};
use super::workspace::{self, Workspace};
use crate::diagnostic::Diagnostic;

/// Syncing waits for the disk, not for a core, and file systems commit concurrent syncs together.
const WRITERS: usize = 16;

/// The changes of one run. Dropping it makes them final.
pub struct Transaction<'d> {
    disk: &'d Disk,
    /// The key is the real folder that the workspace is in.
    workspaces: HashMap<PathBuf, Workspace>,
    done: Vec<DiskChange>,
    /// Parents come before their children.
    created_folders: Vec<PathBuf>,
    /// The locks of the folders that no other run may update meanwhile.
    turns: Vec<File>,
}

enum DiskChange {
    Created {
        target: PathBuf,
    },
    /// The file was replaced or removed, and `saved` is the old one.
    Displaced {
        target: PathBuf,
        saved: PathBuf,
    },
    /// `replaced` is the mode of the empty folder that was there, if one was.
    PlacedFolder {
        target: PathBuf,
        staged: PathBuf,
        replaced: Option<Permissions>,
    },
}

/// A file that is written in full in the workspace beside its target.
struct StagedFile {
    new: PathBuf,
    change: DiskChange,
}

impl<'d> Transaction<'d> {
    pub fn new(disk: &'d Disk) -> Self {
        Self {
            disk,
            workspaces: HashMap::new(),
            done: Vec::new(),
            created_folders: Vec::new(),
            turns: Vec::new(),
        }
    }

    pub fn disk(&self) -> &'d Disk {
        self.disk
    }

    pub fn has_changes(&self) -> bool {
        !self.done.is_empty()
    }

    /// Removes what killed runs left beside these paths.
    pub fn tidy_beside<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p Path>,
    ) -> Result<(), Diagnostic> {
        let mut folders = BTreeSet::new();
        for path in paths {
            folders.insert(folder_of(&self.target_of(path)?).to_owned());
        }
        for folder in folders {
            workspace::remove_abandoned(&folder);
        }
        Ok(())
    }

    /// Creates a folder if need be, waits until no other run is updating it, and removes what killed runs left in it.
    pub fn take_turn_in(&mut self, folder: &Path) -> Result<(), Diagnostic> {
        self.disk.permit(folder, Intent::Write)?;
        self.create_folders(folder)?;
        // Where folders cannot be locked, one run alone is still safe.
        if let Ok(handle) = File::open(folder)
            && handle.lock().is_ok()
        {
            self.turns.push(handle);
        }
        workspace::remove_abandoned(folder);
        Ok(())
    }

    pub fn create_folders_above(&mut self, path: &Path) -> Result<(), Diagnostic> {
        self.disk.permit(path, Intent::Write)?;
        self.create_folders(folder_of(path))
    }

    fn create_folders(&mut self, folder: &Path) -> Result<(), Diagnostic> {
        let absent: Vec<&Path> = folder
            .ancestors()
            .take_while(|path| is_absent(path))
            .collect();
        self.created_folders
            .extend(absent.into_iter().rev().map(Path::to_owned));
        fs::create_dir_all(folder).map_err(|error| cannot_change("create", folder, &error))
    }

    /// Writes all of these files in full, and then moves them into place in this order. Their folders must exist.
    pub fn write(&mut self, files: &[NewFile]) -> Result<(), Diagnostic> {
        let staged = self.stage_all(files)?;
        self.move_into_place(staged)
    }

    fn stage_all(&mut self, files: &[NewFile]) -> Result<Vec<StagedFile>, Diagnostic> {
        let mut targets = Vec::with_capacity(files.len());
        for file in files {
            let target = self.target_of(&file.path)?;
            self.workspace_beside(&target)
                .map_err(|error| cannot_change("write", &file.path, &error))?;
            targets.push(target);
        }
        let workspaces = &self.workspaces;
        for_each_file(files, |index, file| {
            let target = &targets[index];
            stage(file, target, &workspaces[folder_of(target)])
        })
    }

    fn move_into_place(&mut self, staged: Vec<StagedFile>) -> Result<(), Diagnostic> {
        for StagedFile { new, change } in staged {
            let target = change.target();
            fs::rename(&new, target).map_err(|error| cannot_change("replace", target, &error))?;
            self.done.push(change);
        }
        Ok(())
    }

    pub fn remove(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let unremovable = |error: io::Error| cannot_change("remove", path, &error);
        let target = self.target_of(path)?;
        let saved = self
            .workspace_beside(&target)
            .map_err(unremovable)?
            .new_path();
        fs::rename(&target, &saved).map_err(unremovable)?;
        self.done.push(DiskChange::Displaced { target, saved });
        Ok(())
    }

    /// Makes a private folder appear whole, where there is none or an empty one. The files' paths start at that folder.
    pub fn place_folder(&mut self, folder: &Path, files: &[NewFile]) -> Result<(), Diagnostic> {
        let unwritable = |error: io::Error| cannot_change("write", folder, &error);
        let target = self.target_of(folder)?;
        let staged = self
            .workspace_beside(&target)
            .map_err(unwritable)?
            .new_path();
        files::create_private_folder(&staged).map_err(unwritable)?;
        for_each_file(files, |_, file| {
            let path = staged.join(&file.path);
            files::create_private_folders(folder_of(&path)).map_err(unwritable)?;
            file.write_to(&path, None)
        })?;
        let replaced = fs::metadata(&target).ok().map(|old| old.permissions());
        fs::rename(&staged, &target).map_err(unwritable)?;
        self.done.push(DiskChange::PlacedFolder {
            target,
            staged,
            replaced,
        });
        Ok(())
    }

    /// Undoes every change so far, and returns an error for each that stays.
    pub fn roll_back(&mut self) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        while let Some(change) = self.done.pop() {
            if let Err(error) = change.undo() {
                problems.push(change.stays(&error));
                if let Some(workspace) = self.workspaces.get_mut(folder_of(change.target())) {
                    workspace.keep();
                }
            }
        }
        self.workspaces.clear();
        // Flux reads an empty folder as "delete everything". One that another run has filled meanwhile stays.
        while let Some(folder) = self.created_folders.pop() {
            fs::remove_dir(folder).ok();
        }
        problems
    }

    /// The file that a change of `path` really changes. Every change starts here, so none escapes a confinement.
    fn target_of(&self, path: &Path) -> Result<PathBuf, Diagnostic> {
        self.disk.permit(path, Intent::Write)?;
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .map_err(|error| cannot_change("write", path, &error))
    }

    fn workspace_beside(&mut self, target: &Path) -> io::Result<&Workspace> {
        let folder = folder_of(target);
        if !self.workspaces.contains_key(folder) {
            if self.workspaces.is_empty() {
                workspace::allow_many();
            }
            self.workspaces
                .insert(folder.to_owned(), Workspace::create_in(folder)?);
        }
        Ok(&self.workspaces[folder])
    }
}

impl DiskChange {
    fn target(&self) -> &Path {
        match self {
            Self::Created { target }
            | Self::Displaced { target, .. }
            | Self::PlacedFolder { target, .. } => target,
        }
    }

    fn undo(&self) -> io::Result<()> {
        match self {
            Self::Created { target } => fs::remove_file(target),
            Self::Displaced { target, saved } => fs::rename(saved, target),
            Self::PlacedFolder {
                target,
                staged,
                replaced,
            } => {
                fs::rename(target, staged)?;
                if let Some(permissions) = replaced {
                    fs::create_dir(target)?;
                    fs::set_permissions(target, permissions.clone())?;
                }
                Ok(())
            }
        }
    }

    /// Says what is left for the user to do after a failed undo.
    fn stays(&self, error: &io::Error) -> Diagnostic {
        let message = format!(
            "cannot undo the change to {}: {error}",
            self.target().display()
        );
        let problem = Diagnostic::error(codes::CANNOT_RESTORE, message);
        match self {
            Self::Displaced { saved, .. } => problem.with_help(format!(
                "its old content is in {} until the next run",
                saved.display()
            )),
            Self::Created { .. } | Self::PlacedFolder { .. } => problem,
        }
    }
}

fn stage(file: &NewFile, target: &Path, workspace: &Workspace) -> Result<StagedFile, Diagnostic> {
    let unwritable = |error: io::Error| cannot_change("write", &file.path, &error);
    let replaced = match fs::metadata(target) {
        Ok(metadata) if metadata.is_file() => Some(metadata),
        Ok(_) => return Err(unwritable(io::Error::other("it is not a regular file"))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(unwritable(error)),
    };
    let new = workspace.new_path();
    file.write_to(&new, replaced.as_ref())?;
    let target = target.to_owned();
    let change = if is_absent(&target) {
        DiskChange::Created { target }
    } else {
        let saved = workspace.new_path();
        // Some file systems have no hard links.
        if fs::hard_link(&target, &saved).is_err() {
            fs::copy(&target, &saved).map_err(unwritable)?;
        }
        DiskChange::Displaced { target, saved }
    };
    Ok(StagedFile { new, change })
}

/// Does `work` for each file and its index, for many at once if there are many. The error is that of the first to fail.
fn for_each_file<T: Send>(
    files: &[NewFile],
    work: impl Fn(usize, &NewFile) -> Result<T, Diagnostic> + Sync,
) -> Result<Vec<T>, Diagnostic> {
    let work = |(index, file)| work(index, file);
    if files.len() > WRITERS
        && let Ok(writers) = rayon::ThreadPoolBuilder::new().num_threads(WRITERS).build()
    {
        let results: Vec<_> = writers.install(|| files.par_iter().enumerate().map(work).collect());
        return results.into_iter().collect();
    }
    files.iter().enumerate().map(work).collect()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn is_absent(path: &Path) -> bool {
    path.symlink_metadata()
        .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::files::Access;

    fn new_file(path: PathBuf) -> NewFile {
        NewFile {
            path,
            content: b"new".to_vec(),
            access: Access::Usual,
        }
    }

    #[test]
    fn a_failed_rename_puts_back_the_files_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = |number: usize| folder.path().join(number.to_string());
        let last = 2 * WRITERS;
        for number in (0..last).step_by(2) {
            fs::write(path(number), "old").unwrap();
        }
        let files: Vec<NewFile> = (0..=last).map(path).map(new_file).collect();
        let disk = Disk::default();
        let mut transaction = Transaction::new(&disk);
        let staged = transaction.stage_all(&files).unwrap();
        fs::create_dir(path(last)).unwrap();

        let problem = transaction.move_into_place(staged).unwrap_err();
        assert!(problem.is(codes::CANNOT_WRITE));
        assert_eq!(transaction.roll_back(), []);
        for number in 0..last {
            let expected = (number % 2 == 0).then_some("old");
            assert_eq!(fs::read_to_string(path(number)).ok().as_deref(), expected);
        }
        let entries = fs::read_dir(folder.path()).unwrap().count();
        assert_eq!(entries, WRITERS + 1, "temporary files are left");
    }

    #[test]
    fn a_failed_removal_puts_back_what_was_written_and_removed() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("replaced"), "old").unwrap();
        fs::write(path("stale"), "old").unwrap();
        let disk = Disk::default();
        let mut transaction = Transaction::new(&disk);
        transaction.write(&[new_file(path("replaced"))]).unwrap();
        transaction.remove(&path("stale")).unwrap();

        assert!(transaction.remove(&path("absent")).is_err());
        assert_eq!(transaction.roll_back(), []);
        assert_eq!(fs::read_to_string(path("replaced")).unwrap(), "old");
        assert_eq!(fs::read_to_string(path("stale")).unwrap(), "old");
    }

    #[test]
    fn old_content_that_cannot_be_put_back_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "old").unwrap();
        let disk = Disk::default();
        let mut transaction = Transaction::new(&disk);
        transaction.remove(&path).unwrap();
        let saved = match &transaction.done[0] {
            DiskChange::Displaced { saved, .. } => saved.clone(),
            _ => panic!("a removal saves the file"),
        };
        fs::create_dir(&path).unwrap();

        assert!(transaction.roll_back()[0].is(codes::CANNOT_RESTORE));
        assert_eq!(fs::read_to_string(saved).unwrap(), "old");
    }
}
