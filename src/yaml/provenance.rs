//! Places for values that were not written in one document of one file.

use std::panic::RefUnwindSafe;

use crate::diagnostic::Location;
use crate::path::FieldPath;

/// Knows where the fields of a built or rendered value were written.
pub trait Provenance: std::fmt::Debug + Send + Sync + RefUnwindSafe {
    fn locate(&self, path: &FieldPath) -> Option<Location>;

    /// Where the lines of the string at `path` start, if it is written after a `|`.
    #[cfg(feature = "cli")]
    fn literal_block(&self, _path: &FieldPath) -> Option<BlockStart> {
        None
    }
}

/// The first line of a block scalar's text.
#[cfg(feature = "cli")]
#[derive(Clone, Copy)]
pub struct BlockStart {
    pub line: usize,
    pub indent: usize,
}
