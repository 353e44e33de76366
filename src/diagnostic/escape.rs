//! Makes text from an input safe to print. Every report and message passes through here.
//!
//! Such text must not start a line of its own, drive a terminal, change the direction of what is around it, or give a
//! command to the CI system that reads the log.

use std::borrow::Cow;
#[cfg(feature = "cli")]
use std::fmt::Write;

/// GitHub Actions and Azure Pipelines take a `[` after one of these as a command, anywhere in a line.
const COMMAND_OPENERS: [&str; 2] = ["##", "##vso"];

/// One line for people, in which whatever is unsafe is spelt out, as in `\n` or `\u{1b}`.
pub fn line(text: &str) -> Cow<'_, str> {
    let indent = text.len() - text.trim_start().len();
    // GitHub Actions takes a line that starts with `::` as a command, however far it is indented.
    let command_start = text[indent..].starts_with("::").then_some(indent);
    let needs_escape =
        |offset, character| is_unsafe(text, offset, character) || command_start == Some(offset);
    escaped(text, needs_escape, spell_out)
}

/// The same JSON, with whatever is unsafe in its strings written as a `\u` escape.
#[cfg(feature = "cli")]
pub fn json(text: &str) -> Cow<'_, str> {
    // A raw line feed can only be layout, since a string cannot hold one.
    let needs_escape = |offset, character| character != '\n' && is_unsafe(text, offset, character);
    escaped(text, needs_escape, |character, out| {
        write!(out, "\\u{:04x}", u32::from(character)).expect("a string takes any text");
    })
}

/// Text for the message of a GitHub workflow command, which has escapes of its own for line breaks.
#[cfg(feature = "cli")]
pub fn github_message(text: &str) -> String {
    let needs_escape = |offset, character| character == '%' || is_unsafe(text, offset, character);
    let write_escape = |character, out: &mut String| match character {
        '%' => out.push_str("%25"),
        '\n' => out.push_str("%0A"),
        '\r' => out.push_str("%0D"),
        _ => spell_out(character, out),
    };
    escaped(text, needs_escape, write_escape).into_owned()
}

/// Text for a property of a GitHub workflow command, such as its file.
#[cfg(feature = "cli")]
pub fn github_property(text: &str) -> String {
    github_message(text).replace(':', "%3A").replace(',', "%2C")
}

fn spell_out(character: char, out: &mut String) {
    if character.is_ascii_graphic() {
        out.extend(character.escape_unicode());
    } else {
        out.extend(character.escape_default());
    }
}

fn is_unsafe(text: &str, offset: usize, character: char) -> bool {
    match character {
        '\t' => false,
        '[' => COMMAND_OPENERS
            .iter()
            .any(|opener| text[..offset].ends_with(opener)),
        // These are the line and paragraph separators.
        '\u{2028}' | '\u{2029}' => true,
        // These set the direction of text.
        '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {
            true
        }
        _ => character.is_control(),
    }
}

fn escaped(
    text: &str,
    needs_escape: impl Fn(usize, char) -> bool,
    write_escape: impl Fn(char, &mut String),
) -> Cow<'_, str> {
    let mut out = String::new();
    let mut copied = 0;
    for (offset, character) in text.char_indices() {
        if needs_escape(offset, character) {
            out.push_str(&text[copied..offset]);
            write_escape(character, &mut out);
            copied = offset + character.len_utf8();
        }
    }
    if copied == 0 {
        return Cow::Borrowed(text);
    }
    out.push_str(&text[copied..]);
    Cow::Owned(out)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    const HOSTILE: &str = "a\n\r\u{1b}\u{7f}\u{9b}\u{2028}\u{202e}##[x]\\##vso[y]";

    #[test]
    fn a_line_spells_out_what_is_unsafe_and_nothing_else() {
        assert_eq!(
            super::line(HOSTILE),
            r"a\n\r\u{1b}\u{7f}\u{9b}\u{2028}\u{202e}##\u{5b}x]\##vso\u{5b}y]"
        );
        assert_eq!(super::line("  ::error::x"), r"  \u{3a}:error::x");
        assert_eq!(super::line("é\t[a] fe80::1 # b"), "é\t[a] fe80::1 # b");
    }

    #[test]
    fn json_stays_the_same_data() {
        let value = json!({HOSTILE: [HOSTILE]});
        let raw = format!("{value:#}");
        let text = super::json(&raw);
        assert!(text.is_ascii() && !text.contains('\u{7f}') && !text.contains("##["));
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }
}
