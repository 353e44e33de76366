//! Reads an input's documents, side by side if it is large.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::document::{Document, Syntax};
use super::fault::Fault;
use super::load::{Copied, Loaded};
use super::source::{Source, Text};
use super::split::{DocumentSpan, split};
use super::{excerpt, json, load, quick};
use crate::diagnostic::{Diagnostic, Diagnostics, Failed, Severity};

/// Below this, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 64 * 1024;
/// More broken documents, or warnings on one, mean the wrong kind of file rather than more things to mend.
const MOST_FAULTS: usize = 20;

/// A document that holds a value.
#[derive(Debug)]
pub struct Parsed {
    pub document: Arc<Document>,
    pub value: Value,
}

/// Every document of an input but the empty ones, which count as filler between the others.
pub fn read(mut source: Source, diagnostics: &mut Diagnostics) -> Result<Vec<Parsed>, Failed> {
    let mut provenances = std::mem::take(&mut source.provenances).into_iter();
    let input = Arc::new(Text::decode(source, diagnostics)?);
    let content = input.content();
    let pieces = match split(content) {
        Ok(pieces) => pieces,
        Err(fault) => return Err(diagnostics.fail(error(&input, &(0..content.len()), fault))),
    };
    let results = load_all(content, &pieces);
    let last_with_value = results
        .iter()
        .rposition(|result| result.as_ref().is_ok_and(|loaded| !loaded.value.is_null()));

    let mut parsed = Vec::with_capacity(pieces.len());
    let mut errors = 0;
    let mut filler_start = 0;
    for (position, (piece, result)) in pieces.into_iter().zip(results).enumerate() {
        let Loaded { value, warnings } = match result {
            Ok(loaded) if loaded.value.is_null() => continue,
            Ok(loaded) => loaded,
            Err(_) if errors == MOST_FAULTS => break,
            Err(fault) => {
                errors += 1;
                diagnostics.push(error(&input, &piece.range, fault));
                continue;
            }
        };
        let filler_end = if Some(position) == last_with_value {
            content.len()
        } else {
            piece.range.end
        };
        let with_filler = filler_start..filler_end;
        filler_start = filler_end;
        let mut document =
            Document::new(Arc::clone(&input), piece.range, with_filler, piece.syntax);
        document.provenance = provenances.next();
        if !warnings.is_empty() {
            document.note_repeated_keys();
        }
        for fault in warnings.into_iter().take(MOST_FAULTS) {
            let location = document.locate_offset(fault.offset);
            diagnostics.push(fault.into_diagnostic(Severity::Warning, location));
        }
        parsed.push(Parsed {
            document: Arc::new(document),
            value,
        });
    }
    if errors > 0 { Err(Failed) } else { Ok(parsed) }
}

fn load_all(content: &str, pieces: &[DocumentSpan]) -> Vec<Result<Loaded, Fault>> {
    let copied = Copied::default();
    let load =
        |piece: &DocumentSpan| load_one(&content[piece.range.clone()], piece.syntax, &copied);
    if content.len() < PARALLEL_BYTES {
        pieces.iter().map(load).collect()
    } else {
        pieces.par_iter().map(load).collect()
    }
}

fn load_one(text: &str, syntax: Syntax, copied: &Copied) -> Result<Loaded, Fault> {
    if syntax == Syntax::Json {
        return json::load(text);
    }
    match quick::load(text, copied) {
        Some(value) => Ok(Loaded {
            value,
            warnings: Vec::new(),
        }),
        None => load::load(text, copied),
    }
}

fn error(input: &Text, document: &Range<usize>, fault: Fault) -> Diagnostic {
    let location = excerpt::locate_in_broken(input, document, fault.offset);
    fault.into_diagnostic(Severity::Error, location)
}
