//! The reader's parts, for a module that must read YAML as another program than kubectl does.

use std::sync::Arc;

use libyaml_safer::{EventData, ScalarStyle};

use super::document::Document;
pub use super::events::{Events, span};
pub use super::fault::Fault;
pub use super::load::Copied;
pub use super::quick::load as read_quickly;
pub use super::scalar::{Plain, float_value, resolve};
use super::source::Text;
use super::split::Syntax;
pub use super::tree::{Layout, Tree};
use super::{excerpt, split};
use crate::diagnostic::{Diagnostic, Severity};

/// The documents of a text, which is taken as it is: never as a JSON stream, and with no tool's output skipped.
pub fn documents(name: String, content: String) -> Result<Vec<Document>, Diagnostic> {
    let input = Arc::new(Text::verbatim(name, content));
    let mut pieces = Vec::new();
    if let Err(fault) = split::split_yaml(input.content(), 0, &mut pieces) {
        let location = excerpt::locate_in_broken(&input, &(0..input.content().len()), fault.offset);
        return Err(fault.into_diagnostic(Severity::Error, location));
    }
    let outlines = Arc::default();
    let document = |piece: split::DocumentSpan| {
        Document::new(
            Arc::clone(&input),
            piece.range.clone(),
            piece.range,
            Syntax::Yaml,
            Arc::clone(&outlines),
        )
    };
    Ok(pieces.into_iter().map(document).collect())
}

/// The error for a document that cannot be read.
pub fn located(fault: Fault, document: &Document) -> Diagnostic {
    let location = excerpt::locate_in_broken(document.input(), document.range(), fault.offset);
    fault.into_diagnostic(Severity::Error, location)
}

/// Whether the text stops in the middle of a block scalar's line.
///
/// The readers here end such a line, as kubectl does, and so give the scalar a line feed that other programs do not.
pub fn stops_inside_block_scalar(text: &str) -> bool {
    if text.ends_with('\n') {
        return false;
    }
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    let mut events = Events::new(text);
    while let Ok(event) = events.next() {
        let reaches_end = span(&event).end > text.len();
        if let EventData::Scalar { value, style, .. } = &event.data
            && matches!(style, ScalarStyle::Literal | ScalarStyle::Folded)
            && reaches_end
        {
            // A last line of spaces is part of the scalar if it is indented further, or if blank lines are kept.
            let own_last_line = value.rsplit_terminator('\n').next().unwrap_or_default();
            return !last_line.trim().is_empty() || own_last_line.trim().is_empty();
        }
    }
    false
}
