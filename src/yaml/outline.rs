//! The byte spans of a document's keys and values, from a second pass over its text.

use std::ops::Range;

use foldhash::HashMap;
use libyaml_safer::{Event, EventData, ScalarStyle};

use super::events::Events;
use super::scalar;
use crate::limits;
use crate::path::{FieldPath, Segment};

/// Keys whose values are secret wherever they stand: in a config, or in a copy of a Secret.
const SECRET_KEYS: &[&str] =
    &["password", "agentConf", "operatorInfo", "stringData", "kubectl.kubernetes.io/last-applied-configuration"];

#[derive(Debug, Default)]
pub struct Outline {
    root: Node,
    /// In order, and disjoint.
    secrets: Vec<Range<usize>>,
}

#[derive(Debug, Default)]
struct Node {
    /// The key, or for a list item its first token.
    label: Range<usize>,
    children: Children,
}

#[derive(Debug, Default)]
enum Children {
    #[default]
    None,
    Items(Vec<Node>),
    Entries(HashMap<String, Node>),
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut reader = Reader { events: Events::new(text), secrets: Vec::new(), broken: false };
        let first = std::iter::from_fn(|| reader.next()).nth(2);
        let root = first.map(|event| reader.node(&event, 0, false)).unwrap_or_default();
        // JSON that is not YAML: what the rest holds is unknown, so hide it all.
        let secrets = if reader.broken { std::iter::once(0..text.len()).collect() } else { reader.secrets };
        Self { root, secrets }
    }

    pub fn span_of(&self, path: &FieldPath) -> Range<usize> {
        let mut node = &self.root;
        for segment in path.segments() {
            let child = match (&node.children, segment) {
                (Children::Entries(entries), Segment::Key(key)) => entries.get(key),
                (Children::Items(items), _) => segment.as_index().and_then(|index| items.get(index)),
                _ => None,
            };
            let Some(child) = child else { break };
            node = child;
        }
        node.label.clone()
    }

    pub fn secrets(&self) -> &[Range<usize>] {
        &self.secrets
    }
}

struct Reader<'t> {
    events: Events<'t>,
    secrets: Vec<Range<usize>>,
    broken: bool,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<Event> {
        let event = if self.broken { None } else { self.events.next().ok() };
        self.broken = event.is_none();
        event
    }

    fn next_inside(&mut self) -> Option<Event> {
        self.next().filter(|event| !matches!(event.data, EventData::SequenceEnd | EventData::MappingEnd))
    }

    fn node(&mut self, event: &Event, depth: usize, secret: bool) -> Node {
        self.broken |= depth > limits::NESTING;
        let mut node = Node { label: span(event), children: Children::None };
        match event.data {
            EventData::SequenceStart { .. } => {
                let mut items = Vec::new();
                while let Some(item) = self.next_inside() {
                    items.push(self.node(&item, depth + 1, secret));
                }
                node.children = Children::Items(items);
            }
            EventData::MappingStart { .. } => {
                let entries = self.entries(depth, secret);
                let first_key = entries.values().map(|entry| &entry.label).min_by_key(|label| label.start);
                node.label = first_key.cloned().unwrap_or(node.label);
                node.children = Children::Entries(entries);
            }
            _ if secret => self.secrets.push(span(event)),
            _ => {}
        }
        node
    }

    fn entries(&mut self, depth: usize, secret: bool) -> HashMap<String, Node> {
        let mut entries = HashMap::default();
        let (mut is_secret, mut candidates) = (false, Vec::new());
        while let Some(key_event) = self.next_inside() {
            let key = match &key_event.data {
                EventData::Scalar { value, style: ScalarStyle::Plain, .. } => {
                    scalar::resolve(value).into_key(value).ok()
                }
                EventData::Scalar { value, .. } => Some(value.clone()),
                _ => None,
            };
            let (key, Some(value)) = (key.unwrap_or_default(), self.next()) else { break };
            if let ("kind", EventData::Scalar { value: kind, .. }) = (key.as_str(), &value.data) {
                is_secret = kind == "Secret";
            }
            // Whether a map is a Secret may show only after its `data`, so its spans are kept aside until then.
            // Misspelt keys count too: those are the lines that messages quote.
            let named_secret = SECRET_KEYS.contains(&key.as_str()) || (key == "secrets" && depth == 1);
            let undecided = !secret && !named_secret && key != "metadata" && key.to_lowercase().contains("dat");
            let known = self.secrets.len();
            let child = self.node(&value, depth + 1, secret || named_secret || undecided);
            if undecided {
                candidates.extend(self.secrets.drain(known..));
            }
            entries.insert(key, Node { label: span(&key_event), children: child.children });
        }
        if is_secret && let Some(first) = candidates.first() {
            let unsorted = self.secrets.partition_point(|range| range.start < first.start);
            self.secrets.extend(candidates);
            self.secrets[unsorted..].sort_by_key(|range| range.start);
        }
        entries
    }
}

fn span(event: &Event) -> Range<usize> {
    event.start_mark.index as usize..event.end_mark.index as usize
}
