//! JSON as Go's `encoding/json` writes it, for text that must equal OLM's.

use serde_json::Value;

/// Go escapes these, so that its JSON is safe inside HTML. They can only occur in strings.
const ESCAPED: [char; 5] = ['<', '>', '&', '\u{2028}', '\u{2029}'];

/// Keys keep their order, as the fields of a Go struct do.
pub fn encode(value: &Value) -> String {
    let mut text = value.to_string();
    for character in ESCAPED {
        text = text.replace(character, &format!("\\u{:04x}", u32::from(character)));
    }
    text
}
