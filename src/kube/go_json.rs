//! JSON as Go's `encoding/json` writes it, for text that must equal kubectl's or OLM's.

use serde_json::Value;

/// Go escapes these, so that its JSON is safe inside HTML. They can only occur in strings.
const ESCAPED: [char; 5] = ['<', '>', '&', '\u{2028}', '\u{2029}'];

/// On one line. Keys keep their order, as the fields of a Go struct do.
pub fn encode(value: &Value) -> String {
    escape(value.to_string())
}

/// Adds Go's further escapes to a JSON text.
pub fn escape(mut json: String) -> String {
    for character in ESCAPED {
        if json.contains(character) {
            json = json.replace(character, &format!("\\u{:04x}", u32::from(character)));
        }
    }
    json
}
