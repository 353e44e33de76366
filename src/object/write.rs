//! Prints objects. A document that nothing changed is printed as it was written.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::manifest::Object;
use crate::yaml::{self, Document, Syntax};

/// Below this many objects, starting threads costs more than it saves.
const PARALLEL_OBJECTS: usize = 64;

/// One YAML stream. An input that nothing changed comes back byte for byte, comments and separators included.
pub fn to_yaml_stream(objects: &[Object]) -> String {
    to_yaml_parts(objects).concat()
}

/// [`to_yaml_stream`] in pieces, none of them empty, which can be printed without first copying them into one.
pub fn to_yaml_parts(objects: &[Object]) -> Vec<Cow<'_, str>> {
    // A run is the neighbouring objects that one document holds.
    let runs: Vec<&[Object]> = objects.chunk_by(share_document).collect();
    if is_one_untouched_input(&runs) {
        return untouched_input(&runs);
    }
    let texts: Vec<Cow<'_, str>> = if objects.len() < PARALLEL_OBJECTS {
        runs.iter().copied().map(text_of).collect()
    } else {
        runs.par_iter().copied().map(text_of).collect()
    };
    let mut parts: Vec<Cow<'_, str>> = Vec::with_capacity(2 * texts.len());
    for (run, text) in runs.iter().zip(texts) {
        let document = yaml_document_of(run);
        let before = document.map_or("", Document::filler_before);
        let after = document.map_or("", Document::filler_after);
        let needs_separator = if parts.is_empty() {
            // kubectl tries a stream that opens with `{` as JSON, and reads its numbers and escapes differently.
            before.trim().is_empty() && text.trim_start().starts_with('{')
        } else {
            !before.starts_with("---")
        };
        if parts
            .last()
            .is_some_and(|previous| !previous.ends_with('\n'))
        {
            parts.push("\n".into());
        }
        if needs_separator {
            parts.push("---\n".into());
        }
        let pieces = [before.into(), text, after.into()];
        parts.extend(pieces.into_iter().filter(|piece| !piece.is_empty()));
    }
    parts
}

/// A JSON stream is not YAML, so this is the only way in which one stays verbatim.
fn untouched_input<'o>(runs: &[&'o [Object]]) -> Vec<Cow<'o, str>> {
    runs.iter()
        .filter_map(|run| document_of(&run[0]))
        .flat_map(|document| {
            [
                document.filler_before(),
                document.text(),
                document.filler_after(),
            ]
        })
        .filter(|piece| !piece.is_empty())
        .map(Cow::Borrowed)
        .collect()
}

/// The document that consists of this object and its siblings; a config that merely holds it does not count.
fn document_of(object: &Object) -> Option<&Document> {
    let origin = object.origin();
    if origin.siblings() == 0 {
        return None;
    }
    origin.document().map(Arc::as_ref)
}

fn yaml_document_of(run: &[Object]) -> Option<&Document> {
    document_of(&run[0]).filter(|document| document.syntax() == Syntax::Yaml)
}

fn share_document(one: &Object, other: &Object) -> bool {
    match (document_of(one), document_of(other)) {
        (Some(one), Some(other)) => std::ptr::eq(one, other),
        _ => false,
    }
}

/// Whether a run is all of its document's objects, unchanged and in their order.
fn is_untouched(run: &[Object]) -> bool {
    run.len() == run[0].origin().siblings()
        && run.iter().all(Object::is_pristine)
        && run.is_sorted_by(|earlier, later| earlier.origin().base() < later.origin().base())
}

fn is_one_untouched_input(runs: &[&[Object]]) -> bool {
    let mut previous = None;
    for run in runs {
        match document_of(&run[0]) {
            Some(document) if is_untouched(run) && document.follows(previous) => {
                previous = Some(document)
            }
            _ => return false,
        }
    }
    previous.is_some_and(Document::is_last)
}

fn text_of(run: &[Object]) -> Cow<'_, str> {
    if let Some(document) = yaml_document_of(run)
        && is_untouched(run)
    {
        return document.text().into();
    }
    let document = document_of(&run[0]);
    let old_length = document.map_or(0, |document| document.text().len());
    // Most steps add a little.
    let mut out = String::with_capacity(old_length + old_length / 16 + 128);
    if let Some(document) = document {
        out.push_str(document.heading());
    }
    for (position, object) in run.iter().enumerate() {
        if position > 0 {
            out.push_str("---\n");
        }
        yaml::emit(&object.view().value(), &mut out);
    }
    out.into()
}
