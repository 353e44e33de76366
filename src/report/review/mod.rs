//! A review of two revisions, for people and for programs.

mod json;
mod objects;
mod outline;
mod urgent;

pub use json::json;
pub use outline::outline;
