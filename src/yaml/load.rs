//! Builds one document's value from scanner events: anchors, merge keys, tags and repeated keys.

use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::{HashMap, HashSet};
use libyaml_safer::{Event, EventData, ScalarStyle};
use serde_json::{Map, Value};

use super::Fault;
use super::events::{Events, TEMPLATE_HELP};
use super::scalar::{self, Plain};
use crate::limits;

/// Bytes that anchors and aliases have copied so far, across all documents of one input.
#[derive(Default)]
pub struct Copied(AtomicUsize);

/// The document's value, null if it has none, and where kubectl would silently drop a value.
pub fn load(text: &str, copied: &Copied) -> Result<(Value, Vec<Fault>), Fault> {
    let mut loader = Loader {
        events: Events::new(text),
        anchors: HashMap::default(),
        copied,
        warnings: Vec::new(),
    };
    let value = loader.document()?;
    Ok((value, loader.warnings))
}

struct Loader<'t> {
    events: Events<'t>,
    anchors: HashMap<String, Anchored>,
    copied: &'t Copied,
    warnings: Vec<Fault>,
}

struct Anchored {
    value: Value,
    bytes: usize,
    height: usize,
}

enum Key {
    Named(String),
    Merge,
}

impl Loader<'_> {
    fn document(&mut self) -> Result<Value, Fault> {
        self.events.next()?;
        if self.events.next()?.data == EventData::StreamEnd {
            return Ok(Value::Null);
        }
        let first = self.events.next()?;
        let value = self.node(first, 0)?;
        self.events.next()?;
        let dropped = |offset| {
            Fault::new(
                offset,
                "kubectl would silently drop the text from here to the next `---`",
            )
            .with_help(
                "start each object with a line that holds only `---`, and indent its keys alike",
            )
        };
        match self.events.next() {
            Ok(Event {
                data: EventData::StreamEnd,
                ..
            }) => Ok(value),
            Ok(event) => Err(dropped(offset_of(&event))),
            Err(fault) => Err(dropped(fault.offset)),
        }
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
                (
                    anchor,
                    plain
                        .into_value(value)
                        .map_err(|message| Fault::new(offset, message))?,
                )
            }
            _ if depth >= limits::NESTING => return Err(Fault::too_deep(offset)),
            EventData::SequenceStart { anchor, .. } => {
                (self.opened(anchor), self.sequence(depth + 1)?)
            }
            EventData::MappingStart { anchor, .. } => {
                (self.opened(anchor), self.mapping(depth + 1)?)
            }
            _ => return Err(Fault::new(offset, "invalid YAML: a value is missing")),
        };
        self.remember(anchor, &value, offset)?;
        Ok(value)
    }

    /// Inside a collection its anchor names the unfinished collection, never an earlier value.
    fn opened(&mut self, anchor: Option<String>) -> Option<String> {
        anchor.inspect(|name| drop(self.anchors.remove(name)))
    }

    fn remember(
        &mut self,
        anchor: Option<String>,
        value: &Value,
        offset: usize,
    ) -> Result<(), Fault> {
        if let Some(name) = anchor {
            let (bytes, height) = measure(value);
            self.copied.add(bytes, offset)?;
            self.anchors.insert(
                name,
                Anchored {
                    value: value.clone(),
                    bytes,
                    height,
                },
            );
        }
        Ok(())
    }

    fn alias(&self, name: &str, offset: usize, depth: usize) -> Result<Value, Fault> {
        let anchored = self.anchors.get(name).ok_or_else(|| {
            Fault::new(
                offset,
                "this alias names no finished anchor earlier in the same document",
            )
            .with_help("quote the value if it is text that starts with `*`")
        })?;
        if depth + anchored.height > limits::NESTING {
            return Err(Fault::too_deep(offset));
        }
        self.copied.add(anchored.bytes, offset)?;
        Ok(anchored.value.clone())
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, Fault> {
        let mut items = Vec::new();
        loop {
            match self.events.next()? {
                Event {
                    data: EventData::SequenceEnd,
                    ..
                } => return Ok(Value::Array(items)),
                event => items.push(self.node(event, depth)?),
            }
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
                Key::Named(key) => {
                    if map.contains_key(&key) && !merged.remove(&key) {
                        self.warnings.push(Fault::repeated_key(offset, &key));
                    }
                    map.insert(key, value);
                }
                Key::Merge => {
                    for (key, value) in merge_entries(value, is_alias, offset)? {
                        if merged.insert(key.clone())
                            && map.get(&key).is_some_and(|own| *own != value)
                        {
                            let message = format!(
                                "as in kubectl, this `<<` replaces the `{key}` written above it"
                            );
                            self.warnings.push(
                                Fault::new(offset, message).with_help("put `<<` first in the map"),
                            );
                        }
                        map.insert(key, value);
                    }
                }
            }
        }
    }

    fn key(&mut self, event: Event, depth: usize) -> Result<Key, Fault> {
        let offset = offset_of(&event);
        let fault = |message: &str| Fault::new(offset, message);
        let not_text = || fault("a map key cannot be a map or a list").with_help(TEMPLATE_HELP);
        let (plain, text) = match event.data {
            EventData::Scalar {
                anchor,
                tag,
                mut value,
                style,
                ..
            } => {
                let merges = tag.as_deref().map_or(style == ScalarStyle::Plain, |tag| {
                    tag == "!" || tag.ends_with(":merge")
                });
                if merges && value == "<<" {
                    return Ok(Key::Merge);
                }
                let plain = meaning(tag.as_deref(), &mut value, style, offset)?;
                if anchor.is_some() {
                    self.remember(
                        anchor,
                        &plain.into_value(value.as_str()).map_err(fault)?,
                        offset,
                    )?;
                }
                (plain, value)
            }
            EventData::Alias { anchor } => match self.alias(&anchor, offset, depth)? {
                Value::String(text) => (Plain::Text, text),
                Value::Array(_) | Value::Object(_) => return Err(not_text()),
                other => (scalar::resolve(&other.to_string()), other.to_string()),
            },
            _ => return Err(not_text()),
        };
        plain.into_key(text).map(Key::Named).map_err(fault)
    }
}

