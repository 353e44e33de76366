//! Results as text, Markdown and JSON.

mod changes;
#[cfg(feature = "cli")]
pub mod chart_script;
pub mod coverage;
pub mod drift;
#[cfg(feature = "cli")]
pub mod dump_script;
#[cfg(feature = "cli")]
pub mod github;
#[cfg(feature = "cli")]
pub mod html;
#[cfg(feature = "cli")]
mod json;
#[cfg(feature = "cli")]
pub mod junit;
mod lines;
#[cfg(feature = "cli")]
pub mod markdown;
#[cfg(feature = "cli")]
mod markup;
#[cfg(feature = "cli")]
mod outline;
#[cfg(feature = "cli")]
pub mod review;
#[cfg(feature = "cli")]
pub mod sarif;
#[cfg(feature = "cli")]
mod shell;
#[cfg(feature = "cli")]
pub mod terminal;
mod unchecked;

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
