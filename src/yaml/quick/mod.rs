//! A reader for everyday YAML that is several times quicker than the full scanner.
//!
//! It never reports anything. At the first thing that it is not sure of (an anchor, a tag, a repeated key, any error)
//! it gives up, and the full scanner reads the document instead. Tests and a fuzz target hold the two to one result.

mod block;
mod flow;
mod reader;
mod scalars;

use std::borrow::Cow;

use serde_json::Value;

use super::tree::Tree;
use crate::data::{Data, Form, Piece};
use reader::QuickReader;

/// The text is checked this many bytes at a time.
const CHUNK: usize = 512;

/// The document's value, or `None` to leave it to the full scanner.
pub fn load<T: Tree>(text: &str) -> Option<T> {
    let text = in_usual_form(text)?;
    let mut reader = QuickReader::<T>::new(&text);
    let Some(column) = reader.next_content() else {
        return T::plain("");
    };
    let root = reader.mapping(column, None)?;
    reader.at_end().then_some(root)
}

/// The same, straight into this form.
pub fn load_as(text: &str, form: Form) -> Option<Data> {
    match form {
        Form::Tree => load::<Value>(text).map(|value| Data::new(value, form)),
        Form::Packed => load::<Piece>(text).map(Data::from),
    }
}

/// The same for the lines of one item of a List, from its dash on.
pub fn load_item_as(text: &str, form: Form) -> Option<Data> {
    match form {
        Form::Tree => load_item::<Value>(text).map(|value| Data::new(value, form)),
        Form::Packed => load_item::<Piece>(text).map(Data::from),
    }
}

fn load_item<T: Tree>(text: &str) -> Option<T> {
    let text = in_usual_form(text)?;
    let mut reader = QuickReader::<T>::new(&text);
    // The List and its `items` are around the item.
    reader.descend()?;
    reader.descend()?;
    let column = reader.next_content().filter(|_| reader.at_dash())?;
    let item = reader.item(column)?;
    reader.at_end().then_some(item)
}

/// The text with a line feed at the end of every line. `None` if it has a character that needs the full scanner.
fn in_usual_form(text: &str) -> Option<Cow<'_, str>> {
    let mut text = Cow::Borrowed(text);
    if !has_only_usual_characters(&text) {
        text = Cow::Owned(text.replace("\r\n", "\n"));
        if !has_only_usual_characters(&text) {
            return None;
        }
    }
    if !text.ends_with('\n') {
        text.to_mut().push('\n');
    }
    Some(text)
}

/// Whether every character is allowed in YAML, and the line feed is the only line break.
fn has_only_usual_characters(text: &str) -> bool {
    for (index, chunk) in text.as_bytes().chunks(CHUNK).enumerate() {
        if is_simple_ascii(chunk) {
            continue;
        }
        let start = text.floor_char_boundary(index * CHUNK);
        let end = text.ceil_char_boundary(index * CHUNK + chunk.len());
        if !text[start..end].chars().all(is_usual) {
            return false;
        }
    }
    true
}

/// This has no early exit, so that the compiler vectorises it.
fn is_simple_ascii(chunk: &[u8]) -> bool {
    let mut is_simple = true;
    for byte in chunk {
        is_simple &= (b' '..=b'~').contains(byte) | (*byte == b'\n') | (*byte == b'\t');
    }
    is_simple
}

fn is_usual(character: char) -> bool {
    match character {
        '\n' | '\t' => true,
        '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}' => false,
        _ => !character.is_control(),
    }
}
