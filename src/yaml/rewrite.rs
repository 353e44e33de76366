//! Makes a document's text say new data, changing only the lines that have to change and keeping every comment.

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::document::Document;
use super::layout::TextLayout;
use super::load::{Copied, load};
use super::splice::{Moves, Reuse, Splicer};
use super::split::Syntax;

/// The text that replaces a document's; `None` if none reads back as `new`.
pub fn rewrite(document: &Document, new: &Value, moves: Moves) -> Option<String> {
    let text = document.text().replace("\r\n", "\n");
    let rewritten = match document.syntax() {
        Syntax::Json => as_json(&text, new)?,
        Syntax::Yaml => as_yaml(text, new, moves)?,
    };
    let first_line = document
        .text()
        .split_inclusive('\n')
        .next()
        .unwrap_or_default();
    if first_line.ends_with("\r\n") {
        Some(rewritten.replace('\n', "\r\n"))
    } else {
        Some(rewritten)
    }
}

/// JSON keeps its indentation, which its second line shows.
fn as_json(text: &str, new: &Value) -> Option<String> {
    let Some(line) = text.lines().nth(1) else {
        return Some(new.to_string());
    };
    let indent = &line[..line.len() - line.trim_start().len()];
    let formatter = PrettyFormatter::with_indent(indent.as_bytes());
    let mut out = Vec::new();
    new.serialize(&mut Serializer::with_formatter(&mut out, formatter))
        .ok()?;
    String::from_utf8(out).ok()
}

/// Each attempt reuses less of the old text, and the first that reads back as the new data is taken.
fn as_yaml(mut text: String, new: &Value, moves: Moves) -> Option<String> {
    if !text.ends_with('\n') {
        text.push('\n');
    }
    let old = value_of(&text)?;
    let layout = TextLayout::of(&text)?;
    for reuse in [Reuse::Everything, Reuse::Unlinked, Reuse::CommentsOnly] {
        let attempt = Splicer::new(&layout, moves, reuse).document(&old, new);
        if value_of(&attempt).as_ref() == Some(new) {
            return Some(attempt);
        }
    }
    None
}

fn value_of(text: &str) -> Option<Value> {
    let loaded = load(text, &Copied::default()).ok()?;
    Some(loaded.value)
}
