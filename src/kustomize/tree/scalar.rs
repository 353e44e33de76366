//! What a scalar's text means to kustomize's YAML library, and how that library would write it.

use super::timestamp;
use crate::yaml::dialect::{self, Plain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// kustomize has written the text itself, and its type will be guessed when the result is read back.
    Untagged,
    Str,
    Int,
    Float,
    Bool,
    Null,
    Timestamp,
}

/// A value that is written over another takes that one's style.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// An unquoted scalar, or a collection that is laid out by indentation.
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
    Flow,
    /// It has a tag such as `!!int` written before it.
    Tagged,
}

impl Style {
    /// Whether a scalar in this style is read back as a string.
    pub fn is_quoted(self) -> bool {
        matches!(
            self,
            Self::SingleQuoted | Self::DoubleQuoted | Self::Literal | Self::Folded
        )
    }
}

/// The type of an unquoted text in YAML 1.2, where `yes` and `on` are strings.
pub fn tag_of(text: &str) -> Tag {
    match dialect::resolve(text) {
        Plain::Null => Tag::Null,
        Plain::Bool(_) if text.eq_ignore_ascii_case("true") => Tag::Bool,
        Plain::Bool(_) if text.eq_ignore_ascii_case("false") => Tag::Bool,
        Plain::Int(_) | Plain::Unsigned(_) => Tag::Int,
        Plain::Float(_) => Tag::Float,
        Plain::Text if timestamp::normalised(text).is_some() => Tag::Timestamp,
        Plain::Text | Plain::Bool(_) => Tag::Str,
    }
}

/// Whether YAML 1.1 reads the unquoted text as something other than a string. kustomize quotes such a text when it sets it.
pub fn is_other_type_in_old_yaml(text: &str) -> bool {
    !text.is_empty() && dialect::resolve(text) != Plain::Text
}

/// The style in which the library writes a string that has none.
pub fn style_of_string(text: &str) -> Style {
    if text.contains('\n') {
        return if fits_block(text) {
            Style::Literal
        } else {
            Style::DoubleQuoted
        };
    }
    if tag_of(text) != Tag::Str || is_other_type_in_old_yaml(text) || is_base_60(text) {
        return Style::DoubleQuoted;
    }
    quoting_needed(text)
}

/// The plainest style that keeps a line of text whole, outside brackets.
pub fn quoting_needed(text: &str) -> Style {
    if text.contains('\t') || !text.chars().all(is_printable) {
        return Style::DoubleQuoted;
    }
    let starts_with_sign = text.starts_with(|first| "#,[]{}&*!|>'\"%@` ".contains(first));
    let starts_with_marker = ["---", "...", "- ", "? "]
        .iter()
        .any(|marker| text.starts_with(marker));
    let holds_syntax = text.contains(": ") || text.contains(" #") || text.ends_with([':', ' ']);
    if starts_with_sign || starts_with_marker || holds_syntax || matches!(text, "-" | "?") {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

/// Whether the library writes the text as a block when asked to. Otherwise it uses double quotes.
pub fn fits_block(text: &str) -> bool {
    !text.is_empty()
        && !text.ends_with(' ')
        && !text.contains(" \n")
        && text.chars().all(is_printable)
}

/// The library escapes all else, emoji included.
pub fn is_printable(character: char) -> bool {
    matches!(
        character,
        '\t' | '\n' | ' '..='~' | '\u{A0}'..='\u{FEFE}' | '\u{FF00}'..='\u{FFFD}'
    )
}

/// Such as `1:30`, which is a number to some YAML 1.1 readers.
fn is_base_60(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let Some((first, sixtieths)) = whole.split_once(':') else {
        return false;
    };
    let is_digits = |part: &str| {
        part.bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'_')
    };
    let is_sixtieth =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    first.starts_with(|digit: char| digit.is_ascii_digit())
        && is_digits(first)
        && is_digits(fraction)
        && sixtieths.split(':').all(is_sixtieth)
}

/// What a folded scalar holds once the library has written it and read it back.
///
/// To keep a line break after ordinary text, a writer must double it if ordinary text follows too. This one looks at
/// the scalar's first line instead of the next, and so adds or loses a break beside an indented line.
pub fn refolded(text: &str) -> String {
    let is_ordinary = |line: &str| !line.is_empty() && !line.starts_with([' ', '\t']);
    let doubles_breaks = is_ordinary(text.trim_start_matches('\n'));
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(line_end) = rest.find('\n') {
        let (line, after) = rest.split_at(line_end);
        let next = after.trim_start_matches('\n');
        let mut breaks = after.len() - next.len();
        // A single break at the end is written with a sign that drops any further ones.
        let is_clipped = next.is_empty() && breaks == 1;
        if is_ordinary(line) && doubles_breaks && !is_clipped {
            breaks += 1;
        }
        if is_ordinary(line) && is_ordinary(next) {
            breaks -= 1;
        }
        result.push_str(line);
        match breaks {
            0 => result.push(' '),
            _ => result.push_str(&"\n".repeat(breaks)),
        }
        rest = next;
    }
    result + rest
}

/// A float as Go's `%g` prints it.
pub fn go_float(number: f64) -> String {
    let scientific = format!("{number:e}");
    if let Some((digits, power)) = scientific.split_once('e')
        && let Ok(power) = power.parse::<i32>()
        && !(-4..6).contains(&power)
    {
        return format!("{digits}e{power:+03}");
    }
    number.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_true_and_false_are_booleans() {
        assert_eq!(tag_of("True"), Tag::Bool);
        assert_eq!(tag_of("yes"), Tag::Str);
        assert_eq!(tag_of("2001-1-1"), Tag::Timestamp);
        assert_eq!(tag_of("2001-02-30"), Tag::Str);
    }

    #[test]
    fn a_folded_scalar_gains_a_break_before_an_indented_line() {
        assert_eq!(refolded("one\ntwo\n"), "one\ntwo\n");
        assert_eq!(refolded("one\n  two\nthree\n"), "one\n\n  two\nthree\n");
        assert_eq!(refolded("  one\ntwo\nthree"), "  one\ntwo three");
    }
}
