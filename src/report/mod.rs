//! Results as text, Markdown and JSON.

mod changes;
pub mod drift;
mod json;
mod lines;
mod markdown;
pub mod plan;
pub mod problems;
pub mod snapshot;
pub mod upgrade;
mod wording;

pub use json::json_text;
pub use wording::counted;
