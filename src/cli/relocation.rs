//! The way from the files of the newer revision to those of the base.

use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::tree::real_path;

/// Both roots have their links resolved.
pub struct Relocation {
    pub from: PathBuf,
    pub to: PathBuf,
    /// The URL of the repository that both are revisions of.
    pub origin: Option<String>,
}

impl Relocation {
    /// The base's own copy of a path. What it lacks, such as a file that git does not track, is taken as it is now.
    pub fn in_base(&self, path: &Path, disk: &Disk) -> PathBuf {
        let moved = real_path(path, disk)
            .ok()
            .and_then(|real| moved(&real, &self.from, &self.to));
        moved
            .filter(|moved| matches!(disk.is_absent(moved), Ok(false)))
            .unwrap_or_else(|| path.to_owned())
    }

    /// Where the newer revision has one of the base's paths.
    pub fn in_newer(&self, real: &Path) -> Option<PathBuf> {
        moved(real, &self.to, &self.from)
    }
}

fn moved(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(crate::path::clean(&to.join(path.strip_prefix(from).ok()?)))
}
