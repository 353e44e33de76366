//! Prints objects. A document that nothing changed is printed as it was written.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::Object;
use crate::yaml::{self, Document, Syntax};

/// Below this many objects, starting threads costs more than it saves.
const PARALLEL_OBJECTS: usize = 64;

/// One YAML stream. An input that nothing changed comes back byte for byte, comments and separators included.
pub fn to_yaml_stream(objects: &[Object]) -> String {
    to_yaml_parts(objects).concat()
}

/// [`to_yaml_stream`] in pieces, none of them empty, which can be printed without first copying them into one.
pub fn to_yaml_parts(objects: &[Object]) -> Vec<Cow<'_, str>> {
    let runs: Vec<&[Object]> = objects
        .chunk_by(|a, b| document_of(a).is_some_and(|a| same(a, document_of(b))))
        .collect();
    // A JSON stream is not YAML, so it stays verbatim only when it is all of the output.
    let keeps_json = is_one_untouched_input(&runs);
    let text = |run| text_of(run, keeps_json);
    let texts: Vec<Cow<'_, str>> = if objects.len() < PARALLEL_OBJECTS {
        runs.iter().copied().map(text).collect()
    } else {
        runs.par_iter().copied().map(text).collect()
    };
    let mut parts: Vec<Cow<'_, str>> = Vec::with_capacity(2 * texts.len());
    for (run, text) in runs.iter().zip(texts) {
        let document =
            document_of(&run[0]).filter(|document| keeps_json || document.syntax() == Syntax::Yaml);
        let (before, after) = document.map_or(("", ""), |document| {
            (document.filler_before(), document.filler_after())
        });
        let previous = parts.last().filter(|_| !keeps_json);
        let line_end = if previous.is_some_and(|part| !part.ends_with('\n')) {
            "\n"
        } else {
            ""
        };
        // kubectl tries a stream that opens with `{` as JSON, and reads its numbers and escapes differently.
        let looks_like_json =
            || !keeps_json && before.trim().is_empty() && text.trim_start().starts_with('{');
        let separator = if previous.map_or_else(looks_like_json, |_| !before.starts_with("---")) {
            "---\n"
        } else {
            ""
        };
        let pieces = [
            line_end.into(),
            separator.into(),
            before.into(),
            text,
            after.into(),
        ];
        parts.extend(
            pieces
                .into_iter()
                .filter(|piece: &Cow<'_, str>| !piece.is_empty()),
        );
    }
    parts
}

/// The objects as one JSON `List`.
pub fn to_json_list(objects: &[Object]) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct List<'o> {
        api_version: &'static str,
        kind: &'static str,
        items: Vec<&'o Value>,
    }
    let list = List {
        api_version: "v1",
        kind: "List",
        items: objects.iter().map(Object::body).collect(),
    };
    serde_json::to_string_pretty(&list).expect("JSON values always serialise") + "\n"
}

/// The document that consists of this object and its siblings; a config that merely holds it does not count.
fn document_of(object: &Object) -> Option<&Arc<Document>> {
    object
        .origin()
        .document()
        .filter(|_| object.origin().siblings() > 0)
}

fn same(document: &Arc<Document>, other: Option<&Arc<Document>>) -> bool {
    other.is_some_and(|other| Arc::ptr_eq(document, other))
}

fn is_untouched(run: &[Object]) -> bool {
    run.len() == run[0].origin().siblings()
        && run.iter().all(Object::is_pristine)
        && run.is_sorted_by(|a, b| a.origin().base() < b.origin().base())
}

fn is_one_untouched_input(runs: &[&[Object]]) -> bool {
    let last = runs
        .iter()
        .try_fold(None, |previous: Option<&Document>, run| {
            document_of(&run[0])
                .filter(|document| is_untouched(run) && document.follows(previous))
                .map(|it| Some(&**it))
        });
    last.flatten().is_some_and(Document::is_last)
}

fn text_of(run: &[Object], keeps_json: bool) -> Cow<'_, str> {
    let document = document_of(&run[0]);
    if let Some(document) =
        document.filter(|it| is_untouched(run) && (keeps_json || it.syntax() == Syntax::Yaml))
    {
        return document.text().into();
    }
    let mut out =
        String::with_capacity(document.map_or(0, |document| document.text().len() * 17 / 16) + 128);
    out.push_str(document.map_or("", |document| document.heading()));
    for (position, object) in run.iter().enumerate() {
        if position > 0 {
            out.push_str("---\n");
        }
        yaml::emit(object.body(), &mut out);
    }
    out.into()
}
