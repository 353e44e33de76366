//! How the pure core reaches the files and variables that a config names.

use crate::yaml::Source;

/// Supplies what a config refers to. dryrig's library reads no file and no environment itself.
pub trait Loader {
    /// The file at `path`, or the manifests in the folder at `path`. A relative `path` starts at the folder of the
    /// input whose name is `from`.
    ///
    /// # Errors
    /// Why it cannot be read, which becomes part of a located message.
    fn load(&self, from: &str, path: &str) -> Result<Vec<Source>, String>;

    /// The value of an environment variable, if it is set.
    fn variable(&self, name: &str) -> Option<String>;

    /// Whether there is a file at `path`, which starts where it does for [`load`](Self::load).
    ///
    /// It tells a folder that a `dryrig.yaml` stands for from a folder of manifests. By default there is none.
    fn has_file(&self, _from: &str, _path: &str) -> bool {
        false
    }
}

/// A [`Loader`] for configs that hold everything themselves: it has no files and no variables.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoFiles;

impl Loader for NoFiles {
    fn load(&self, _from: &str, path: &str) -> Result<Vec<Source>, String> {
        Err(format!("cannot read {path}: no files are available"))
    }

    fn variable(&self, _name: &str) -> Option<String> {
        None
    }
}
