//! The one rule for what excerpts, messages, snapshots and diffs may show.
//!
//! An object that is plainly of some ordinary kind is shown. Anything else is *guarded*: a Secret, an App, an object
//! whose kind is nearly one of those, and a document with no kind, which may be a piece of one. Of a guarded document,
//! only what is known to be safe is shown:
//!
//! - a value, if every key on the way to it is a known one that holds no secret, and it has the form of such a value;
//! - a key, if it reads as a name, and not as a value that has slipped into a key's place.
//!
//! So a slip in a manifest can only hide more.

mod data;
mod withheld;
mod words;
mod written;
mod zone;

pub use data::{FieldView, Markers, conceal, find_hidden_keys, shows_all};
pub use withheld::{HIDDEN, Withheld};
#[cfg(feature = "cli")]
pub use words::looks_random;
pub use written::{ValueForm, Written};
pub use zone::Zone;
