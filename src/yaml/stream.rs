//! Splits an input into documents as kubectl does, and parses them side by side.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::document::{Document, Syntax};
use super::load::Copied;
use super::{Fault, Source, Text, json, load, quick};
use crate::diagnostic::{Diagnostics, Failed, Severity};

/// Below this, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 64 * 1024;
/// How far kubectl looks for the `{` that opens a JSON stream.
const JSON_LOOKAHEAD: usize = 4096;
/// More broken documents, or warnings on one, mean the wrong kind of file rather than more things to mend.
const MOST_FAULTS: usize = 20;

/// A document that holds a value.
#[derive(Debug)]
pub struct Parsed {
    pub document: Arc<Document>,
    pub value: Value,
}

struct Piece {
    range: Range<usize>,
    syntax: Syntax,
}

/// Every document of an input but the empty ones, which count as filler between the others.
pub fn read(source: Source, diagnostics: &mut Diagnostics) -> Result<Vec<Parsed>, Failed> {
    let text = Arc::new(Text::decode(source, diagnostics)?);
    let content = text.content();
    let pieces = split(content).map_err(|fault| {
        diagnostics.fail(text.describe(&(0..content.len()), fault, Severity::Error))
    })?;
    let copied = Copied::default();
    let parse = |piece: &Piece| match piece.syntax {
        Syntax::Yaml => {
            let text = &content[piece.range.clone()];
            quick::load(text, &copied).map_or_else(
                || load::load(text, &copied),
                |value| Ok((value, Vec::new())),
            )
        }
        Syntax::Json => json::load(&content[piece.range.clone()]),
    };
    let results: Vec<_> = if content.len() < PARALLEL_BYTES {
        pieces.iter().map(parse).collect()
    } else {
        pieces.par_iter().map(parse).collect()
    };

    let (mut found, mut errors) = (Vec::with_capacity(pieces.len()), 0);
    for (piece, result) in pieces.into_iter().zip(results) {
        match result {
            Ok((Value::Null, _)) => {}
            Ok((value, warnings)) => {
                diagnostics.extend(
                    warnings
                        .into_iter()
                        .take(MOST_FAULTS)
                        .map(|fault| text.describe(&piece.range, fault, Severity::Warning)),
                );
                found.push((piece, value));
            }
            Err(fault) if errors < MOST_FAULTS => {
                errors += 1;
                diagnostics.push(text.describe(&piece.range, fault, Severity::Error));
            }
            Err(_) => break,
        }
    }
    if errors > 0 {
        return Err(Failed);
    }
    let (count, mut previous_end) = (found.len(), 0);
    let parsed = found
        .into_iter()
        .enumerate()
        .map(|(index, (piece, value))| {
            let end = if index + 1 == count {
                content.len()
            } else {
                piece.range.end
            };
            let with_filler = std::mem::replace(&mut previous_end, end)..end;
            Parsed {
                document: Arc::new(Document::new(
                    Arc::clone(&text),
                    piece.range,
                    with_filler,
                    piece.syntax,
                )),
                value,
            }
        });
    Ok(parsed.collect())
}

/// An input that opens with `{` is a JSON stream, unless that fails before its second object.
fn split(content: &str) -> Result<Vec<Piece>, Fault> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    loop {
        let start = content.len()
            - content[at..]
                .trim_start_matches([' ', '\t', '\r', '\n'])
                .len();
        if start == content.len() && !pieces.is_empty() {
            return Ok(pieces);
        }
        let length = if content[start..].starts_with('{') && (at > 0 || start < JSON_LOOKAHEAD) {
            json::extent(&content[start..])
        } else {
            Err(
                Fault::new(0, "a stream of JSON objects cannot go on as YAML")
                    .with_help("put `---` between all of them"),
            )
        };
        match length {
            Ok(length) => {
                at = start + length;
                pieces.push(Piece {
                    range: start..at,
                    syntax: Syntax::Json,
                });
            }
            Err(fault) if pieces.len() > 1 => {
                return Err(Fault {
                    offset: start + fault.offset,
                    ..fault
                });
            }
            Err(_) => return split_yaml(content, at, pieces),
        }
    }
}

/// kubectl splits on any line that starts with `---`, before it parses, so even inside quotes.
fn split_yaml(
    content: &str,
    mut start: usize,
    mut pieces: Vec<Piece>,
) -> Result<Vec<Piece>, Fault> {
    let (bytes, from) = (content.as_bytes(), start);
    let mut add = |range: Range<usize>| {
        // Concatenated files bring their byte order marks along.
        let mark = if content[range.clone()].starts_with('\u{FEFF}') {
            '\u{FEFF}'.len_utf8()
        } else {
            0
        };
        if !range.is_empty() {
            pieces.push(Piece {
                range: range.start + mark..range.end,
                syntax: Syntax::Yaml,
            });
        }
    };
    let later = memchr::memmem::find_iter(&bytes[from..], b"\n---").map(|at| from + at + 1);
    for separator in (from == 0 && content.starts_with("---"))
        .then_some(0)
        .into_iter()
        .chain(later)
    {
        let line_end =
            memchr::memchr(b'\n', &bytes[separator..]).map_or(bytes.len(), |at| separator + at + 1);
        let rest = content[separator + 3..line_end].trim();
        if !rest.is_empty() && !rest.starts_with('#') {
            let fault = Fault::new(separator, "only a comment may follow `---` on its line");
            return Err(
                fault.with_help("kubectl reads every line that starts with `---` as a separator")
            );
        }
        // kubectl hands a separator that ends no document to the parser, for which `---#` is text.
        if start == separator && content[separator..].starts_with("---#") {
            return Err(Fault::new(
                separator,
                "kubectl needs a space between this `---` and its comment",
            ));
        }
        if rest.contains('\r') {
            return Err(Fault::new(
                separator,
                "kubectl would silently drop the lines that end in a lone carriage return",
            ));
        }
        add(start..separator);
        start = line_end;
    }
    add(start..bytes.len());
    Ok(pieces)
}
