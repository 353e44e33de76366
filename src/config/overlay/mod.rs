//! Merges an App's `environments` and `defaults` into it, as untyped data, before anything else reads it.
//!
//! `choice` follows the environment that a run asks for through all of its Apps, and `resolve` takes one App through
//! the stages: `partial` gives the schema that checks each layer, `node` reads them, `merge` and `parts` join them by
//! the tables of `rules`, and `flatten` gives data again, with the place where each value was written.

mod choice;
mod flatten;
mod merge;
mod near_misses;
mod node;
mod partial;
mod parts;
mod resolve;
mod route;
mod rules;

pub use choice::{EnvironmentChoice, Overlays, WithoutApps};
#[cfg(feature = "cli")]
pub use partial::json_schema;
pub use route::ENVIRONMENTS;
