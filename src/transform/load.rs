//! Loads the files that steps name.

use super::codes;
use crate::diagnostic::{Diagnostics, Failed};
use crate::object::{self, Loader, Object, Origin};
use crate::path::FieldPath;
use crate::yaml::Source;

/// The file or folder that the config names at `written`.
pub fn sources(
    path: &str,
    written: &Origin,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Source>, Failed> {
    let config = written
        .document()
        .map_or("", |document| document.input().name());
    match loader.load(config, path) {
        Ok(sources) => Ok(sources),
        Err(cause) => {
            let problem = written.error(codes::UNREADABLE_STEP_FILE, &FieldPath::root(), cause);
            Err(diagnostics.fail(problem))
        }
    }
}

/// The objects in the file or folder that the config names at `written`.
pub fn objects(
    path: &str,
    written: &Origin,
    loader: &dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>, Failed> {
    let sources = sources(path, written, loader, diagnostics)?;
    object::read_all(sources, diagnostics)
}
