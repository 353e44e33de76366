//! The YAML scanner's events for one document, with its failures turned into located faults.

use std::io::{Chain, Read};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use libyaml_safer::{Encoding, ErrorKind, Event, EventData, Parser, ScalarStyle};

use super::codes::INVALID_SYNTAX;
use super::fault::Fault;
use super::scalar;

pub struct Events<'t> {
    text: &'t str,
    parser: Parser<Chain<&'t [u8], &'static [u8]>>,
    reached: usize,
}

impl<'t> Events<'t> {
    pub fn new(text: &'t str) -> Self {
        // kubectl ends each document with a line feed, and the scanner can panic without one.
        let ending: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
        let mut parser = Parser::new();
        parser.set_input(text.as_bytes().chain(ending));
        parser.set_encoding(Encoding::Utf8);
        Self {
            text,
            parser,
            reached: 0,
        }
    }

    pub fn next(&mut self) -> Result<Event, Fault> {
        match catch_unwind(AssertUnwindSafe(|| self.parser.parse())) {
            Ok(Ok(event)) => {
                self.reached = (event.end_mark.index as usize).min(self.text.len());
                Ok(event)
            }
            Ok(Err(error)) => Err(self.explain(&error)),
            // The scanner's one known panic is `[!!str, a]`.
            Err(_) => {
                let tag = self.text.as_bytes()[self.reached..]
                    .iter()
                    .position(|b| *b == b'!')
                    .unwrap_or(0);
                Err(Fault::new(
                    &INVALID_SYNTAX,
                    self.reached + tag,
                    "invalid YAML: a tag must be followed by a space, not a comma",
                ))
            }
        }
    }

    fn explain(&self, error: &libyaml_safer::Error) -> Fault {
        if error.kind() == ErrorKind::Reader
            && let Some((offset, character)) =
                self.text.char_indices().find(|(_, c)| is_forbidden(*c))
        {
            let message = format!(
                "invalid YAML: the control character U+{:04X} is not allowed",
                u32::from(character)
            );
            return Fault::new(&INVALID_SYNTAX, offset, message);
        }
        // An unclosed quote or a key with no colon shows only later; where it began is the place to look.
        let began_earlier = matches!(
            error.problem(),
            "found unexpected end of stream" | "could not find expected ':'"
        );
        let mark = error
            .context_mark()
            .filter(|_| began_earlier)
            .or(error.problem_mark());
        let offset = self
            .text
            .floor_char_boundary(mark.map_or(self.reached, |mark| mark.index as usize));
        let context = error
            .context()
            .map(|context| format!(" {context}"))
            .unwrap_or_default();
        let fault = Fault::new(
            &INVALID_SYNTAX,
            offset,
            format!("invalid YAML: {}{context}", error.problem()),
        );
        let line_start = self.text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        if line.contains("{{") {
            fault.with_help(TEMPLATE_HELP)
        } else if line.trim_start_matches(' ').starts_with(['\t', '\u{A0}']) {
            fault.with_help("indent with ordinary spaces, not tabs or no-break spaces")
        } else {
            fault
        }
    }
}

pub fn span(event: &Event) -> Range<usize> {
    event.start_mark.index as usize..event.end_mark.index as usize
}

pub fn is_end(event: &Event) -> bool {
    matches!(event.data, EventData::SequenceEnd | EventData::MappingEnd)
}

/// The map key that a scalar stands for.
pub fn key_of(event: &Event) -> Option<String> {
    match &event.data {
        EventData::Scalar {
            value,
            style: ScalarStyle::Plain,
            ..
        } => scalar::resolve(value).into_key(value).ok(),
        EventData::Scalar { value, .. } => Some(value.clone()),
        _ => None,
    }
}

pub const TEMPLATE_HELP: &str = "if this is a Go template, render it first with `helm template`";

fn is_forbidden(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\u{85}'))
        || matches!(character, '\u{FFFE}' | '\u{FFFF}')
}
