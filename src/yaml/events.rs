//! The YAML scanner's events for one document, with its failures turned into located faults.

use std::borrow::Cow;
use std::io::{Chain, Cursor, Read};
use std::ops::Range;

use libyaml_safer::{Encoding, ErrorKind, Event, EventData, Parser, ScalarStyle};

use super::codes::INVALID_SYNTAX;
use super::fault::Fault;
use super::scalar;
use crate::limits;

pub const TEMPLATE_HELP: &str = "if this is a Go template, render it first with `helm template`";
/// The scanner refuses this character at the start of a token. Anywhere else it reads it as it would a `!`.
const TAG_STAND_IN: u8 = b'@';
/// Every reader of events stops before this depth. The scanner gets slower with each level.
const DEEPEST: usize = limits::NESTING + 2;

type ScannerInput<'t> = Chain<Cursor<Cow<'t, [u8]>>, &'static [u8]>;

/// The only user of `libyaml_safer`'s parser, which it keeps from all that would make it panic:
///
/// - a block scalar or a backslash at the very end, by ending the text with a line feed, as kubectl does;
/// - a tag straight before a comma, as in `[!!str, a]`, by spoiling that tag first;
/// - a call after an error or after the end of the stream, by making none.
pub struct Events<'t> {
    text: &'t str,
    parser: Parser<ScannerInput<'t>>,
    /// Where a tag before a comma starts, which the scanner has been made to refuse.
    spoilt_tag: Option<usize>,
    reached: usize,
    depth: usize,
    /// The keys and values so far.
    value_count: usize,
    is_over: bool,
}

impl<'t> Events<'t> {
    pub fn new(text: &'t str) -> Self {
        let Some(tag) = first_tag_before_comma(text) else {
            return Self::reading(text, Cow::Borrowed(text.as_bytes()));
        };
        Self {
            spoilt_tag: Some(tag),
            ..Self::reading(text, with_stand_ins(text, &[tag]))
        }
    }

    /// `bytes` is what the scanner sees in place of `text`, and has the same length.
    fn reading(text: &'t str, bytes: Cow<'t, [u8]>) -> Self {
        let ending: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
        let mut parser = Parser::new();
        parser.set_input(Cursor::new(bytes).chain(ending));
        parser.set_encoding(Encoding::Utf8);
        Self {
            text,
            parser,
            spoilt_tag: None,
            reached: 0,
            depth: 0,
            value_count: 0,
            is_over: false,
        }
    }

    pub fn next(&mut self) -> Result<Event, Fault> {
        if self.is_over {
            return Err(invalid(self.reached, "the document has ended"));
        }
        let event = match self.parser.parse() {
            Ok(event) => event,
            Err(error) => {
                self.is_over = true;
                return Err(self.explain(&error));
            }
        };
        self.reached = span(&event).end.min(self.text.len());
        match event.data {
            EventData::SequenceStart { .. } | EventData::MappingStart { .. } => {
                self.depth += 1;
                self.value_count += 1;
            }
            EventData::Scalar { .. } => self.value_count += 1,
            EventData::SequenceEnd | EventData::MappingEnd => self.depth -= 1,
            EventData::StreamEnd => self.is_over = true,
            _ => {}
        }
        if self.depth > DEEPEST {
            self.is_over = true;
            return Err(Fault::too_deep(self.reached));
        }
        if self.value_count > limits::most_values(self.text.len()) {
            self.is_over = true;
            return Err(Fault::too_dense(self.reached));
        }
        Ok(event)
    }

    /// The first event of the document's value, after those that open the stream and the document.
    pub fn first_of_value(&mut self) -> Result<Event, Fault> {
        self.next()?;
        self.next()?;
        self.next()
    }

    fn explain(&self, error: &libyaml_safer::Error) -> Fault {
        if error.kind() == ErrorKind::Reader
            && let Some((offset, character)) = self
                .text
                .char_indices()
                .find(|(_, character)| is_forbidden(*character))
        {
            let code_point = u32::from(character);
            return invalid(
                offset,
                &format!("the control character U+{code_point:04X} is not allowed"),
            );
        }
        let offset = self.offset_of(error);
        if self.spoilt_tag == Some(offset) {
            return invalid(offset, "a tag must be followed by a space, not a comma");
        }
        let fault = match error.context() {
            Some(context) => invalid(offset, format!("{} {context}", error.problem()).trim_end()),
            None => invalid(offset, error.problem()),
        };
        match likely_remedy(self.text, offset) {
            Some(help) => fault.with_help(help),
            None => fault,
        }
    }

    fn offset_of(&self, error: &libyaml_safer::Error) -> usize {
        // An unclosed quote or a key with no colon shows only later; where it began is the place to look.
        let began_earlier = matches!(
            error.problem(),
            "found unexpected end of stream" | "could not find expected ':'"
        );
        let mark = match error.context_mark() {
            Some(beginning) if began_earlier => Some(beginning),
            _ => error.problem_mark(),
        };
        let offset = mark.map_or(self.reached, |mark| mark.index as usize);
        self.text.floor_char_boundary(offset)
    }
}

fn invalid(offset: usize, cause: &str) -> Fault {
    Fault::new(&INVALID_SYNTAX, offset, format!("invalid YAML: {cause}"))
}

