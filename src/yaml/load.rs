//! Builds one document's value from scanner events: anchors, merge keys, tags and repeated keys.

use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::{HashMap, HashSet};
use libyaml_safer::{Event, EventData, ScalarStyle};
use serde_json::{Map, Value};

use super::codes::{
    INVALID_ALIAS, INVALID_DOCUMENT_BOUNDARY, INVALID_SYNTAX, REPEATED_KEY, UNSUPPORTED_YAML_VALUE,
};
use super::events::{Events, TEMPLATE_HELP};
use super::fault::Fault;
use super::scalar::{self, Plain};
use crate::diagnostic::codes::LIMIT_EXCEEDED;
use crate::limits;

/// Bytes that anchors and aliases have copied so far, across all documents of one input.
#[derive(Default)]
pub struct Copied(AtomicUsize);

/// What one document says.
#[derive(Debug, PartialEq)]
pub struct Loaded {
    /// Null if the document is empty.
    pub value: Value,
    /// Where kubectl would silently drop a value.
    pub warnings: Vec<Fault>,
}

pub fn load(text: &str, copied: &Copied) -> Result<Loaded, Fault> {
    let mut builder = ValueBuilder {
        events: Events::new(text),
        anchors: HashMap::default(),
        copied,
        warnings: Vec::new(),
    };
    let value = builder.document()?;
    Ok(Loaded {
        value,
        warnings: builder.warnings,
    })
}

struct ValueBuilder<'t> {
    events: Events<'t>,
    anchors: HashMap<String, Anchored>,
    copied: &'t Copied,
    warnings: Vec<Fault>,
}

struct Anchored {
    value: Value,
    bulk: Bulk,
}

/// Roughly the memory that a value takes, and how deep it nests.
#[derive(Clone, Copy)]
struct Bulk {
    bytes: usize,
    height: usize,
}

enum MapKey {
    Named(String),
    Merge,
}

