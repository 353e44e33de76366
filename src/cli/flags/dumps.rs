//! Reads `--live`: the objects, and what a folder from `dryrig script dump` says of itself.

use std::path::{Path, PathBuf};

use crate::cli::disk::Disk;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, OrReport};
use crate::drift::codes::{CONFLICTING_DUMPS, UNREADABLE_DUMP_RECORD};
use crate::kube::KubeVersion;
use crate::pipeline::dump_record::{self, RECORD_FILE, SCHEMA_FOLDER, VERSION_FILE};
use crate::schema::Published;
use crate::server::Listing;
use crate::yaml::Source;

#[derive(Default)]
pub struct Dumps {
    pub objects: Vec<Source>,
    pub listing: Option<Listing>,
    /// The release of the server that was dumped.
    pub version: Option<KubeVersion>,
    /// They are read only for a release that is newer than dryrig.
    pub schemas: Published,
}

impl Dumps {
    pub fn read(
        paths: &[PathBuf],
        disk: &Disk,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Failed> {
        let mut dumps = Self::default();
        let (recorded, plain): (Vec<PathBuf>, Vec<PathBuf>) = paths
            .iter()
            .cloned()
            .partition(|path| disk.is_file(&path.join(RECORD_FILE)));
        for folder in &recorded {
            dumps.add_folder(folder, disk).or_report(diagnostics)?;
        }
        dumps.objects.extend(disk.sources(&plain, diagnostics)?);
        Ok(dumps)
    }

    fn add_folder(&mut self, folder: &Path, disk: &Disk) -> Result<(), Diagnostic> {
        let record = disk.read_file(&folder.join(RECORD_FILE))?;
        let mut saved = Vec::new();
        let mut read_objects = |name: &str| {
            let file = saved_objects(&folder.join(name), disk)?;
            let is_there = file.is_some();
            saved.extend(file);
            Ok(is_there)
        };
        let listing = dump_record::read(&record, &mut read_objects)?;
        self.objects.append(&mut saved);
        match &mut self.listing {
            Some(earlier) => earlier.lists.extend(listing.lists),
            None => self.listing = Some(listing),
        }
        self.add_version(folder, disk)
    }

    fn add_version(&mut self, folder: &Path, disk: &Disk) -> Result<(), Diagnostic> {
        let path = folder.join(VERSION_FILE);
        if !disk.is_file(&path) {
            return Ok(());
        }
        let file = disk.read_file(&path)?;
        let version = dump_record::server_version(&file)?;
        if let Some(earlier) = self
            .version
            .replace(version)
            .filter(|earlier| *earlier != version)
        {
            let message =
                format!("this dump is of Kubernetes {version}, and another is of {earlier}");
            return Err(Diagnostic::error(CONFLICTING_DUMPS, message).in_file(file.name()));
        }
        let schemas = folder.join(SCHEMA_FOLDER);
        if version <= KubeVersion::NEWEST || !disk.is_folder(&schemas) {
            return Ok(());
        }
        for path in disk.entries(&schemas)? {
            let file = disk.read_file(&path)?;
            if self.schemas.add(file.bytes()).is_none() {
                return Err(Diagnostic::error(
                    UNREADABLE_DUMP_RECORD,
                    "this is not an OpenAPI v3 document",
                )
                .in_file(file.name()));
            }
        }
        Ok(())
    }
}

/// A file of objects that a dump's record names. One that someone has taken out, or emptied, no longer says that its
/// kind has no other objects, so it gives `None`.
pub fn saved_objects(path: &Path, disk: &Disk) -> Result<Option<Source>, Diagnostic> {
    if !disk.is_file(path) {
        return Ok(None);
    }
    let file = disk.read_file(path)?;
    let is_empty = file.bytes().trim_ascii().is_empty();
    Ok((!is_empty).then_some(file))
}
