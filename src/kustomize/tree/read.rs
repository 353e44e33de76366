//! Reads a file, or a text inside another file, and gives each value its place.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use serde_json::Value;

use super::node::Node;
use super::place::{Outcome, Place};
use super::scan;
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Severity};
use crate::kustomize::codes::KUSTOMIZE_QUIRK;
use crate::object::Origin;
use crate::path::{FieldPath, Segment};
use crate::yaml::Provenance;
use crate::yaml::codes::INVALID_ENCODING;
use crate::yaml::dialect::{self, Copied};
use crate::yaml::{self, BlockStart, Document, Source};

/// Below this, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 64 * 1024;

/// YAML to be read.
#[derive(Clone)]
pub struct Text {
    name: String,
    pub content: String,
    /// The string in another file that holds it.
    host: Option<Place>,
}

impl Text {
    pub fn of_file(source: Source) -> Outcome<Self> {
        let name = source.name().to_owned();
        let Ok(mut content) = String::from_utf8(source.into_bytes()) else {
            let problem = Diagnostic::error(INVALID_ENCODING, "this file is not in UTF-8");
            return Err(problem.with_help("save the file as UTF-8").in_file(name));
        };
        if content.starts_with('\u{FEFF}') {
            content.remove(0);
        }
        Ok(Self {
            name,
            content,
            host: None,
        })
    }

    pub fn inline(content: &str, host: &Place) -> Self {
        Self {
            name: String::new(),
            content: content.to_owned(),
            host: Some(host.clone()),
        }
    }
}

/// Each document that holds a value, read as YAML 1.2.
pub fn read_trees(text: Text) -> Outcome<Vec<Node>> {
    let Text {
        name,
        content,
        host,
    } = text;
    let host = host.as_ref();
    let is_large = content.len() >= PARALLEL_BYTES;
    let documents = dialect::documents(name, content).map_err(|problem| moved(problem, host))?;
    let copied = Copied::default();
    let read = |document: Document| match scan::parse(document.text(), &copied) {
        Ok(root) => Ok(with_places(root, Arc::new(document), host)),
        Err(fault) => Err(moved(dialect::located(fault, &document), host)),
    };
    let roots: Vec<Outcome<Node>> = if is_large {
        documents.into_par_iter().map(read).collect()
    } else {
        documents.into_iter().map(read).collect()
    };
    let mut roots = roots.into_iter().collect::<Outcome<Vec<Node>>>()?;
    roots.retain(|root| !root.is_null());
    Ok(roots)
}

/// The first document, read as YAML 1.1. That is how kustomize reads its own settings and JSON patches.
pub fn read_data(text: Text, warnings: &mut Diagnostics) -> Outcome<(Value, Place)> {
    let host = text.host.as_ref();
    let mut messages = Diagnostics::default();
    let documents = yaml::read(Source::new(text.name, text.content), &mut messages);
    for message in messages {
        if message.severity() == Severity::Error {
            return Err(moved(message, host));
        }
        warnings.push(moved(message, host));
    }
    let mut documents = documents.unwrap_or_default().into_iter();
    let Some(mut first) = documents.next() else {
        return Ok((Value::Null, host.cloned().unwrap_or_default()));
    };
    if let Some(second) = documents.next() {
        let message = "kustomize reads only the first document here, and drops this one";
        let warning = Diagnostic::warning(KUSTOMIZE_QUIRK, message);
        warnings.push(moved(
            warning.at(second.document.locate(&FieldPath::root())),
            host,
        ));
    }
    drop_added_line_feed(&mut first.value, first.document.text());
    Ok((first.value, Place::at(origin_of(first.document, host))))
}

fn drop_added_line_feed(value: &mut Value, text: &str) {
    let last = match value {
        Value::Object(map) => map.values_mut().next_back(),
        Value::Array(items) => items.last_mut(),
        Value::String(string) => {
            if string.ends_with('\n') && dialect::stops_inside_block_scalar(text) {
                string.pop();
            }
            None
        }
        _ => None,
    };
    if let Some(last) = last {
        drop_added_line_feed(last, text);
    }
}

fn with_places(mut root: Node, document: Arc<Document>, host: Option<&Place>) -> Node {
    let origin = origin_of(Arc::clone(&document), host);
    // The nodes will be changed, so a message reads the document again to see where a number stood.
    let as_written = OnceLock::new();
    let path_of = move |number: u32| {
        let parse = || scan::parse(document.text(), &Copied::default()).unwrap_or_default();
        let mut path = Vec::new();
        find_number(as_written.get_or_init(parse), &mut { number }, &mut path);
        path.into_iter().rev().collect()
    };
    number_nodes(
        &mut root,
        &Place::of_document(origin, Box::new(path_of)),
        &mut 0,
    );
    root
}

fn number_nodes(node: &mut Node, document: &Place, next: &mut u32) {
    node.place = document.numbered(*next);
    *next = next.saturating_add(1);
    for child in node.children_mut() {
        number_nodes(child, document, next);
    }
}

/// Counts `remaining` nodes on. If that ends in or below this one, `path` gets the way there, backwards.
fn find_number(node: &Node, remaining: &mut u32, path: &mut Vec<Segment>) -> bool {
    if *remaining == 0 {
        return true;
    }
    *remaining -= 1;
    for (index, child) in node.children().enumerate() {
        if find_number(child, remaining, path) {
            path.push(match node.entries().get(index) {
                Some(entry) => Segment::Key(entry.key.text.to_string()),
                None => Segment::Index(index),
            });
            return true;
        }
    }
    false
}

fn origin_of(document: Arc<Document>, host: Option<&Place>) -> Origin {
    match host {
        None => Origin::new(document),
        Some(host) => Origin::traced(Inline {
            document,
            host: host.origin(),
        }),
    }
}

fn moved(problem: Diagnostic, host: Option<&Place>) -> Diagnostic {
    let (Some(host), Some(inner)) = (host, problem.location()) else {
        return problem;
    };
    match in_host(inner.clone(), &host.origin()) {
        Some(location) => problem.at(location),
        None => problem,
    }
}

/// A document inside a string of another.
#[derive(Debug)]
struct Inline {
    document: Arc<Document>,
    host: Origin,
}

impl Provenance for Inline {
    fn locate(&self, path: &FieldPath) -> Option<Location> {
        in_host(self.document.locate(path), &self.host)
    }

    fn literal_block(&self, path: &FieldPath) -> Option<BlockStart> {
        let outer = self.host.literal_block(&FieldPath::root())?;
        let inner = self.document.literal_block(path)?;
        Some(BlockStart {
            line: outer.line + inner.line - 1,
            indent: outer.indent + inner.indent,
        })
    }
}

/// The excerpt stays the inner document's, since only that one knows which of its values are secret.
fn in_host(inner: Location, host: &Origin) -> Option<Location> {
    let outer = host.locate(&FieldPath::root())?;
    let block = host.literal_block(&FieldPath::root());
    Some(match block {
        Some(start) => Location {
            file: outer.file,
            line: inner.line.map(|line| start.line + line - 1),
            column: start.indent + inner.column,
            ..inner
        },
        None => Location {
            excerpt: None,
            withheld: inner.withheld,
            ..outer
        },
    })
}
