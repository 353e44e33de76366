//! Reads an input's documents, side by side if it is large.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::document::Document;
use super::fault::Fault;
use super::list::{self, ListLayout};
use super::load::{Copied, Loaded};
use super::source::{Source, Text};
use super::split::{DocumentSpan, Syntax, split};
use super::{excerpt, json, load, quick};
use crate::data::{Data, Form};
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

/// The data of one document.
pub enum Content {
    Whole(Data),
    /// A long List, whose items were read one by one.
    List {
        envelope: Value,
        items: Vec<Data>,
    },
}

impl Content {
    pub fn into_value(self) -> Value {
        match self {
            Self::Whole(data) => data.into_tree(),
            Self::List {
                mut envelope,
                items,
            } => {
                envelope["items"] = items.into_iter().map(Data::into_tree).collect();
                envelope
            }
        }
    }

    fn is_empty(&self) -> bool {
        matches!(self, Self::Whole(data) if data.view().is_null())
    }
}

/// What reading one document has given.
struct Reading {
    content: Content,
    warnings: Vec<Fault>,
    list_layout: Option<Box<ListLayout>>,
}

/// Every document of an input but the empty ones, which count as filler between the others.
pub fn read(source: Source, diagnostics: &mut Diagnostics) -> Result<Vec<Parsed>, Failed> {
    let documents = read_as(source, Form::Tree, diagnostics)?;
    let parsed = |(document, content): (Arc<Document>, Content)| Parsed {
        document,
        value: content.into_value(),
    };
    Ok(documents.into_iter().map(parsed).collect())
}

/// As [`read`], with each document put into this form as soon as it has been read.
pub fn read_as(
    mut source: Source,
    form: Form,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<(Arc<Document>, Content)>, Failed> {
    let mut provenances = std::mem::take(&mut source.provenances).into_iter();
    let input = Arc::new(Text::decode(source, diagnostics)?);
    let content = input.content();
    let pieces = match split(content) {
        Ok(pieces) => pieces,
        Err(fault) => return Err(diagnostics.fail(error(&input, &(0..content.len()), fault))),
    };
    let results = load_all(content, &pieces, form);
    let outlines = Arc::default();
    let last_with_value = results.iter().rposition(|result| {
        result
            .as_ref()
            .is_ok_and(|reading| !reading.content.is_empty())
    });

    let mut parsed = Vec::with_capacity(pieces.len());
    let mut errors = 0;
    let mut filler_start = 0;
    for (position, (piece, result)) in pieces.into_iter().zip(results).enumerate() {
        let reading = match result {
            Ok(reading) if reading.content.is_empty() => continue,
            Ok(reading) => reading,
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
        let mut document = Document::new(
            Arc::clone(&input),
            piece.range,
            with_filler,
            piece.syntax,
            Arc::clone(&outlines),
        );
        document.list_layout = reading.list_layout;
        document.provenance = provenances.next();
        if !reading.warnings.is_empty() {
            document.note_repeated_keys();
        }
        for fault in reading.warnings.into_iter().take(MOST_FAULTS) {
            let location = document.locate_offset(fault.offset);
            diagnostics.push(fault.into_diagnostic(Severity::Warning, location));
        }
        parsed.push((Arc::new(document), reading.content));
    }
    if errors > 0 { Err(Failed) } else { Ok(parsed) }
}

fn load_all(content: &str, pieces: &[DocumentSpan], form: Form) -> Vec<Result<Reading, Fault>> {
    let copied = Copied::default();
    let load =
        |piece: &DocumentSpan| load_one(&content[piece.range.clone()], piece.syntax, form, &copied);
    if content.len() < PARALLEL_BYTES {
        pieces.iter().map(load).collect()
    } else {
        pieces.par_iter().map(load).collect()
    }
}

fn load_one(text: &str, syntax: Syntax, form: Form, copied: &Copied) -> Result<Reading, Fault> {
    if text.len() >= list::LEAST_BYTES
        && let Some((layout, items)) = list::load(text, syntax, form, copied)
    {
        let envelope = layout.envelope.clone();
        return Ok(Reading {
            content: Content::List { envelope, items },
            warnings: Vec::new(),
            list_layout: Some(Box::new(layout)),
        });
    }
    let (data, warnings) = load_whole(text, syntax, form, copied)?;
    Ok(Reading {
        content: Content::Whole(data),
        warnings,
        list_layout: None,
    })
}

/// The data, and the warnings about it.
fn load_whole(
    text: &str,
    syntax: Syntax,
    form: Form,
    copied: &Copied,
) -> Result<(Data, Vec<Fault>), Fault> {
    if syntax == Syntax::Yaml
        && let Some(data) = quick::load_as(text, form)
    {
        return Ok((data, Vec::new()));
    }
    let Loaded { value, warnings } = match syntax {
        Syntax::Yaml => load::load(text, copied)?,
        Syntax::Json => json::load(text)?,
    };
    Ok((Data::new(value, form), warnings))
}

fn error(input: &Text, document: &Range<usize>, fault: Fault) -> Diagnostic {
    let location = excerpt::locate_in_broken(input, document, fault.offset);
    fault.into_diagnostic(Severity::Error, location)
}
