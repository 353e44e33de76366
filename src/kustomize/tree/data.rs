//! Nodes as data, and data as nodes.
//!
//! kustomize gets data from its nodes by writing them as YAML and reading that back, so a value's type rests on its
//! quoting as much as on its tag.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::node::{Content, Entry, Key, Node};
use super::place::{Outcome, Place};
use super::scalar::{self, Style, Tag};
use super::timestamp;
use crate::diagnostic::Diagnostics;
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::limits;
use crate::yaml::codes::{REPEATED_KEY, UNSUPPORTED_YAML_VALUE};
use crate::yaml::dialect::{self, Plain};

/// Integers beyond this do not survive a float.
const LARGEST_EXACT: u64 = 1 << 53;

/// How a node becomes data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// It is written as YAML and read back.
    ThroughText,
    /// The same, inside brackets.
    ThroughFlowText,
    /// By its tag alone.
    Directly,
}

impl Reading {
    fn inside(self, collection: &Node) -> Self {
        if self == Self::ThroughText && collection.style == Style::Flow {
            Self::ThroughFlowText
        } else {
            self
        }
    }
}

/// The node's data, with the keys of each map sorted as kustomize prints them.
pub fn to_value(node: &Node, reading: Reading, warnings: &mut Diagnostics) -> Outcome<Value> {
    let inner = reading.inside(node);
    match &node.content {
        Content::Scalar { .. } => scalar_value(node, reading, warnings),
        Content::List(items) => {
            let mut values = Vec::with_capacity(items.len());
            for item in items.iter() {
                values.push(to_value(item, inner, warnings)?);
            }
            Ok(Value::Array(values))
        }
        Content::Map(entries) => {
            let mut map = Map::with_capacity(entries.len());
            for entry in sorted_entries(entries)? {
                map.insert(
                    entry.key.text.to_string(),
                    to_value(&entry.value, inner, warnings)?,
                );
            }
            Ok(Value::Object(map))
        }
    }
}

/// Fails if a key is repeated, or is no string.
fn sorted_entries(entries: &[Entry]) -> Outcome<smallvec::SmallVec<[&Entry; 8]>> {
    let mut sorted: smallvec::SmallVec<[&Entry; 8]> = entries.iter().collect();
    sorted.sort_by_key(|entry| &entry.key.text);
    for (position, entry) in sorted.iter().enumerate() {
        let Key { text, style } = &entry.key;
        if position > 0 && sorted[position - 1].key.text == *text {
            let message = format!("the key `{text}` is repeated, which kustomize refuses");
            return Err(entry.value.place.error(REPEATED_KEY, message));
        }
        if !style.is_quoted() && !text.is_empty() && scalar::tag_of(text) != Tag::Str {
            let message = format!(
                "kustomize cannot print the key `{text}`, which it does not read as a string"
            );
            let help = "quote the key; a generator, a label or an annotation cannot have such a key at all";
            return Err(entry
                .value
                .place
                .error(UNSUPPORTED_YAML_VALUE, message)
                .with_help(help));
        }
    }
    Ok(sorted)
}

fn scalar_value(node: &Node, reading: Reading, warnings: &mut Diagnostics) -> Outcome<Value> {
    let text = node.text();
    let tag = node.tag().unwrap_or(Tag::Untagged);
    if tag == Tag::Str {
        return Ok(string_value(node, reading, warnings));
    }
    let found = scalar::tag_of(text);
    let keeps_tag = tag != Tag::Untagged
        && (node.style == Style::Tagged || found != tag || reading == Reading::Directly);
    if keeps_tag && found != tag && (tag, found) != (Tag::Float, Tag::Int) {
        let message = format!(
            "kustomize keeps this field's type, {}, and the new value does not have it",
            type_name(tag)
        );
        return Err(node.place.fails(message));
    }
    let is_quoted_in_flow =
        reading == Reading::ThroughFlowText && (text.is_empty() || text.contains(':'));
    if found == Tag::Str || (!keeps_tag && (node.style.is_quoted() || is_quoted_in_flow)) {
        if tag == Tag::Null && is_quoted_in_flow {
            let message =
                "inside brackets, kustomize turns a key with no value into an empty string";
            warnings.push(node.place.quirk(message, "write `null` or `\"\"`"));
        }
        return Ok(string_value(node, reading, warnings));
    }
    if let Some(rewritten) = timestamp::normalised(text) {
        if rewritten != text {
            let message = "kustomize reads this as a timestamp, and prints it in the form 2001-01-01T00:00:00Z";
            warnings.push(node.place.quirk(message, "quote it to keep it as it is"));
        }
        return Ok(Value::String(rewritten));
    }
    let plain = dialect::resolve(text);
    plain
        .into_value(text)
        .map_err(|cause| node.place.error(UNSUPPORTED_YAML_VALUE, cause))
}

