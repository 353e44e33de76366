//! Applies the secrecy rule to a document's text: which of its bytes an excerpt leaves out.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::outline::{NodeContent, OutlineEntry, OutlineNode};
use crate::diagnostic::secrecy::{Withheld, Zone};

/// An excerpt is seldom about these values, so it leaves them out even in an ordinary object.
const ALWAYS_HIDDEN: &[&str] = &[
    "stringData",
    "secretGenerator",
    "kubectl.kubernetes.io/last-applied-configuration",
];
/// A document that does not parse is not quoted if it holds one of these, whatever kind it claims to be.
const SECRET_WORDS: &[&str] = &[
    "Secret",
    "secrets",
    "password",
    "stringData",
    "/data/",
    "dryrig/",
];
/// Searching a larger document for every one of its faults would take quadratic time.
const MOST_SEARCHED_BYTES: usize = 1 << 20;
/// Each kind that such a document claims costs a pass over its lines.
const MOST_KINDS: usize = 20;

/// How much of its document a text is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    WholeDocument,
    /// Another item may be a Secret, which this one's comments may speak of.
    OneItem,
}

#[derive(Debug, Default)]
pub struct Redaction {
    /// In order, and disjoint.
    hidden: Vec<Range<usize>>,
    pub withheld: Option<Arc<Withheld>>,
}

impl Redaction {
    pub fn of(text: &str, root: &OutlineNode, file: &str, extent: Extent) -> Self {
        let zone = match Zone::of_document(root) {
            Zone::Fragment | Zone::Settings if needs_no_kind(file) => {
                Zone::Ordinary { hides_data: true }
            }
            zone => zone,
        };
        let mut survey = TokenSurvey::of(root, zone, HashSet::default());
        if !survey.hidden_aliases.is_empty() {
            survey = TokenSurvey::of(root, zone, survey.hidden_aliases);
        }
        if !survey.has_guarded_part && extent == Extent::WholeDocument {
            return Self::default();
        }
        let shown = survey.shown_texts.into_iter().collect();
        let withheld = Withheld::new(survey.hidden_texts, &shown);
        Self {
            hidden: hidden_spans(text, &survey.tokens),
            withheld: (!withheld.is_empty()).then(|| Arc::new(withheld)),
        }
    }

    /// For a text in which the places of the values are not known.
    pub fn hiding_all(self, text: &str) -> Self {
        let whole = 0..text.len();
        Self {
            hidden: vec![whole],
            ..self
        }
    }

    pub fn hides(&self, offset: usize) -> bool {
        let next = self.hidden.partition_point(|span| span.end <= offset);
        self.hidden
            .get(next)
            .is_some_and(|span| span.contains(&offset))
    }
}

/// The name of such a file says what it is, so a document in it that has no kind is no piece of a Secret.
fn needs_no_kind(file: &str) -> bool {
    let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
    matches!(
        name,
        "kustomization.yaml" | "kustomization.yml" | "Kustomization" | ".dryrig.yaml"
    )
}

/// A key, a scalar or an alias.
struct Token {
    span: Range<usize>,
    is_shown: bool,
}

/// What a walk over a document has found.
#[derive(Default)]
struct TokenSurvey<'n> {
    /// Anchors whose values are used as secrets somewhere else.
    secret_anchors: HashSet<&'n str>,
    /// In the order of the text.
    tokens: Vec<Token>,
    shown_texts: Vec<&'n str>,
    hidden_texts: Vec<&'n str>,
    hidden_aliases: HashSet<&'n str>,
    has_guarded_part: bool,
}

impl<'n> TokenSurvey<'n> {
    fn of(root: &'n OutlineNode, zone: Zone, secret_anchors: HashSet<&'n str>) -> Self {
        let mut survey = Self {
            secret_anchors,
            ..Self::default()
        };
        survey.visit(root, zone);
        survey
    }

