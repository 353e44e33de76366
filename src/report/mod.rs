//! Results as text, Markdown and JSON.

mod changes;
pub mod drift;
mod markdown;
pub mod plan;
pub mod problems;
pub mod snapshot;
pub mod upgrade;

pub use changes::{Mark, Page};

/// `1 object`, `2 objects`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
