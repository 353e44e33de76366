//! What a conversion is asked to do.

use crate::object::split_api_version;
use crate::schema::Release;

/// A change from one API version of a kind to a later one, for the release `target`.
#[derive(Clone, Copy)]
pub struct VersionChange<'v> {
    pub from: &'v str,
    pub to: &'v str,
    pub target: &'v Release,
}

impl VersionChange<'_> {
    pub fn old_version(&self) -> &str {
        let (_, version) = split_api_version(self.from);
        version
    }

    pub fn new_version(&self) -> &str {
        let (_, version) = split_api_version(self.to);
        version
    }
}