    fn visit(&mut self, node: &'n OutlineNode, mut zone: Zone) {
        if let Some(anchor) = &node.anchor
            && self.secret_anchors.contains(anchor.as_str())
            && zone != Zone::Hidden
        {
            zone = Zone::Data;
        }
        self.has_guarded_part |= zone.is_guarded() && zone != Zone::Documents;
        match &node.content {
            NodeContent::Null => self.add(&node.span, "", zone.shows(node)),
            NodeContent::Scalar(text) => self.add(&node.span, text, zone.shows(node)),
            NodeContent::Alias(anchor) => {
                let is_shown = zone.shows(node);
                self.add(&node.span, "", is_shown);
                if !is_shown {
                    self.hidden_aliases.insert(anchor);
                }
            }
            NodeContent::List(items) => {
                for item in items {
                    self.visit(item, zone.of_item(item));
                }
            }
            NodeContent::Map { entries, .. } => {
                for entry in entries {
                    self.visit_entry(entry, zone);
                }
            }
        }
    }

    fn visit_entry(&mut self, entry: &'n OutlineEntry, zone: Zone) {
        let OutlineEntry {
            key,
            key_span,
            value,
        } = entry;
        self.add(key_span, key, zone.shows_key(key, value));
        let mut inner = zone.of_field(key, value);
        if inner == Zone::Open && key == "password" {
            inner = Zone::Password;
        } else if inner == Zone::Open && ALWAYS_HIDDEN.contains(&key.as_str()) {
            inner = Zone::Unknown;
        }
        self.visit(value, inner);
    }

    fn add(&mut self, span: &Range<usize>, text: &'n str, is_shown: bool) {
        if is_shown {
            self.shown_texts.push(text);
        } else {
            self.hidden_texts.push(text);
        }
        if !span.is_empty() {
            self.tokens.push(Token {
                span: span.clone(),
                is_shown,
            });
        }
    }
}

/// Everything but the tokens that are shown and the punctuation between tokens.
fn hidden_spans(text: &str, tokens: &[Token]) -> Vec<Range<usize>> {
    let mut hidden = Vec::new();
    let mut reached = 0;
    for token in tokens {
        let start = token.span.start.clamp(reached, text.len());
        hide_in_gap(text, reached..start, &mut hidden);
        reached = token.span.end.clamp(start, text.len());
        if !token.is_shown {
            hidden.push(start..reached);
        }
    }
    hide_in_gap(text, reached..text.len(), &mut hidden);
    hidden
}

/// Between tokens stand comments, and the anchors and tags of maps and lists. A `#` may also have cut a value in two.
fn hide_in_gap(text: &str, gap: Range<usize>, hidden: &mut Vec<Range<usize>>) {
    let bytes = &text.as_bytes()[..gap.end];
    let mut offset = gap.start;
    while offset < gap.end {
        let ends: &[u8] = match bytes[offset] {
            b' ' | b'\t' | b'\r' | b'\n' | b'-' | b'?' | b':' | b',' | b'[' | b']' | b'{'
            | b'}' => {
                offset += 1;
                continue;
            }
            b'#' => b"\n",
            _ => b" \n",
        };
        let length = bytes[offset..]
            .iter()
            .take_while(|byte| !ends.contains(byte))
            .count();
        hidden.push(offset..offset + length);
        offset += length;
    }
}

/// Whether text that does not parse is plainly that of ordinary objects, going by its unindented lines.
pub fn is_plainly_ordinary(text: &str) -> bool {
    if text.len() > MOST_SEARCHED_BYTES || SECRET_WORDS.iter().any(|word| text.contains(word)) {
        return false;
    }
    let entries: Vec<(&str, &str)> = text
        .lines()
        .filter(|line| !line.starts_with([' ', '\t', '#']))
        .filter_map(|line| line.split_once(':'))
        .map(|(key, value)| (key, value.trim().trim_matches(['"', '\''])))
        .collect();
    let values_of = |wanted: &'static str| {
        let found = entries.iter().filter(move |(key, _)| *key == wanted);
        found.map(|(_, value)| *value)
    };
    let api_version = values_of("apiVersion").next();
    let is_ordinary = |kind: &str| {
        let zone = Zone::of_document(&json!({"apiVersion": api_version, "kind": kind}));
        matches!(zone, Zone::Ordinary { .. })
            && entries
                .iter()
                .all(|(key, _)| zone.of_field(key, &Value::Null) == Zone::Open)
    };
    let kinds: HashSet<&str> = values_of("kind").collect();
    !kinds.is_empty() && kinds.len() <= MOST_KINDS && kinds.into_iter().all(is_ordinary)
}
