//! The byte spans of a document's keys and values, from a second pass over its text.

use std::ops::Range;

use foldhash::HashMap;
use libyaml_safer::{Event, EventData};

use super::events::{Events, is_end, key_of, span};
use crate::limits;
use crate::path::{FieldPath, Segment};

/// Keys whose values are secret wherever they stand: in a config, or in a copy of a Secret.
const SECRET_KEYS: &[&str] = &[
    "password",
    "agentConf",
    "operatorInfo",
    "stringData",
    "kubectl.kubernetes.io/last-applied-configuration",
];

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
    /// Whether it is a map that says that it is, or is aimed at, a Secret.
    is_secret: bool,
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
        let mut reader = Reader {
            events: Events::new(text),
            secrets: Vec::new(),
            candidates: Vec::new(),
            broken: false,
        };
        let first = std::iter::from_fn(|| reader.next()).nth(2);
        let root = first
            .map(|event| reader.node(&event, 0, Secrecy::Public))
            .unwrap_or_default();
        reader.secrets.sort_by_key(|range| range.start);
        // JSON that is not YAML: what the rest holds is unknown, so hide it all.
        let secrets = if reader.broken {
            std::iter::once(0..text.len()).collect()
        } else {
            reader.secrets
        };
        Self { root, secrets }
    }

    pub fn span_of(&self, path: &FieldPath) -> Range<usize> {
        let mut node = &self.root;
        for segment in path.segments() {
            let child = match (&node.children, segment) {
                (Children::Entries(entries), Segment::Key(key)) => entries.get(key),
                (Children::Items(items), _) => {
                    segment.as_index().and_then(|index| items.get(index))
                }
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Secrecy {
    Public,
    /// Secret if a map around it turns out to be a Secret, which may show only further down.
    Undecided,
    Secret,
}

impl Secrecy {
    fn of_key(key: &str, depth: usize) -> Self {
        match key {
            _ if SECRET_KEYS.contains(&key) || (key == "secrets" && depth == 1) => Self::Secret,
            "metadata" => Self::Public,
            "patch" | "value" => Self::Undecided,
            // Misspelt keys count too: those are the lines that messages quote.
            _ if key.to_lowercase().contains("dat") => Self::Undecided,
            _ => Self::Public,
        }
    }
}

/// Whether an entry marks its map as a Secret, a list of them, a patch's target or a JSON Patch operation on one.
fn marks_secret(key: &str, value: &Event) -> bool {
    let EventData::Scalar { value, .. } = &value.data else {
        return false;
    };
    match key {
        "kind" => value
            .split('|')
            .any(|kind| matches!(kind, "Secret" | "SecretList")),
        "path" => matches!(value.split('/').nth(1), Some("data" | "stringData")),
        _ => false,
    }
}

struct Reader<'t> {
    events: Events<'t>,
    secrets: Vec<Range<usize>>,
    /// The spans that are still undecided.
    candidates: Vec<Range<usize>>,
    broken: bool,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<Event> {
        let event = if self.broken {
            None
        } else {
            self.events.next().ok()
        };
        self.broken = event.is_none();
        event
    }

    fn next_inside(&mut self) -> Option<Event> {
        self.next().filter(|event| !is_end(event))
    }

    fn node(&mut self, event: &Event, depth: usize, secrecy: Secrecy) -> Node {
        self.broken |= depth > limits::NESTING;
        let mut node = Node {
            label: span(event),
            ..Node::default()
        };
        match (&event.data, secrecy) {
            (EventData::SequenceStart { .. }, _) => {
                let mut items = Vec::new();
                while let Some(item) = self.next_inside() {
                    items.push(self.node(&item, depth + 1, secrecy));
                }
                node.children = Children::Items(items);
            }
            (EventData::MappingStart { .. }, _) => self.map(&mut node, depth, secrecy),
            (_, Secrecy::Secret) => self.secrets.push(span(event)),
            (_, Secrecy::Undecided) => self.candidates.push(span(event)),
            (_, Secrecy::Public) => {}
        }
        node
    }

    fn map(&mut self, node: &mut Node, depth: usize, secrecy: Secrecy) {
        let (mut entries, first_candidate) = (HashMap::default(), self.candidates.len());
        while let Some(key_event) = self.next_inside() {
            let (key, Some(value)) = (key_of(&key_event).unwrap_or_default(), self.next()) else {
                break;
            };
            let child = self.node(&value, depth + 1, secrecy.max(Secrecy::of_key(&key, depth)));
            node.is_secret |= marks_secret(&key, &value) || (key == "target" && child.is_secret);
            if entries.is_empty() {
                node.label = span(&key_event);
            }
            entries.insert(
                key,
                Node {
                    label: span(&key_event),
                    ..child
                },
            );
        }
        // With no kind, it may be a patch for a Secret, or a Secret with a slip in it.
        if node.is_secret
            || (depth == 0 && entries.contains_key("data") && !entries.contains_key("kind"))
        {
            self.secrets
                .extend(self.candidates.drain(first_candidate..));
        }
        node.children = Children::Entries(entries);
    }
}
