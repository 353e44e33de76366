//! Kubernetes' YAML dialect, in and out. `docs/input.md` states its rules.

pub mod codes;
mod document;
mod emit;
mod events;
mod excerpt;
mod fault;
mod json;
mod layout;
mod load;
mod outline;
mod paste;
mod quick;
mod redaction;
mod rewrite;
mod scalar;
mod source;
mod splice;
mod split;
mod stream;

#[cfg(any(test, fuzzing))]
pub mod properties;

pub use document::{Document, Syntax};
#[cfg(feature = "cli")]
pub use emit::needs_escape;
pub use emit::{emit, to_yaml};
pub use rewrite::rewrite;
pub use source::Source;
pub use splice::{KeyMove, Moves};
pub use stream::{Parsed, read};
