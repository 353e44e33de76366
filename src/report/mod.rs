//! Results as text, Markdown and JSON.

mod changes;
pub mod coverage;
pub mod drift;
#[cfg(feature = "cli")]
pub mod github;
#[cfg(feature = "cli")]
mod json;
mod lines;
#[cfg(feature = "cli")]
mod markdown;
mod operators;
pub mod plan;
pub mod problems;
#[cfg(feature = "cli")]
pub mod snapshot;
#[cfg(feature = "cli")]
pub mod upgrade;
mod wording;

#[cfg(feature = "cli")]
pub use json::json_text;
pub use wording::counted;
