//! One object in the middle of a build, and the files that objects come from.

mod id;
mod load;
mod names;
mod state;

pub use id::require_distinct;
pub use id::{Gvk, Id};
pub use load::read_resources;
pub use names::Names;
pub use state::{BOOKKEEPING, Resource};
