//! The byte spans of a document's keys and values, from a second pass over its text.

use std::ops::Range;

use foldhash::HashMap;
use libyaml_safer::{Event, EventData, ScalarStyle};
use serde_json::Value;

use super::events::{Events, is_end, key_of, span};
use super::scalar::{self, Plain};
use crate::diagnostic::secrecy::{ValueForm, Written, Zone};
use crate::limits;
use crate::path::{FieldPath, Segment};

/// A map with more entries than this gets an index, since a message about each would otherwise take quadratic time.
const MOST_UNINDEXED: usize = 16;

/// One value as it is written.
#[derive(Debug, Default)]
pub struct OutlineNode {
    /// All of a scalar or an alias, with its anchor and tag. Of a map or a list, only what opens it.
    pub span: Range<usize>,
    pub anchor: Option<String>,
    pub content: NodeContent,
}

#[derive(Debug, Default)]
pub enum NodeContent {
    #[default]
    Null,
    Scalar(String),
    Alias(String),
    List(Vec<OutlineNode>),
    Map {
        /// In the order of the text, repeated keys included.
        entries: Vec<OutlineEntry>,
        /// For each key, the last entry that has it. A small map leaves this empty.
        positions: HashMap<String, usize>,
    },
}

#[derive(Debug)]
pub struct OutlineEntry {
    pub key: String,
    pub key_span: Range<usize>,
    pub value: OutlineNode,
}

impl OutlineNode {
    /// The top of a document, or `None` if the text is not YAML, as some JSON is not.
    pub fn of_text(text: &str) -> Option<Self> {
        let mut events = Events::new(text);
        let first = events.first_of_value().ok()?;
        read_node(&mut events, first, 0)
    }

    /// An outline in which every span is empty.
    pub fn of_value(value: &Value) -> Self {
        let entry = |(key, value): (&String, &Value)| OutlineEntry {
            key: key.clone(),
            key_span: 0..0,
            value: Self::of_value(value),
        };
        let content = match value {
            Value::Null => NodeContent::Null,
            Value::String(text) => NodeContent::Scalar(text.clone()),
            Value::Bool(_) | Value::Number(_) => NodeContent::Scalar(value.to_string()),
            Value::Array(items) => NodeContent::List(items.iter().map(Self::of_value).collect()),
            Value::Object(map) => map_of(map.iter().map(entry).collect()),
        };
        Self {
            content,
            ..Self::default()
        }
    }

    pub fn list_of(item: Self) -> Self {
        Self {
            content: NodeContent::List(vec![item]),
            ..Self::default()
        }
    }

    /// This map with another value for a key that it has.
    #[must_use]
    pub fn with_field(mut self, key: &str, value: Self) -> Self {
        if let NodeContent::Map { entries, .. } = &mut self.content
            && let Some(entry) = entries.iter_mut().find(|entry| entry.key == key)
        {
            entry.value = value;
        }
        self
    }

    /// What to mark for a field: its key, or for a list item its first token. A field that the text does not spell out
    /// gets the mark of its nearest ancestor.
    pub fn span_of(&self, path: &FieldPath) -> Range<usize> {
        let mut node = self;
        let mut marked = self.first_token();
        for segment in path.segments() {
            if let Some(entry) = node.entry(segment) {
                node = &entry.value;
                marked = entry.key_span.clone();
            } else if let Some(item) = node.item(segment) {
                node = item;
                marked = item.first_token();
            } else {
                break;
            }
        }
        marked
    }

    /// The value at a path, or its nearest ancestor that the text spells out.
    pub fn nearest(&self, path: &FieldPath) -> &Self {
        let mut node = self;
        for segment in path.segments() {
            if let Some(entry) = node.entry(segment) {
                node = &entry.value;
            } else if let Some(item) = node.item(segment) {
                node = item;
            } else {
                break;
            }
        }
        node
    }

    /// Whether nothing at all is written here, not even `null`.
    pub fn is_blank(&self) -> bool {
        matches!(self.content, NodeContent::Null) && self.span.is_empty()
    }

