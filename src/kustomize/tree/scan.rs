//! Builds nodes from the YAML readers, with anchors and merge keys resolved as kustomize resolves them.

use std::sync::Arc;
use std::vec::Drain;

use foldhash::HashMap;
use libyaml_safer::{Event, EventData, MappingStyle, ScalarStyle, SequenceStyle};

use super::node::{Content, Entry, Key, Node, Shape};
use super::place::Place;
use super::scalar::{self, Style, Tag};
use crate::kustomize::codes::NEEDS_KUSTOMIZE;
use crate::limits;
use crate::yaml::codes::{INVALID_ALIAS, INVALID_DOCUMENT_BOUNDARY, UNSUPPORTED_YAML_VALUE};
use crate::yaml::dialect::{self, Copied, Events, Fault, Layout, Tree, span};

const MERGE_KEY: &str = "<<";

/// One document's nodes, which have no places yet.
pub fn parse(text: &str, copied: &Copied) -> Result<Node, Fault> {
    let mut root = match dialect::read_quickly(text) {
        Some(root) => root,
        None => scan(text, copied)?,
    };
    if !text.ends_with('\n') {
        drop_added_line_feed(&mut root, text);
    }
    Ok(root)
}

fn drop_added_line_feed(node: &mut Node, text: &str) {
    if let Some(last) = node.children_mut().last() {
        return drop_added_line_feed(last, text);
    }
    if let Some(shorter) = node.text().strip_suffix('\n')
        && dialect::stops_inside_block_scalar(text)
    {
        node.content = Node::string(shorter, &node.place).content;
    }
}

fn style_of(style: ScalarStyle) -> Style {
    match style {
        ScalarStyle::SingleQuoted => Style::SingleQuoted,
        ScalarStyle::DoubleQuoted => Style::DoubleQuoted,
        ScalarStyle::Literal => Style::Literal,
        ScalarStyle::Folded => Style::Folded,
        _ => Style::Plain,
    }
}

fn collection(content: Content, layout: Layout) -> Node {
    let style = match layout {
        Layout::Block => Style::Plain,
        Layout::Flow => Style::Flow,
    };
    Node::new(content, style, &Place::default())
}

fn layout_of(is_flow: bool) -> Layout {
    if is_flow { Layout::Flow } else { Layout::Block }
}

impl Tree for Node {
    type Key = Key;

    fn plain_key(text: &str) -> Option<Key> {
        Some(Key::plain(text))
    }

    fn quoted_key(text: String) -> Key {
        Key {
            text: text.into(),
            style: Style::DoubleQuoted,
        }
    }

    fn plain(text: &str) -> Option<Self> {
        Some(Self::scalar(text, scalar::tag_of(text), &Place::default()))
    }

    fn styled(text: String, style: ScalarStyle) -> Self {
        Self {
            style: style_of(style),
            ..Self::scalar(&text, Tag::Str, &Place::default())
        }
    }

    fn map(entries: Drain<'_, (Key, Self)>, layout: Layout) -> Option<Self> {
        let entries = entries.map(|(key, value)| Entry { key, value }).collect();
        Some(collection(Content::Map(Arc::new(entries)), layout))
    }

    fn list(items: Drain<'_, Self>, layout: Layout) -> Self {
        collection(Content::List(Arc::new(items.collect())), layout)
    }
}

/// As [`parse`], by the full reader alone.
pub fn scan(text: &str, copied: &Copied) -> Result<Node, Fault> {
    let mut scanner = Scanner {
        events: Events::new(text),
        anchors: HashMap::default(),
        copied,
    };
    // The stream opens with an event, and a document has one at each end.
    scanner.events.next()?;
    if scanner.events.next()?.data == EventData::StreamEnd {
        return Ok(Node::default());
    }
    let first = scanner.events.next()?;
    let root = scanner.node(first, 0)?;
    scanner.events.next()?;
    let dropped_from = match scanner.events.next() {
        Ok(event) if event.data == EventData::StreamEnd => return Ok(root),
        Ok(event) => span(&event).start,
        Err(fault) => fault.offset,
    };
    let message = "kustomize would silently drop the text from here to the next `---`";
    let help = "start each object with a line that holds only `---`, and indent its keys alike";
    Err(Fault::new(&INVALID_DOCUMENT_BOUNDARY, dropped_from, message).with_help(help))
}

struct Scanner<'t> {
    events: Events<'t>,
    anchors: HashMap<String, Node>,
    copied: &'t Copied,
}

