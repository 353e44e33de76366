//! The hidden folder that holds a run's temporary files, beside the files that it changes.
//!
//! The run keeps a file in it locked, and the system releases that lock however the run ends. So a later run can tell
//! what a killed run left from what a running one still needs.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

use super::files::Access;

const PREFIX: &str = ".dryrig-tmp-";
const LOCK: &str = "lock";
/// Another run can take a workspace for abandoned in the moment before it is locked.
const ATTEMPTS: usize = 8;

/// Dropping it removes it, with all that it holds.
pub struct Workspace {
    /// This comes first so that it is closed first, since Windows and NFS cannot remove a folder with an open file.
    _lock: File,
    folder: TempDir,
    names_given: AtomicUsize,
}

impl Workspace {
    pub fn create_in(parent: &Path) -> io::Result<Self> {
        for _ in 1..ATTEMPTS {
            match Self::attempt_in(parent) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                outcome => return outcome,
            }
        }
        Self::attempt_in(parent)
    }

    fn attempt_in(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX);
        if let Some(permissions) = Access::PrivateProgram.permissions() {
            builder.permissions(permissions);
        }
        // The kind says why, without the random name that the library adds to its message.
        let folder = builder
            .tempdir_in(parent)
            .map_err(|error| io::Error::from(error.kind()))?;
        let lock_path = folder.path().join(LOCK);
        let lock = File::create_new(&lock_path)?;
        // Where files cannot be locked, other runs cannot lock this one either, and leave it alone.
        if lock.lock().is_ok() && !lock_path.exists() {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(Self {
            _lock: lock,
            folder,
            names_given: AtomicUsize::new(0),
        })
    }

    /// An unused name. It has no manifest ending, so that no tool reads a file that a kill left behind.
    pub fn new_path(&self) -> PathBuf {
        let number = self.names_given.fetch_add(1, Ordering::Relaxed);
        self.folder.path().join(number.to_string())
    }

    /// Leaves it on the disk, for the user to recover files from.
    pub fn keep(&mut self) {
        self.folder.disable_cleanup(true);
    }
}

/// Removes what killed runs left in a folder. What cannot be removed, such as another user's, is no obstacle and stays.
pub fn remove_abandoned(folder: &Path) {
    let Ok(entries) = fs::read_dir(folder) else {
        return;
    };
    for entry in entries.flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) {
            remove_unless_in_use(&entry.path()).ok();
        }
    }
}

fn remove_unless_in_use(path: &Path) -> io::Result<()> {
    // Earlier releases wrote their temporary files loose.
    if !path.symlink_metadata()?.is_dir() {
        return fs::remove_file(path);
    }
    // The lock is a workspace's first file, so one that is not empty and has no lock is not in use.
    if fs::remove_dir(path).is_ok() {
        return Ok(());
    }
    let lock_path = path.join(LOCK);
    let has_lock = lock_path
        .symlink_metadata()
        .is_ok_and(|lock| lock.is_file());
    if has_lock {
        let lock = File::options().write(true).open(&lock_path)?;
        lock.try_lock()?;
        // A run that is still waiting for this lock sees that it has gone, and starts again.
        fs::remove_file(&lock_path)?;
    }
    fs::remove_dir_all(path)
}

/// A run holds one lock for each folder that it changes, which can be more than the usual limit of open files.
#[cfg(unix)]
pub fn allow_many() {
    use rustix::process::{Resource, getrlimit, setrlimit};
    /// macOS reports no upper limit, but may refuse more than this.
    const MOST_ON_MACOS: u64 = 10_240;

    let mut limit = getrlimit(Resource::Nofile);
    let most = limit.maximum.unwrap_or(MOST_ON_MACOS);
    if limit.current.is_some_and(|current| current < most) {
        limit.current = Some(most);
        // If the old limit stays and is reached, the run fails with that reason.
        setrlimit(Resource::Nofile, limit).ok();
    }
}

#[cfg(not(unix))]
pub fn allow_many() {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_is_removed_only_once_its_run_has_ended() {
        let parent = tempfile::tempdir().unwrap();
        let mut workspace = Workspace::create_in(parent.path()).unwrap();
        let file = workspace.new_path();
        fs::write(&file, "staged").unwrap();

        remove_abandoned(parent.path());
        assert!(file.exists());

        workspace.keep();
        drop(workspace);
        assert!(file.exists());
        remove_abandoned(parent.path());
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
    }
}