impl Copied {
    fn add(&self, bytes: usize, offset: usize) -> Result<(), Fault> {
        if self.0.fetch_add(bytes, Ordering::Relaxed) + bytes <= limits::ALIAS_BYTES {
            return Ok(());
        }
        let limit = limits::in_mib(limits::ALIAS_BYTES);
        Err(Fault::new(
            offset,
            format!("anchors and aliases expand to more than the limit of {limit}"),
        ))
    }
}

fn offset_of(event: &Event) -> usize {
    event.start_mark.index as usize
}

fn meaning(
    tag: Option<&str>,
    text: &mut String,
    style: ScalarStyle,
    offset: usize,
) -> Result<Plain, Fault> {
    match tag {
        Some(tag) => {
            scalar::resolve_tagged(tag, text).map_err(|message| Fault::new(offset, message))
        }
        None if style == ScalarStyle::Plain => Ok(scalar::resolve(text)),
        None => Ok(Plain::Text),
    }
}

/// The entries that a `<<` brings in. Of several maps the first wins.
fn merge_entries(value: Value, is_alias: bool, offset: usize) -> Result<Map<String, Value>, Fault> {
    let maps = match value {
        Value::Array(maps) if !is_alias => maps,
        single => vec![single],
    };
    let mut entries = Map::new();
    for map in maps {
        let Value::Object(map) = map else {
            return Err(Fault::new(
                offset,
                "`<<` takes a map, or a list of maps written in place",
            ));
        };
        for (key, value) in map {
            entries.entry(key).or_insert(value);
        }
    }
    Ok(entries)
}

/// Roughly the memory that a value takes, and how deep it nests.
fn measure(value: &Value) -> (usize, usize) {
    let add = |(bytes, height): (usize, usize), (key, child): (&str, &Value)| {
        let (child_bytes, child_height) = measure(child);
        (
            bytes + key.len() + child_bytes,
            height.max(child_height + 1),
        )
    };
    let own = 2 * size_of::<Value>();
    match value {
        Value::String(text) => (own + text.len(), 0),
        Value::Array(items) => items.iter().map(|item| ("", item)).fold((own, 1), add),
        Value::Object(map) => map
            .iter()
            .map(|(key, child)| (key.as_str(), child))
            .fold((own, 1), add),
        _ => (own, 0),
    }
}
