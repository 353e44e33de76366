//! Where a message points: a place in an input, and an object.

use std::ops::Range;
use std::sync::Arc;

use super::secrecy::Withheld;

/// A place in an input. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: Option<usize>,
    pub column: usize,
    pub excerpt: Option<Excerpt>,
    /// What a message that points here must not repeat.
    pub withheld: Option<Arc<Withheld>>,
}

#[cfg(feature = "cli")]
impl Location {
    /// A whole line of a file that was not read as YAML.
    pub fn at_line(file: &str, line: usize) -> Self {
        Self {
            file: file.into(),
            line: Some(line),
            column: 1,
            excerpt: None,
            withheld: None,
        }
    }
}

/// Part of one source line, with Secret values already hidden.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub text: String,
    pub marked: Range<usize>,
}

/// The object that a message is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}
