//! One object in the middle of a build, and the files that objects come from.

mod id;
mod load;
mod state;

pub use id::{Gvk, Id};
pub use load::read_resources;
pub use state::{BOOKKEEPING, Resource};
