//! A folder for one test's files.

use std::fs;
use std::path::Path;

use super::run::{Run, dryrig_command, words};

/// A folder that is removed when the test ends.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The full path of a name in it, ready to be an argument.
    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    /// Writes a file, making its folders, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Leaves the folder on the disk, for a look at a failure, and returns its path.
    pub fn keep(self) -> String {
        self.0.keep().display().to_string()
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs dryrig in this folder. No argument in `line` may have a space.
    pub fn dryrig(&self, line: &str, stdin: &str) -> Run {
        self.dryrig_with_variables(line, &[], stdin)
    }

    pub fn dryrig_with_variables(
        &self,
        line: &str,
        variables: &[(&str, &str)],
        stdin: &str,
    ) -> Run {
        let mut command = dryrig_command();
        command.current_dir(self.0.path());
        command.args(words(line));
        command.envs(variables.iter().copied());
        Run::of(command, stdin)
    }
}
