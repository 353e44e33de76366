//! Field specs: the lists that say which fields of which kinds each transformer changes.

mod from_openapi;
mod lists;
mod order;
mod spec;

pub use from_openapi::specs_of_definitions;
pub use lists::{Purpose, Specs};
pub use order::{KINDS_FIRST, KINDS_LAST, rank};
pub use spec::{Creation, FieldSpec, Visit, add_all};