    /// Whether this value, or one inside it, is a Secret or an App whose kind has been overridden.
    pub fn holds_disguised_secret(&self) -> bool {
        match &self.content {
            NodeContent::List(items) => items.iter().any(Self::holds_disguised_secret),
            NodeContent::Map { entries, .. } => {
                Zone::is_disguised(self)
                    || entries
                        .iter()
                        .any(|entry| entry.value.holds_disguised_secret())
            }
            _ => false,
        }
    }

    fn entry(&self, segment: &Segment) -> Option<&OutlineEntry> {
        let NodeContent::Map { entries, positions } = &self.content else {
            return None;
        };
        let key = segment.as_key()?;
        if positions.is_empty() {
            entries.iter().rfind(|entry| entry.key == key)
        } else {
            entries.get(*positions.get(key)?)
        }
    }

    fn item(&self, segment: &Segment) -> Option<&Self> {
        let NodeContent::List(items) = &self.content else {
            return None;
        };
        items.get(segment.as_index()?)
    }

    fn entries(&self) -> &[OutlineEntry] {
        match &self.content {
            NodeContent::Map { entries, .. } => entries,
            _ => &[],
        }
    }

    fn first_token(&self) -> Range<usize> {
        match self.entries().first() {
            Some(entry) => entry.key_span.clone(),
            None => self.span.clone(),
        }
    }
}

impl Written for OutlineNode {
    fn form(&self) -> ValueForm<'_> {
        match &self.content {
            NodeContent::Null => ValueForm::Null,
            NodeContent::Scalar(text) => ValueForm::Text(text),
            NodeContent::Alias(_) => ValueForm::Alias,
            NodeContent::List(_) => ValueForm::List,
            NodeContent::Map { .. } => ValueForm::Map,
        }
    }

    fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.entries()
            .iter()
            .map(|entry| (entry.key.as_str(), &entry.value))
    }
}

fn read_node(events: &mut Events<'_>, event: Event, depth: usize) -> Option<OutlineNode> {
    if depth > limits::NESTING {
        return None;
    }
    let span = span(&event);
    let (anchor, content) = match event.data {
        EventData::Alias { anchor } => (None, NodeContent::Alias(anchor)),
        EventData::Scalar {
            anchor,
            tag,
            value,
            style,
            ..
        } => {
            // A password that starts with `&` or `!` is read as an anchor or a tag on nothing, and is still a secret.
            let is_bare = style == ScalarStyle::Plain && anchor.is_none() && tag.is_none();
            if is_bare && scalar::resolve(&value) == Plain::Null {
                (None, NodeContent::Null)
            } else {
                (anchor, NodeContent::Scalar(value))
            }
        }
        EventData::SequenceStart { anchor, .. } => (anchor, read_list(events, depth)?),
        EventData::MappingStart { anchor, .. } => (anchor, read_map(events, depth)?),
        _ => return None,
    };
    Some(OutlineNode {
        span,
        anchor,
        content,
    })
}

fn read_list(events: &mut Events<'_>, depth: usize) -> Option<NodeContent> {
    let mut items = Vec::new();
    loop {
        let event = events.next().ok()?;
        if is_end(&event) {
            return Some(NodeContent::List(items));
        }
        items.push(read_node(events, event, depth + 1)?);
    }
}

fn read_map(events: &mut Events<'_>, depth: usize) -> Option<NodeContent> {
    let mut entries = Vec::new();
    loop {
        let key_event = events.next().ok()?;
        if is_end(&key_event) {
            return Some(map_of(entries));
        }
        let value_event = events.next().ok()?;
        entries.push(OutlineEntry {
            key: key_of(&key_event).unwrap_or_default(),
            key_span: span(&key_event),
            value: read_node(events, value_event, depth + 1)?,
        });
    }
}

fn map_of(entries: Vec<OutlineEntry>) -> NodeContent {
    let mut positions = HashMap::default();
    if entries.len() > MOST_UNINDEXED {
        for (position, entry) in entries.iter().enumerate() {
            positions.insert(entry.key.clone(), position);
        }
    }
    NodeContent::Map { entries, positions }
}
