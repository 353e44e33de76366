//! Reads a long List item by item. That is how a dump comes: one document that holds every object.
//!
//! Like the quick reader, this gives up at anything unusual, and the document is then read whole.

use std::ops::Range;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::load::{self, Copied};
use super::split::Syntax;
use super::{json, quick};
use crate::data::{Data, Form};

/// A shorter document is read whole.
pub const LEAST_BYTES: usize = 128 * 1024;
/// The List and its `items` are around each item.
const ITEM_DEPTH: usize = 2;

/// Where a List's parts are written.
#[derive(Debug)]
pub struct ListLayout {
    /// The List with no items.
    pub envelope: Value,
    /// In YAML, each includes its dash and the spaces before that.
    pub items: Vec<Range<usize>>,
}

/// `None` unless the text is a map with `items`, all of which can be read apart and give no warning.
pub fn load(
    text: &str,
    syntax: Syntax,
    form: Form,
    copied: &Copied,
) -> Option<(ListLayout, Vec<Data>)> {
    let layout = match syntax {
        Syntax::Yaml => layout_of_yaml(text)?,
        Syntax::Json => layout_of_json(text)?,
    };
    let load_item = |range: &Range<usize>| {
        let item = &text[range.clone()];
        if syntax == Syntax::Yaml
            && let Some(data) = quick::load_item_as(item, form)
        {
            return Some(data);
        }
        let value = match syntax {
            Syntax::Yaml => scan_item(item, copied)?,
            Syntax::Json => without_warnings(json::load_at_depth(item, ITEM_DEPTH).ok()?)?,
        };
        Some(Data::new(value, form))
    };
    let items = layout
        .items
        .par_iter()
        .map(load_item)
        .collect::<Option<_>>()?;
    Some((layout, items))
}

fn without_warnings(loaded: load::Loaded) -> Option<Value> {
    loaded.warnings.is_empty().then_some(loaded.value)
}

/// One odd item need not cost all the others their speed.
fn scan_item(text: &str, copied: &Copied) -> Option<Value> {
    // A line that the scanner sees and this file does not, or one that is indented less, may belong to the List itself.
    let indent = text.len() - text.trim_start_matches(' ').len();
    let is_inside_item = |line: &str| line.bytes().take(indent + 1).all(|byte| byte == b' ');
    let has_other_break = |line: &str| line.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}']);
    if !text.lines().skip(1).all(is_inside_item) || text.lines().any(has_other_break) {
        return None;
    }
    let mut list = without_warnings(load::load(&format!("items:\n{text}"), copied).ok()?)?;
    match list["items"].as_array_mut()?.as_mut_slice() {
        [item] => Some(item.take()),
        _ => None,
    }
}

fn layout_of_yaml(text: &str) -> Option<ListLayout> {
    let key = line_of_items_key(text)?;
    let first = key.end;
    let indent = text[first..]
        .bytes()
        .take_while(|byte| *byte == b' ')
        .count();
    let starts_item = |line: &str| {
        let (spaces, rest) = line.as_bytes().split_at(indent.min(line.len()));
        spaces.iter().all(|byte| *byte == b' ') && rest.starts_with(b"- ")
    };

    let mut items: Vec<Range<usize>> = Vec::new();
    let mut reached = first;
    while reached < text.len() {
        let rest = &text[reached..];
        let line_feed = memchr::memchr(b'\n', rest.as_bytes());
        let line_end = line_feed.map_or(text.len(), |length| reached + length + 1);
        if starts_item(rest) {
            items.push(reached..line_end);
        } else if rest.starts_with([' ', '#', '\r', '\n']) {
            items.last_mut()?.end = line_end;
        } else {
            break;
        }
        reached = line_end;
    }
    items.first()?;

    // Unless the text before the key stands by itself, that line may be inside quotes or brackets.
    let before = &text[..key.start];
    quick::load::<Value>(before)?;
    let envelope = quick::load(&format!("{before}items: []\n{}", &text[reached..]))?;
    Some(ListLayout { envelope, items })
}

/// The first line that is just `items:`, with its line end.
fn line_of_items_key(text: &str) -> Option<Range<usize>> {
    let start = if text.starts_with("items:") {
        0
    } else {
        memchr::memmem::find(text.as_bytes(), b"\nitems:")? + 1
    };
    let mut spellings = ["items:\n", "items:\r\n"].into_iter();
    let line = spellings.find(|line| text[start..].starts_with(line))?;
    Some(start..start + line.len())
}

#[derive(Deserialize)]
struct JsonList<'t> {
    #[serde(borrow)]
    items: Vec<&'t RawValue>,
}

fn layout_of_json(text: &str) -> Option<ListLayout> {
    let list: JsonList<'_> = serde_json::from_str(text).ok()?;
    let range_of = |item: &&RawValue| {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        start..start + item.get().len()
    };
    let items: Vec<Range<usize>> = list.items.iter().map(range_of).collect();
    let emptied = [&text[..items.first()?.start], &text[items.last()?.end..]].concat();
    let envelope = without_warnings(json::load(&emptied).ok()?)?;
    // serde also reads a struct from a list of its fields.
    envelope
        .is_object()
        .then_some(ListLayout { envelope, items })
}
