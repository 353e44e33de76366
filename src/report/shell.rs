//! Text as one word of a shell script.

use crate::diagnostic::escape;

/// Control characters are spelt out, so that the script also stays one that people can read.
pub fn quoted(text: &str) -> String {
    format!("'{}'", escape::line(text).replace('\'', r"'\''"))
}
