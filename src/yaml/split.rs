//! Splits an input into documents as kubectl does, before any of them is parsed.

use std::ops::Range;

use super::codes::INVALID_DOCUMENT_BOUNDARY;

use super::fault::Fault;
use super::json;

/// How far kubectl looks for the `{` that opens a JSON stream.
const JSON_LOOKAHEAD: usize = 4096;
const SEPARATOR: &str = "---";
const BYTE_ORDER_MARK: char = '\u{FEFF}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    /// A value of a JSON stream, which is not always valid YAML.
    Json,
}

/// The text of one document.
pub struct DocumentSpan {
    pub range: Range<usize>,
    pub syntax: Syntax,
}

/// An input that opens with `{` is a JSON stream, unless that fails before its second object.
pub fn split(content: &str) -> Result<Vec<DocumentSpan>, Fault> {
    let mut pieces = Vec::new();
    let mut reached = 0;
    loop {
        let rest = content[reached..].trim_start_matches([' ', '\t', '\r', '\n']);
        if rest.is_empty() && !pieces.is_empty() {
            return Ok(pieces);
        }
        let start = content.len() - rest.len();
        let length = if rest.starts_with('{') && (reached > 0 || start < JSON_LOOKAHEAD) {
            json::extent(rest)
        } else {
            let fault = bad_boundary(0, "a stream of JSON objects cannot go on as YAML");
            Err(fault.with_help("put `---` between all of them"))
        };
        match length {
            Ok(length) => {
                reached = start + length;
                pieces.push(DocumentSpan {
                    range: start..reached,
                    syntax: Syntax::Json,
                });
            }
            Err(mut fault) if pieces.len() > 1 => {
                fault.offset += start;
                return Err(fault);
            }
            Err(_) => {
                split_yaml(content, reached, &mut pieces)?;
                return Ok(pieces);
            }
        }
    }
}

/// kubectl splits on any line that starts with `---`, before it parses, so even inside quotes.
pub fn split_yaml(content: &str, from: usize, pieces: &mut Vec<DocumentSpan>) -> Result<(), Fault> {
    let bytes = content.as_bytes();
    let opening = (from == 0 && content.starts_with(SEPARATOR)).then_some(0);
    let later = memchr::memmem::find_iter(&bytes[from..], b"\n---").map(|at| from + at + 1);
    let mut start = from;
    for separator in opening.into_iter().chain(later) {
        let line_end = match memchr::memchr(b'\n', &bytes[separator..]) {
            Some(length) => separator + length + 1,
            None => bytes.len(),
        };
        let line = &content[separator..line_end];
        // kubectl hands a separator that ends no document to the parser, for which `---#` is text.
        if start == separator && line.starts_with("---#") {
            let message = "kubectl needs a space between this `---` and its comment";
            return Err(bad_boundary(separator, message));
        }
        check_separator(line, separator)?;
        add_yaml(content, start..separator, pieces);
        start = line_end;
    }
    add_yaml(content, start..bytes.len(), pieces);
    Ok(())
}

fn check_separator(line: &str, offset: usize) -> Result<(), Fault> {
    let rest = line[SEPARATOR.len()..].trim();
    if !rest.is_empty() && !rest.starts_with('#') {
        let fault = bad_boundary(offset, "only a comment may follow `---` on its line");
        return Err(
            fault.with_help("kubectl reads every line that starts with `---` as a separator")
        );
    }
    if rest.contains('\r') {
        let message = "kubectl would silently drop the lines that end in a lone carriage return";
        return Err(bad_boundary(offset, message));
    }
    Ok(())
}

fn add_yaml(content: &str, mut range: Range<usize>, pieces: &mut Vec<DocumentSpan>) {
    if range.is_empty() {
        return;
    }
    // Concatenated files bring their byte order marks along.
    if content[range.clone()].starts_with(BYTE_ORDER_MARK) {
        range.start += BYTE_ORDER_MARK.len_utf8();
    }
    pieces.push(DocumentSpan {
        range,
        syntax: Syntax::Yaml,
    });
}

fn bad_boundary(offset: usize, message: &str) -> Fault {
    Fault::new(&INVALID_DOCUMENT_BOUNDARY, offset, message)
}
