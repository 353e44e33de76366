//! Kubernetes' YAML dialect, in and out. `docs/input.md` states its rules.

pub mod codes;
#[cfg(feature = "cli")]
pub mod dialect;
mod document;
mod emit;
mod events;
mod excerpt;
mod fault;
mod json;
mod layout;
mod lines;
mod list;
mod load;
mod outline;
mod paste;
mod places;
mod provenance;
mod quick;
mod redaction;
mod rewrite;
mod scalar;
mod source;
mod splice;
mod split;
mod stream;
mod tree;

#[cfg(any(test, fuzzing))]
pub mod properties;

pub use document::Document;
#[cfg(feature = "cli")]
pub use emit::needs_escape;
pub use emit::{emit, to_yaml};
#[cfg(feature = "cli")]
pub use provenance::BlockStart;
pub use provenance::Provenance;
pub use rewrite::rewrite;
pub use source::Source;
pub use splice::{KeyMove, Moves};
pub use split::Syntax;
pub use stream::{Content, Parsed, read, read_as};
