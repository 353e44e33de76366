//! Files for the library, which reads none itself.

use std::fs;
use std::path::Path;

use dryrig::{Loader, Source};

use crate::support::{files_below, repository};

/// A file under the name that the command would give it. A relative path starts at the repository's root.
pub fn source(path: &str) -> Source {
    Source::new(path, fs::read(repository(path)).unwrap())
}

pub fn sources(path: &str) -> Vec<Source> {
    vec![source(path)]
}

/// Reads what an App names from the disk. Like the commands under test, it sees no variable.
pub struct FileLoader;

impl Loader for FileLoader {
    fn load(&self, from: &str, path: &str) -> Result<Vec<Source>, String> {
        let path = beside(from, path);
        let on_disk = repository(&path);
        if on_disk.is_file() {
            return Ok(sources(&path));
        }
        if !on_disk.is_dir() {
            return Err(format!("{path} does not exist"));
        }
        let mut found = Vec::new();
        for file in files_below(&on_disk) {
            let name = Path::new(&path).join(file.strip_prefix(&on_disk).unwrap());
            found.push(source(name.to_str().unwrap()));
        }
        Ok(found)
    }

    fn variable(&self, _name: &str) -> Option<String> {
        None
    }

    fn has_file(&self, from: &str, path: &str) -> bool {
        repository(&beside(from, path)).is_file()
    }
}

fn beside(file: &str, path: &str) -> String {
    let path = Path::new(file).with_file_name(path);
    path.to_str().unwrap().to_owned()
}
