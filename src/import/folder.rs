//! The files of an imported config, in memory, under names that are safe on any disk.

use std::collections::{BTreeMap, BTreeSet};

use crate::object::Loader;
use crate::yaml::Source;

/// Every value of a Secret is below this folder, and nowhere else.
pub const PRIVATE_FOLDER: &str = "secrets";

/// Leaves room, within the usual 255 bytes, for a number that tells namesakes apart.
const LONGEST_NAME: usize = 100;
/// Windows takes a file of such a name, whatever its ending and with or without a digit, for a device.
const DEVICES: [&str; 6] = ["aux", "com", "con", "lpt", "nul", "prn"];

#[derive(Default)]
pub struct ConfigFolder {
    files: BTreeMap<String, Vec<u8>>,
    /// The paths of all files and folders, in lower case, since some disks ignore case.
    taken: BTreeSet<String>,
}

impl ConfigFolder {
    /// The path of a new folder inside `parent`, which is called `name` or something like it.
    pub fn add_folder(&mut self, parent: &str, name: &str) -> String {
        self.free_path(parent, name)
    }

    /// Adds a file to `parent`, which is called `name` or something like it, and returns its path.
    pub fn add_file(&mut self, parent: &str, name: &str, content: impl Into<Vec<u8>>) -> String {
        let path = self.free_path(parent, name);
        self.files.insert(path.clone(), content.into());
        path
    }

    fn free_path(&mut self, parent: &str, name: &str) -> String {
        let name = safe_name(name);
        let (stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let mut path = format!("{parent}/{name}");
        let mut number = 1;
        while !self.taken.insert(path.to_lowercase()) {
            number += 1;
            path = format!("{parent}/{stem}-{number}{ending}");
        }
        path
    }

    /// Each file's content by its path, in which `/` parts the names.
    pub fn into_files(self) -> BTreeMap<String, Vec<u8>> {
        self.files
    }
}

/// A name of plain characters that is not hidden, so that no key becomes a `.gitignore` or a `..`.
fn safe_name(name: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    let mut plain = name.replace(|character| !is_plain(character), "-");
    if plain.len() > LONGEST_NAME {
        // The end stays too, since it tells the type of a file.
        let half = LONGEST_NAME / 2;
        plain.replace_range(half..plain.len() - half, "");
    }
    let trimmed = plain.trim_start_matches(['.', '-']).trim_end_matches('.');
    let stem = trimmed.split('.').next().unwrap_or_default().to_lowercase();
    let device = stem.trim_end_matches(|character: char| character.is_ascii_digit());
    if trimmed.is_empty() || DEVICES.contains(&device) {
        format!("_{trimmed}")
    } else {
        trimmed.to_owned()
    }
}

impl Loader for ConfigFolder {
    fn load(&self, _from: &str, path: &str) -> Result<Vec<Source>, String> {
        match self.files.get(path) {
            Some(content) => Ok(vec![Source::new(path, content.clone())]),
            None => Err(format!("there is no file {path}")),
        }
    }

    fn variable(&self, _name: &str) -> Option<String> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_give_safe_and_distinct_paths() {
        let long = format!("{}.yaml", "n".repeat(300));
        let names = [
            "a.txt", "A.txt", "a-2.txt", ".a.txt", "../x", "..", "", "NUL.txt", "com1", "-rf", "é",
            "end.", &long,
        ];
        let mut folder = ConfigFolder::default();
        let paths = names.map(|name| folder.add_file("files", name, name));
        let shortened = format!("{}.yaml", "n".repeat(95));
        let expected = [
            "a.txt",
            "A-2.txt",
            "a-2-2.txt",
            "a-3.txt",
            "x",
            "_",
            "_-2",
            "_NUL.txt",
            "_com1",
            "rf",
            "_-3",
            "end",
            &shortened,
        ];
        assert_eq!(paths, expected.map(|name| format!("files/{name}")));
    }
}