fn string_value(node: &Node, reading: Reading, warnings: &mut Diagnostics) -> Value {
    let text = node.text();
    if node.style != Style::Folded || reading != Reading::ThroughText || !scalar::fits_block(text) {
        return text.into();
    }
    let refolded = scalar::refolded(text);
    if refolded != text {
        let message = "kustomize changes the line breaks of this folded text";
        warnings.push(
            node.place
                .quirk(message, "write it with `|` instead of `>`"),
        );
    }
    refolded.into()
}

fn type_name(tag: Tag) -> &'static str {
    match tag {
        Tag::Int => "an integer",
        Tag::Float => "a number",
        Tag::Bool => "a boolean",
        Tag::Null => "null",
        Tag::Timestamp => "a timestamp",
        Tag::Str | Tag::Untagged => "a string",
    }
}

/// The nodes for data that is written at `place`.
pub fn from_value(value: &Value, place: &Place) -> Node {
    let content = match value {
        Value::Object(map) => {
            let entry = |(key, child): (&String, &Value)| Entry {
                key: Key {
                    text: key.as_str().into(),
                    style: Style::DoubleQuoted,
                },
                value: from_value(child, &place.key(key)),
            };
            Content::Map(Arc::new(map.iter().map(entry).collect()))
        }
        Value::Array(items) => {
            let item = |(index, child): (usize, &Value)| from_value(child, &place.index(index));
            Content::List(Arc::new(items.iter().enumerate().map(item).collect()))
        }
        Value::String(text) => return Node::string(text, place),
        other => return plain_node(&other.to_string(), place),
    };
    Node::new(content, Style::Plain, place)
}

fn plain_node(text: &str, place: &Place) -> Node {
    Node::scalar(text, scalar::tag_of(text), place)
}

/// Makes the node what kustomize has after a JSON patch: its data, with every number a float, written as YAML.
pub fn reread_as_yaml(node: &mut Node, warnings: &mut Diagnostics) -> Outcome<()> {
    reread(node, Reading::ThroughText, warnings)
}

/// Makes the node what kustomize has after it has taken an item out of a List: its data, written as JSON.
pub fn reread_as_json(node: &mut Node, warnings: &mut Diagnostics) -> Outcome<()> {
    reread(node, Reading::Directly, warnings)
}

fn reread(node: &mut Node, reading: Reading, warnings: &mut Diagnostics) -> Outcome<()> {
    let is_json = reading == Reading::Directly;
    if node.tag().is_some() {
        *node = reread_scalar(node, reading, warnings)?;
        return Ok(());
    }
    sorted_entries(node.entries())?;
    let inner = reading.inside(node);
    node.style = if is_json || node.is_empty() {
        Style::Flow
    } else {
        Style::Plain
    };
    for child in node.children_mut() {
        reread(child, inner, warnings)?;
    }
    Ok(())
}

fn reread_scalar(node: &Node, reading: Reading, warnings: &mut Diagnostics) -> Outcome<Node> {
    let is_json = reading == Reading::Directly;
    let place = &node.place;
    Ok(match scalar_value(node, reading, warnings)? {
        Value::String(text) => Node {
            style: if is_json {
                Style::DoubleQuoted
            } else {
                scalar::style_of_string(&text)
            },
            ..Node::string(&text, place)
        },
        Value::Number(number) if !is_json => {
            let float = number.as_f64().unwrap_or_default();
            let is_large = matches!(dialect::resolve(node.text()), Plain::Int(whole) if whole.unsigned_abs() > LARGEST_EXACT);
            if is_large && dialect::float_value(float) != Some(Value::Number(number)) {
                let message = "kustomize rounds this integer, because the object has a JSON patch";
                warnings.push(place.quirk(message, "use a strategic merge patch on this object"));
            }
            plain_node(&scalar::go_float(float), place)
        }
        other => plain_node(&other.to_string(), place),
    })
}

/// Fails if copying has made an object too large or too deep. `cause` is the step that copied.
pub fn has_room(root: &Node, cause: &Place) -> Outcome<()> {
    let mut room = limits::BUILT_OBJECT_BYTES;
    if fits(root, limits::NESTING, &mut room) {
        return Ok(());
    }
    let message = format!(
        "this makes an object larger than the limit of {}, or deeper than {} levels",
        limits::in_mib(limits::BUILT_OBJECT_BYTES),
        limits::NESTING
    );
    Err(cause.error(LIMIT_EXCEEDED, message))
}

fn fits(node: &Node, levels: usize, room: &mut usize) -> bool {
    /// Roughly what a key and its indentation take.
    const BYTES_AROUND: usize = 16;
    let Some(left) = room.checked_sub(BYTES_AROUND + node.text().len()) else {
        return false;
    };
    *room = left;
    node.children()
        .all(|child| levels > 0 && fits(child, levels - 1, room))
}
