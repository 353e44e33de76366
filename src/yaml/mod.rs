//! Kubernetes' YAML dialect, in and out. `docs/input.md` states its rules.

mod document;
mod emit;
mod events;
mod excerpt;
mod json;
mod layout;
mod load;
mod outline;
mod paste;
mod quick;
mod rewrite;
mod scalar;
mod source;
mod stream;

#[cfg(any(test, fuzzing))]
pub mod properties;

pub use document::{Document, Syntax};
pub use emit::{emit, to_yaml};
pub use rewrite::{Moves, rewrite};
pub use source::{Source, Text};
pub use stream::{Parsed, read};

/// Something wrong at a byte offset of a document.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Fault {
    offset: usize,
    message: String,
    help: Option<&'static str>,
}

impl Fault {
    fn new(offset: usize, message: impl Into<String>) -> Self {
        Self {
            offset,
            message: message.into(),
            help: None,
        }
    }

    fn with_help(self, help: &'static str) -> Self {
        Self {
            help: Some(help),
            ..self
        }
    }

    fn too_deep(offset: usize) -> Self {
        Self::new(
            offset,
            format!(
                "maps and lists nest deeper than the limit of {} levels",
                crate::limits::NESTING
            ),
        )
    }

    fn repeated_key(offset: usize, key: &str) -> Self {
        Self::new(
            offset,
            format!(
                "the key `{key}` is repeated; as in kubectl, the last value replaces the earlier one"
            ),
        )
    }
}
