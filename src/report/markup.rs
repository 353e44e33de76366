//! Users' text inside HTML and XML, where it must stay text.

use crate::diagnostic::escape;

/// It serves in an element and in a quoted attribute. Control characters, which XML forbids, are spelt out.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in escape::line(text).chars() {
        match character {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\u{FFFE}' | '\u{FFFF}' => safe.extend(character.escape_unicode()),
            other => safe.push(other),
        }
    }
    safe
}
