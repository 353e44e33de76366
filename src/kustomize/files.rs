//! The files that a build may read, under kustomize's load restrictions.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::codes::KUSTOMIZE_PATH;
use super::tree::{Outcome, Place, Text};
use crate::diagnostic::Diagnostic;
use crate::object::Origin;
use crate::path::clean;
use crate::yaml::Source;

/// A folder needs exactly one of these.
pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// A tree of files. Its paths are absolute.
pub trait Files: Sync {
    /// What is at `path`, which has no `..` in it. `known` is a folder whose own path holds no link.
    ///
    /// # Errors
    /// If the path may not or cannot be looked at.
    fn find(&self, path: &Path, known: &Path) -> Result<Found, Diagnostic>;

    /// The content of a file that [`Self::find`] has given, under its [`Self::name`].
    fn read(&self, file: &Path) -> Result<Source, Diagnostic>;

    /// What messages call a path.
    fn name(&self, path: &Path) -> String;

    /// Whether a kustomization may read only the files in or below its own folder.
    fn restricts_loads(&self) -> bool {
        true
    }

    /// The kustomization that a deployer has written into a folder before it builds.
    fn edited_kustomization(&self, _folder: &Path) -> Option<&KustomizationFile> {
        None
    }
}

/// A kustomization as data.
#[derive(Default)]
pub struct KustomizationFile {
    pub value: Value,
    pub origin: Origin,
}

/// The paths here have their links resolved.
#[derive(Clone)]
pub enum Found {
    File(PathBuf),
    Folder(PathBuf),
    Nothing,
}

/// The folder of a kustomization, from which its entries count.
#[derive(Clone, Copy)]
pub struct Folder<'f> {
    pub files: &'f dyn Files,
    pub path: &'f Path,
}

impl Folder<'_> {
    /// What an entry names. It is never `Nothing`.
    pub fn find(&self, entry: &str, place: &Place) -> Outcome<Found> {
        if entry.is_empty() {
            return Err(place.error(KUSTOMIZE_PATH, "this entry is empty"));
        }
        // kustomize takes `..` out before it follows any link.
        let path = clean(&self.path.join(entry));
        let found = self
            .files
            .find(&path, self.path)
            .map_err(|problem| at_entry(problem, place))?;
        match found {
            Found::File(file) if !file.starts_with(self.path) && self.files.restricts_loads() => {
                let message = format!(
                    "kustomize reads only files in or below `{}`, and this is `{}`",
                    self.files.name(self.path),
                    self.files.name(&file)
                );
                let help = "move the file, or give its folder a kustomization and name that folder";
                Err(place.error(KUSTOMIZE_PATH, message).with_help(help))
            }
            Found::Folder(_) | Found::Nothing if is_remote(entry) => {
                Err(place
                    .needs_kustomize("this entry is remote, and dryrig does not use the network"))
            }
            Found::Folder(_) if Path::new(entry).is_absolute() => {
                Err(place.error(KUSTOMIZE_PATH, "the path of a folder must be relative"))
            }
            Found::Nothing => {
                let message = format!("there is no file or folder `{}`", self.files.name(&path));
                let problem = place.error(KUSTOMIZE_PATH, message);
                if entry.contains('*') {
                    return Err(problem.with_help("kustomize does not expand `*`; list each file"));
                }
                Err(problem)
            }
            found => Ok(found),
        }
    }

    pub fn read(&self, entry: &str, place: &Place) -> Outcome<Source> {
        match self.find(entry, place)? {
            Found::File(file) => self.read_found(&file, place),
            _ => Err(place.error(KUSTOMIZE_PATH, "this must be a file, but is a folder")),
        }
    }

    pub fn read_found(&self, file: &Path, place: &Place) -> Outcome<Source> {
        self.files
            .read(file)
            .map_err(|problem| at_entry(problem, place))
    }

    pub fn read_text(&self, entry: &str, place: &Place) -> Outcome<Text> {
        Text::of_file(self.read(entry, place)?)
    }
}

fn at_entry(problem: Diagnostic, entry: &Place) -> Diagnostic {
    match entry.locate(&[]) {
        Some(location) => problem.at(location),
        None => problem,
    }
}

/// Whether kustomize would download or clone it.
fn is_remote(entry: &str) -> bool {
    const STARTS: [&str; 7] = [
        "http://",
        "https://",
        "ssh://",
        "file://",
        "git::",
        "github.com/",
        "github.com:",
    ];
    let entry = entry.to_ascii_lowercase();
    let is_user = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let names_user = entry
        .split_once('@')
        .is_some_and(|(user, host)| is_user(user) && host.contains([':', '/']));
    names_user || STARTS.iter().any(|start| entry.starts_with(start))
}