/// Help for the common slips, which the scanner's own words do not name.
fn likely_remedy(text: &str, offset: usize) -> Option<&'static str> {
    let line_start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let previous_line = text[..line_start].lines().last().unwrap_or_default();
    if line.contains("{{") {
        Some(TEMPLATE_HELP)
    } else if line.trim_start_matches(' ').starts_with(['\t', '\u{A0}']) {
        Some("indent with ordinary spaces, not tabs or no-break spaces")
    } else if line.contains(":\u{A0}") || previous_line.contains(":\u{A0}") {
        Some(
            "a colon on this line or the one before has a no-break space after it; type an ordinary one",
        )
    } else if line.starts_with("```") {
        Some("remove the lines of backticks, which belong to Markdown")
    } else if text[..offset].ends_with("\\u") && text[offset..].starts_with(['d', 'D']) {
        Some("YAML has no pairs of `\\u` escapes, as JSON has; write the character itself")
    } else {
        None
    }
}

/// Only the scanner can tell a tag from a `!` in a scalar or a comment. So it is given a copy in which no suspect can
/// start a tag, and the suspect that it then stops at is one.
fn first_tag_before_comma(text: &str) -> Option<usize> {
    let suspects = suspect_tags(text.as_bytes());
    if suspects.is_empty() {
        return None;
    }
    let mut trial = Events::reading(text, with_stand_ins(text, &suspects));
    while !trial.is_over {
        if let Err(fault) = trial.next() {
            return suspects.contains(&fault.offset).then_some(fault.offset);
        }
    }
    None
}

/// Each `!` from which a tag would run up to a comma.
fn suspect_tags(bytes: &[u8]) -> Vec<usize> {
    let mut suspects = Vec::new();
    if memchr::memchr(b'!', bytes).is_none() {
        return suspects;
    }
    for comma in memchr::memchr_iter(b',', bytes) {
        match bytes[..comma].strip_suffix(b">") {
            // A verbatim tag, `!<...>`, may also hold commas and brackets.
            Some(before) => {
                let start = run_start(before, |byte| is_tag_byte(byte) || b",[]".contains(&byte));
                if before[..start].ends_with(b"!<") {
                    suspects.push(start - 2);
                }
            }
            None => {
                let start = run_start(&bytes[..comma], is_tag_byte);
                suspects.extend((start..comma).filter(|at| bytes[*at] == b'!'));
            }
        }
    }
    suspects
}

/// Where the run of such bytes starts with which `bytes` ends.
fn run_start(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes
        .iter()
        .rposition(|byte| !belongs(*byte))
        .map_or(0, |other| other + 1)
}

fn is_tag_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-;/?:@&=+$.%!~*'()".contains(&byte)
}

fn with_stand_ins(text: &str, offsets: &[usize]) -> Cow<'static, [u8]> {
    let mut bytes = text.as_bytes().to_vec();
    for offset in offsets {
        bytes[*offset] = TAG_STAND_IN;
    }
    Cow::Owned(bytes)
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

fn is_forbidden(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\u{85}'))
        || matches!(character, '\u{FFFE}' | '\u{FFFF}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{count_successes, mix_of};

    fn scalars(text: &str) -> Result<Vec<String>, Fault> {
        let mut events = Events::new(text);
        let mut scalars = Vec::new();
        loop {
            match events.next()?.data {
                EventData::Scalar { value, .. } => scalars.push(value),
                EventData::StreamEnd => return Ok(scalars),
                _ => {}
            }
        }
    }

    #[test]
    fn a_tag_before_a_comma_is_refused_where_it_starts() {
        for text in [
            "[!!str, a]",
            "[!, a]",
            "{a: !b!c, d}",
            "[a, !<b,c>, d]",
            "[&a !b'c, d]",
        ] {
            let fault = scalars(text).unwrap_err();
            assert_eq!(Some(fault.offset), text.find('!'), "{text}");
        }
        assert_eq!(scalars("[a!, !b, c]").unwrap_err().offset, 5);
    }

    #[test]
    fn a_common_slip_is_named() {
        for (text, named) in [
            ("a:\n\tb: 1\n", "tabs"),
            ("a:\u{A0}1\nb: 2\n", "no-break space"),
            ("a: 1\nb:\u{A0}2\nc: 3\n", "no-break space"),
            ("```yaml\na: 1\n```\n", "Markdown"),
            (r#"{"a": "\ud83d\ude00"}"#, "the character itself"),
        ] {
            let help = scalars(text).unwrap_err().help.unwrap_or_default();
            assert!(help.contains(named), "{text}");
        }
    }

    #[test]
    fn what_only_looks_like_one_is_read_as_it_is() {
        let text = "- [a!, 'b !c, d', !<e!,f> g] # [!h, i]\n- j !k, l";
        assert_eq!(scalars(text).unwrap(), ["a!", "b !c, d", "g", "j !k, l"]);
    }

    #[test]
    fn no_mix_of_tokens_makes_the_scanner_panic() {
        const TOKENS: &[&str] = &[
            "!",
            "!!str",
            "!a!",
            "!<",
            ">",
            "!<a>",
            ",",
            ",",
            ", ",
            "[",
            "]",
            "{",
            "}",
            "a",
            "a",
            "'",
            "\"",
            "\\",
            " ",
            "\n",
            "\r",
            "\u{85}",
            "\u{FEFF}",
            ":",
            ": ",
            "? ",
            "?",
            "- ",
            "&a",
            "*a",
            " #",
            "|",
            "%41",
            "%",
            "@",
            "\n%TAG !a! !",
            "\n%YAML 1.1",
            "\n--- ",
            "\n... ",
            "\\x4",
            "\t",
        ];
        let frames = prop::sample::select(&["_", "[_]", "[a, _, b]", "{a: _, b: c}", "a: _"][..]);
        let parsed = count_successes(20_000, (frames, mix_of(TOKENS, 0..8)), |(frame, mix)| {
            scalars(&frame.replace('_', &mix)).is_ok()
        });
        assert!(parsed > 3000, "only {parsed} cases parse");
    }
}
