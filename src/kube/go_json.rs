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

/// The length of [`encode`]'s text, without making it. A number with a fraction may be off by a few bytes.
pub fn length(value: &Value) -> usize {
    match value {
        Value::Null | Value::Bool(true) => 4,
        Value::Bool(false) => 5,
        Value::Number(number) => number
            .as_u64()
            .map_or(8, |whole| whole.checked_ilog10().unwrap_or(0) as usize + 1),
        Value::String(text) => text_length(text),
        Value::Array(items) => 1 + items.len().max(1) + items.iter().map(length).sum::<usize>(),
        Value::Object(entries) => {
            let each = entries
                .iter()
                .map(|(key, child)| text_length(key) + 1 + length(child));
            1 + entries.len().max(1) + each.sum::<usize>()
        }
    }
}

fn text_length(text: &str) -> usize {
    let extra = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 1,
        b'<' | b'>' | b'&' | 0..0x20 => 5,
        _ => 0,
    };
    2 + text.len() + text.bytes().map(extra).sum::<usize>()
}