impl Scanner<'_> {
    fn node(&mut self, event: Event, depth: usize) -> Result<Node, Fault> {
        let offset = span(&event).start;
        let (anchor, node) = match event.data {
            EventData::Alias { anchor } => return self.alias(&anchor, offset, depth),
            EventData::Scalar {
                anchor,
                tag,
                value,
                style,
                ..
            } => (anchor, scalar_node(value, tag.as_deref(), style, offset)?),
            _ if depth >= limits::NESTING => return Err(Fault::too_deep(offset)),
            EventData::SequenceStart { anchor, style, .. } => {
                let layout = layout_of(style == SequenceStyle::Flow);
                (anchor, Node::list(self.items(depth + 1)?.drain(..), layout))
            }
            EventData::MappingStart { anchor, style, .. } => {
                let content = Content::Map(Arc::new(self.entries(depth + 1)?));
                (
                    anchor,
                    collection(content, layout_of(style == MappingStyle::Flow)),
                )
            }
            _ => {
                return Err(Fault::new(
                    &UNSUPPORTED_YAML_VALUE,
                    offset,
                    "a value is missing",
                ));
            }
        };
        if let Some(name) = anchor {
            self.anchors.insert(name, node.clone());
        }
        Ok(node)
    }

    fn alias(&self, name: &str, offset: usize, depth: usize) -> Result<Node, Fault> {
        let Some(node) = self.anchors.get(name) else {
            let message = "this alias names no finished anchor earlier in the same document";
            return Err(Fault::new(&INVALID_ALIAS, offset, message));
        };
        self.count_copy(node, offset, depth)?;
        Ok(node.clone())
    }

    fn count_copy(&self, node: &Node, offset: usize, depth: usize) -> Result<(), Fault> {
        if depth > limits::NESTING {
            return Err(Fault::too_deep(offset));
        }
        let keys = node.entries().iter().map(|entry| entry.key.text.len());
        let bytes = 2 * size_of::<Node>() + node.text().len() + keys.sum::<usize>();
        self.copied.add(bytes, offset)?;
        node.children()
            .try_for_each(|child| self.count_copy(child, offset, depth + 1))
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Node>, Fault> {
        let mut items = Vec::new();
        loop {
            let event = self.events.next()?;
            if event.data == EventData::SequenceEnd {
                return Ok(items);
            }
            items.push(self.node(event, depth)?);
        }
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>, Fault> {
        let mut entries = Vec::new();
        let mut merged = None;
        loop {
            let event = self.events.next()?;
            if event.data == EventData::MappingEnd {
                return Ok(with_merged(entries, merged.unwrap_or_default()));
            }
            let offset = span(&event).start;
            let key = key_of(&self.node(event, depth)?, offset)?;
            let event = self.events.next()?;
            let is_alias = matches!(event.data, EventData::Alias { .. });
            let value = self.node(event, depth)?;
            if *key.text != *MERGE_KEY || key.style != Style::Plain {
                entries.push(Entry { key, value });
            } else if merged.is_none() {
                merged = Some(merge_sources(value, is_alias, offset)?);
            } else {
                let message = "kustomize takes only one `<<` in a map";
                return Err(Fault::new(&INVALID_ALIAS, offset, message));
            }
        }
    }
}

fn scalar_node(
    text: String,
    tag: Option<&str>,
    style: ScalarStyle,
    offset: usize,
) -> Result<Node, Fault> {
    let tag = match tag {
        None | Some("!") if style == ScalarStyle::Plain => {
            return Ok(Node::plain(&text).unwrap_or_default());
        }
        None | Some("!") => return Ok(Node::styled(text, style)),
        Some(tag) => match tag.strip_prefix("tag:yaml.org,2002:") {
            Some("int") => Tag::Int,
            Some("float") => Tag::Float,
            Some("bool") => Tag::Bool,
            Some("null") => Tag::Null,
            Some("timestamp") => Tag::Timestamp,
            Some("merge") => return Ok(Node::untagged(&text, &Place::default())),
            Some("binary") => {
                let fault = Fault::new(
                    &NEEDS_KUSTOMIZE,
                    offset,
                    "dryrig does not build with `!!binary`",
                );
                return Err(fault.with_help("--use-kustomize runs the real program instead"));
            }
            _ => Tag::Str,
        },
    };
    let is_folded_string = tag == Tag::Str && style == ScalarStyle::Folded;
    Ok(Node {
        style: if is_folded_string {
            Style::Folded
        } else {
            Style::Tagged
        },
        ..Node::scalar(&text, tag, &Place::default())
    })
}

fn key_of(node: &Node, offset: usize) -> Result<Key, Fault> {
    let Content::Scalar { text, tag } = &node.content else {
        let message = "a map key cannot be a map or a list";
        let help = "if this is a template, render it first";
        return Err(Fault::new(&UNSUPPORTED_YAML_VALUE, offset, message).with_help(help));
    };
    let style = match (node.style, tag) {
        (Style::Tagged, Tag::Str) => Style::DoubleQuoted,
        (style, _) => style,
    };
    Ok(Key {
        text: Arc::clone(text),
        style,
    })
}

/// The maps that a `<<` names.
fn merge_sources(value: Node, is_alias: bool, offset: usize) -> Result<Vec<Node>, Fault> {
    let sources = match value.shape() {
        Shape::List if !is_alias => value.items().to_vec(),
        _ => vec![value],
    };
    if sources.iter().any(|source| source.shape() != Shape::Map) {
        let message = "`<<` takes a map, or a list of maps written in place";
        return Err(Fault::new(&INVALID_ALIAS, offset, message));
    }
    Ok(sources)
}

/// A map's own keys win wherever they stand, and then the earlier of the merged maps.
fn with_merged(mut entries: Vec<Entry>, sources: Vec<Node>) -> Vec<Entry> {
    if sources.is_empty() {
        return entries;
    }
    let mut keys: foldhash::HashSet<Arc<str>> = entries
        .iter()
        .map(|entry| Arc::clone(&entry.key.text))
        .collect();
    for entry in sources.iter().flat_map(Node::entries) {
        if keys.insert(Arc::clone(&entry.key.text)) {
            entries.push(entry.clone());
        }
    }
    entries
}
