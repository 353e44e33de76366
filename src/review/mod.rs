//! What changes between two revisions of the same manifests. `docs/review.md` is the manual.

mod concerns;
mod fields;
mod matching;
mod revision;
mod secrets;
mod uncertain;
mod verdict;
mod versions;
mod whole;

pub use matching::successions;
pub use revision::RevisionUnit;
pub use secrets::Secrecy;
pub use verdict::{
    Concern, ConcernKind, ObjectChange, ObjectState, Review, Uncompared, VersionMove,
};
pub use whole::compare;