impl ValueBuilder<'_> {
    fn document(&mut self) -> Result<Value, Fault> {
        // The stream opens with an event, and a document has one at each end.
        self.events.next()?;
        if self.events.next()?.data == EventData::StreamEnd {
            return Ok(Value::Null);
        }
        let first = self.events.next()?;
        let value = self.node(first, 0)?;
        self.events.next()?;
        let dropped_from = match self.events.next() {
            Ok(event) if event.data == EventData::StreamEnd => return Ok(value),
            Ok(event) => offset_of(&event),
            Err(fault) => fault.offset,
        };
        let message = "kubectl would silently drop the text from here to the next `---`";
        let help = "start each object with a line that holds only `---`, and indent its keys alike";
        Err(Fault::new(&INVALID_DOCUMENT_BOUNDARY, dropped_from, message).with_help(help))
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<Value, Fault> {
        let offset = offset_of(&event);
        let (anchor, value) = match event.data {
            EventData::Alias { anchor } => return self.alias(&anchor, offset, depth),
            EventData::Scalar {
                anchor,
                tag,
                mut value,
                style,
                ..
            } => {
                let plain = meaning(tag.as_deref(), &mut value, style, offset)?;
                let value = plain
                    .into_value(value)
                    .map_err(|cause| unsupported(offset, cause))?;
                (anchor, value)
            }
            _ if depth >= limits::NESTING => return Err(Fault::too_deep(offset)),
            EventData::SequenceStart { anchor, .. } => {
                self.forget(anchor.as_deref());
                (anchor, self.sequence(depth + 1)?)
            }
            EventData::MappingStart { anchor, .. } => {
                self.forget(anchor.as_deref());
                (anchor, self.mapping(depth + 1)?)
            }
            _ => {
                return Err(Fault::new(
                    &INVALID_SYNTAX,
                    offset,
                    "invalid YAML: a value is missing",
                ));
            }
        };
        if let Some(name) = anchor {
            self.remember(name, &value, offset)?;
        }
        Ok(value)
    }

    /// Inside a collection its anchor names the unfinished collection, never an earlier value.
    fn forget(&mut self, anchor: Option<&str>) {
        if let Some(name) = anchor {
            self.anchors.remove(name);
        }
    }

    fn remember(&mut self, name: String, value: &Value, offset: usize) -> Result<(), Fault> {
        let bulk = Bulk::of(value);
        self.copied.add(bulk.bytes, offset)?;
        let value = value.clone();
        self.anchors.insert(name, Anchored { value, bulk });
        Ok(())
    }

    fn alias(&self, name: &str, offset: usize, depth: usize) -> Result<Value, Fault> {
        let Some(anchored) = self.anchors.get(name) else {
            let message = "this alias names no finished anchor earlier in the same document";
            let help = "quote the value if it is text that starts with `*`";
            return Err(Fault::new(&INVALID_ALIAS, offset, message).with_help(help));
        };
        if depth + anchored.bulk.height > limits::NESTING {
            return Err(Fault::too_deep(offset));
        }
        self.copied.add(anchored.bulk.bytes, offset)?;
        Ok(anchored.value.clone())
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, Fault> {
        let mut items = Vec::new();
        loop {
            let event = self.events.next()?;
            if event.data == EventData::SequenceEnd {
                items.shrink_to_fit();
                return Ok(Value::Array(items));
            }
            items.push(self.node(event, depth)?);
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Fault> {
        let mut map = Map::new();
        // Overriding a merged key is what merges are for, so only the others count as repeated.
        let mut merged: HashSet<String> = HashSet::default();
        loop {
            let event = self.events.next()?;
            if event.data == EventData::MappingEnd {
                return Ok(Value::Object(map));
            }
            let offset = offset_of(&event);
            let key = self.key(event, depth)?;
            let event = self.events.next()?;
            let is_alias = matches!(event.data, EventData::Alias { .. });
            let value = self.node(event, depth)?;
            match key {
                MapKey::Named(key) => {
                    if map.contains_key(&key) {
                        let was_merged = merged.remove(&key);
                        if !was_merged {
                            self.warnings.push(Fault::repeated_key(offset, &key));
                        }
                    }
                    map.insert(key, value);
                }
                MapKey::Merge => {
                    let sources = match value {
                        Value::Array(maps) if !is_alias => maps,
                        single => vec![single],
                    };
                    for (key, value) in merge_entries(sources, offset)? {
                        let is_first_merge = merged.insert(key.clone());
                        if is_first_merge && map.get(&key).is_some_and(|own| *own != value) {
                            self.warnings.push(replaced_by_merge(offset, &key));
                        }
                        map.insert(key, value);
                    }
                }
            }
        }
    }

    fn key(&mut self, event: Event, depth: usize) -> Result<MapKey, Fault> {
        let offset = offset_of(&event);
        let fault = |cause: &str| unsupported(offset, cause);
        let not_text = || fault("a map key cannot be a map or a list").with_help(TEMPLATE_HELP);
        let key = match event.data {
            EventData::Scalar {
                anchor,
                tag,
                mut value,
                style,
                ..
            } => {
                if value == "<<" && can_merge(tag.as_deref(), style) {
                    return Ok(MapKey::Merge);
                }
                let plain = meaning(tag.as_deref(), &mut value, style, offset)?;
                if let Some(name) = anchor {
                    let anchored = plain.into_value(value.as_str()).map_err(fault)?;
                    self.remember(name, &anchored, offset)?;
                }
                plain.into_key(value)
            }
            EventData::Alias { anchor } => match self.alias(&anchor, offset, depth)? {
                Value::String(text) => Ok(text),
                Value::Array(_) | Value::Object(_) => return Err(not_text()),
                other => {
                    let text = other.to_string();
                    scalar::resolve(&text).into_key(text)
                }
            },
            _ => return Err(not_text()),
        };
        key.map(MapKey::Named).map_err(fault)
    }
}

impl Copied {
    pub fn add(&self, bytes: usize, offset: usize) -> Result<(), Fault> {
        let before = self.0.fetch_add(bytes, Ordering::Relaxed);
        if before + bytes <= limits::ALIAS_BYTES {
            return Ok(());
        }
        let limit = limits::in_mib(limits::ALIAS_BYTES);
        let message = format!("anchors and aliases expand to more than the limit of {limit}");
        Err(Fault::new(&LIMIT_EXCEEDED, offset, message))
    }
}

impl Bulk {
    fn of(value: &Value) -> Self {
        let mut bulk = Self {
            bytes: 2 * size_of::<Value>(),
            height: usize::from(value.is_array() || value.is_object()),
        };
        match value {
            Value::String(text) => bulk.bytes += text.len(),
            Value::Array(items) => {
                for item in items {
                    bulk.include(item);
                }
            }
            Value::Object(map) => {
                for (key, child) in map {
                    bulk.bytes += key.len();
                    bulk.include(child);
                }
            }
            _ => {}
        }
        bulk
    }

    fn include(&mut self, child: &Value) {
        let child = Self::of(child);
        self.bytes += child.bytes;
        self.height = self.height.max(child.height + 1);
    }
}

fn offset_of(event: &Event) -> usize {
    event.start_mark.index as usize
}

fn unsupported(offset: usize, cause: impl Into<String>) -> Fault {
    Fault::new(&UNSUPPORTED_YAML_VALUE, offset, cause)
}

fn replaced_by_merge(offset: usize, key: &str) -> Fault {
    let message = format!("as in kubectl, this `<<` replaces the `{key}` written above it");
    Fault::new(&REPEATED_KEY, offset, message).with_help("put `<<` first in the map")
}

/// Whether a `<<` that is written this way is a merge, rather than a key like any other.
fn can_merge(tag: Option<&str>, style: ScalarStyle) -> bool {
    match tag {
        Some(tag) => tag == "!" || tag.ends_with(":merge"),
        None => style == ScalarStyle::Plain,
    }
}

fn meaning(
    tag: Option<&str>,
    text: &mut String,
    style: ScalarStyle,
    offset: usize,
) -> Result<Plain, Fault> {
    match tag {
        Some(tag) => scalar::resolve_tagged(tag, text).map_err(|cause| unsupported(offset, cause)),
        None if style == ScalarStyle::Plain => Ok(scalar::resolve(text)),
        None => Ok(Plain::Text),
    }
}

/// The entries that a `<<` brings in. Of several maps the first wins.
fn merge_entries(sources: Vec<Value>, offset: usize) -> Result<Map<String, Value>, Fault> {
    let mut entries = Map::new();
    for source in sources {
        let Value::Object(map) = source else {
            let message = "`<<` takes a map, or a list of maps written in place";
            return Err(Fault::new(&INVALID_ALIAS, offset, message));
        };
        for (key, value) in map {
            entries.entry(key).or_insert(value);
        }
    }
    Ok(entries)
}
