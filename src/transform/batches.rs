//! Takes a long stream through the engine in batches, so that only a few of its objects are in memory at once.
//!
//! The bytes and the messages are those that the whole stream gives. Where that is not certain, this gives up.

use memchr::memmem;
use rayon::prelude::*;
use serde_json::Value;

use super::engine::{Engine, Journal};
use super::krm;
use super::step::Reach;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::limits;
use crate::object::{self, Object};
use crate::yaml::Source;

const BATCH_BYTES: usize = 48 * 1024;
/// A shorter stream is taken whole.
const LEAST_STREAM_BYTES: usize = 8 * BATCH_BYTES;
/// Aliases could otherwise make each batch as large as the limit allows a whole file to be.
const MOST_GROWTH: usize = 8;
/// No file has this name, so it tells a place in a batch from one in a config or a patch.
const BATCH_NAME: &str = "\0batch";

/// Whether the input is worth cutting, and is plain YAML documents rather than JSON or a KRM function's input.
pub fn suits(source: &Source) -> bool {
    let bytes = source.bytes();
    let opens_as_yaml = match bytes.trim_ascii_start().first() {
        Some(first) => first.is_ascii() && *first != b'{',
        None => false,
    };
    (LEAST_STREAM_BYTES..=limits::INPUT_BYTES).contains(&bytes.len())
        && opens_as_yaml
        && !krm::may_hold_resource_list(source)
}

/// The printed result for a source that [`suits`], in parts of which none is empty. `None`, with no message given, if
/// the stream has to be taken whole.
pub fn run(
    source: &Source,
    engine: &Engine<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<String>> {
    if engine.reach() == Reach::AllObjects {
        return None;
    }
    let slices = cut(source.bytes());
    if slices.len() < 2 {
        return None;
    }
    let mut result = slices
        .par_iter()
        .map(|slice| transform(source, slice, engine))
        .try_reduce_with(|earlier, later| Some(earlier.followed_by(later)))??;
    engine.conclude(result.journal, diagnostics);
    result.parts.retain(|part| !part.is_empty());
    Some(result.parts)
}

/// The text of one batch.
struct StreamSlice<'s> {
    bytes: &'s [u8],
    /// Where it starts in the stream.
    offset: usize,
    lines_before: usize,
    is_last: bool,
}

/// The result of one batch, or of several in a row.
struct BatchResult {
    parts: Vec<String>,
    journal: Journal,
}

impl BatchResult {
    fn followed_by(mut self, later: Self) -> Self {
        self.parts.extend(later.parts);
        self.journal.absorb(later.journal);
        self
    }
}

fn transform(source: &Source, slice: &StreamSlice<'_>, engine: &Engine<'_>) -> Option<BatchResult> {
    let mut objects = read(slice)?;
    let mut journal = engine.run_part(&mut objects)?;
    let text = object::to_yaml_stream(&objects);
    if !joins_its_neighbours(&text, slice) {
        return None;
    }
    journal.revise_messages(|message| placed_in_stream(message, source, slice));
    Some(BatchResult {
        parts: vec![text],
        journal,
    })
}

/// `None` if reading has anything to say, since its limits and its cap on messages count for a whole input.
fn read(slice: &StreamSlice<'_>) -> Option<Vec<Object>> {
    let mut messages = Diagnostics::default();
    let objects = object::read(Source::new(BATCH_NAME, slice.bytes), &mut messages).ok()?;
    if !messages.as_slice().is_empty() || is_inflated(&objects, slice) {
        return None;
    }
    // In the whole stream, empty documents at the end of a batch belong to the next object, and are dropped with it.
    let last = objects.last()?.origin().document()?;
    let ends_with_object = last.is_last() && last.filler_after().is_empty();
    (slice.is_last || ends_with_object).then_some(objects)
}

/// Whether aliases have made the data much larger than its text.
fn is_inflated(objects: &[Object], slice: &StreamSlice<'_>) -> bool {
    let may_hold_anchor = memchr::memchr_iter(b'&', slice.bytes).any(|at| {
        let next = slice.bytes.get(at + 1);
        !matches!(next, None | Some(b' ' | b'&'))
    });
    if !may_hold_anchor {
        return false;
    }
    let data_bytes: usize = objects.iter().map(|object| weight(object.body())).sum();
    data_bytes > MOST_GROWTH * slice.bytes.len()
}

/// About the least number of bytes in which a value can be written without aliases.
fn weight(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(map) => map
            .iter()
            .map(|(key, value)| key.len() + weight(value))
            .sum(),
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
    };
    inside + 2
}

/// Whether the printed batch needs no separator or line end between it and the others.
fn joins_its_neighbours(text: &str, slice: &StreamSlice<'_>) -> bool {
    let joins_previous = slice.offset == 0 || text.starts_with("---");
    let joins_next = slice.is_last || text.ends_with('\n');
    text.is_empty() || (joins_previous && joins_next)
}

/// Turns a message's place in a batch into its place in the stream.
fn placed_in_stream(message: Diagnostic, source: &Source, slice: &StreamSlice<'_>) -> Diagnostic {
    let Some(in_batch) = message.location().filter(|at| at.file == BATCH_NAME) else {
        return message;
    };
    let in_stream = Location {
        file: source.name().to_owned(),
        line: in_batch.line.map(|line| line + slice.lines_before),
        ..in_batch.clone()
    };
    message.at(in_stream)
}

fn cut(stream: &[u8]) -> Vec<StreamSlice<'_>> {
    let mut slices = Vec::new();
    let mut offset = 0;
    let mut lines_before = 0;
    while offset < stream.len() {
        let rest = &stream[offset..];
        let bytes = &rest[..batch_length(rest)];
        slices.push(StreamSlice {
            bytes,
            offset,
            lines_before,
            is_last: bytes.len() == rest.len(),
        });
        offset += bytes.len();
        lines_before += memchr::memchr_iter(b'\n', bytes).count();
    }
    slices
}

/// Cuts only before a separator that ends an object, and leaves no last batch so short that it might be all comments.
fn batch_length(rest: &[u8]) -> usize {
    let later = rest.get(BATCH_BYTES..).unwrap_or_default();
    let separators = memmem::find_iter(later, b"\n---").map(|at| BATCH_BYTES + at + 1);
    separators
        .take_while(|length| rest.len() - length >= BATCH_BYTES)
        .find(|length| ends_with_content(&rest[..*length]))
        .unwrap_or(rest.len())
}

/// Whether the last document of this text has more than comments and blank lines.
fn ends_with_content(text: &[u8]) -> bool {
    text.rsplit(|byte| *byte == b'\n')
        .take_while(|line| !line.starts_with(b"---"))
        .map(<[u8]>::trim_ascii)
        .any(|line| !line.is_empty() && !line.starts_with(b"#"))
}
