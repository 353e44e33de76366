//! What an unquoted or tagged scalar means to kubectl: YAML 1.1, as Go reads it.

use base64::Engine;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plain {
    Null,
    Bool(bool),
    Int(i64),
    /// Above `i64::MAX`: a float as a value, an error as a key.
    Unsigned(u64),
    Float(f64),
    Text,
}

/// What an unquoted text means.
pub fn resolve(text: &str) -> Plain {
    match text.as_bytes().first() {
        None => Plain::Null,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => number(text),
        Some(_) if text.len() > 5 => Plain::Text,
        Some(_) => match text {
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
                Plain::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False"
            | "FALSE" => Plain::Bool(false),
            "~" | "null" | "Null" | "NULL" => Plain::Null,
            _ => Plain::Text,
        },
    }
}

fn number(text: &str) -> Plain {
    if let Ok(small) = text.parse::<u32>()
        && !text.starts_with(['0', '+'])
    {
        return Plain::Int(small.into());
    }
    match text {
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => {
            return Plain::Float(f64::INFINITY);
        }
        "-.inf" | "-.Inf" | "-.INF" => return Plain::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => return Plain::Float(f64::NAN),
        _ => {}
    }
    if !text
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit() || b"+-._xXoO".contains(&byte))
    {
        return Plain::Text;
    }
    let digits = text.replace('_', "");
    if text.starts_with('.') && !underscores_join_digits(text) {
        return Plain::Text;
    }
    integer(&digits)
        .or_else(|| float(&digits))
        .unwrap_or(Plain::Text)
}

/// After a leading dot Go's own number syntax applies, which is stricter about `_`.
fn underscores_join_digits(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    text.match_indices('_')
        .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
}

fn integer(text: &str) -> Option<Plain> {
    // Go's reader also takes a sign after this one prefix.
    if let Some(signed) = text.strip_prefix("0b")
        && signed.starts_with(['+', '-'])
    {
        return i64::from_str_radix(signed, 2).ok().map(Plain::Int);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let signed = if text.starts_with('-') {
        -i128::from(magnitude)
    } else {
        i128::from(magnitude)
    };
    let has_sign = unsigned.len() < text.len();
    match i64::try_from(signed) {
        Ok(number) => Some(Plain::Int(number)),
        Err(_) if has_sign => None,
        Err(_) => Some(Plain::Unsigned(magnitude)),
    }
}

fn float(text: &str) -> Option<Plain> {
    let is_decimal = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    let number: f64 = text.parse().ok()?;
    (is_decimal && number.is_finite()).then_some(Plain::Float(number))
}

/// A number as Kubernetes holds it: whole ones are integers. `None` for infinities and NaN, which JSON lacks.
pub fn float_value(number: f64) -> Option<Value> {
    if number.fract() == 0.0 && number.abs() < 2f64.powi(63) {
        // Go hands over the shortest digits that identify the float, not its exact value.
        return number.to_string().parse::<i64>().ok().map(Value::from);
    }
    serde_json::Number::from_f64(number).map(Value::Number)
}

impl Plain {
    pub fn into_value(self, text: impl Into<String>) -> Result<Value, &'static str> {
        let no_json = "infinity and NaN are not valid in Kubernetes; quote it if it is text";
        match self {
            Self::Null => Ok(Value::Null),
            Self::Bool(truth) => Ok(truth.into()),
            Self::Int(number) => Ok(number.into()),
            Self::Unsigned(number) => float_value(number as f64).ok_or(no_json),
            Self::Float(number) => float_value(number).ok_or(no_json),
            Self::Text => Ok(Value::String(text.into())),
        }
    }

    /// Keys are resolved like values and then printed, so `on` becomes `true`.
    pub fn into_key(self, text: impl Into<String>) -> Result<String, &'static str> {
        match self {
            Self::Null => Err("a map key cannot be null; quote it if it is text"),
            Self::Unsigned(_) => Err("this number is too large for a map key; quote it"),
            Self::Bool(truth) => Ok(truth.to_string()),
            Self::Int(number) => Ok(number.to_string()),
            Self::Float(number) => Ok(float_key(number as f32)),
            Self::Text => Ok(text.into()),
        }
    }
}

/// Go's `%g` at 32 bits.
fn float_key(number: f32) -> String {
    if number.is_nan() {
        return ".nan".into();
    }
    if number.is_infinite() {
        let text = if number < 0.0 { "-.inf" } else { ".inf" };
        return text.into();
    }
    let scientific = format!("{number:e}");
    if let Some((digits, power)) = scientific.split_once('e')
        && let Ok(power) = power.parse::<i32>()
        && !(-4..6).contains(&power)
    {
        return format!("{digits}e{power:+03}");
    }
    number.to_string()
}

/// The meaning of a scalar under an explicit tag. `!!binary` replaces the text with what it encodes.
pub fn resolve_tagged(tag: &str, text: &mut String) -> Result<Plain, String> {
    let name = tag.strip_prefix("tag:yaml.org,2002:").unwrap_or_default();
    let fitting = match (name, resolve(text)) {
        ("int", plain @ (Plain::Int(_) | Plain::Unsigned(_)))
        | ("float", plain @ Plain::Float(_))
        | ("bool", plain @ Plain::Bool(_))
        | ("null", plain @ Plain::Null) => Some(plain),
        ("float", Plain::Int(number)) => Some(Plain::Float(number as f64)),
        ("int" | "float" | "bool" | "null", _) => None,
        ("timestamp", _) => starts_with_date(text).then_some(Plain::Text),
        ("binary", _) => match decode_binary(text) {
            Some(decoded) => {
                *text = decoded;
                Some(Plain::Text)
            }
            None => None,
        },
        _ => Some(Plain::Text),
    };
    fitting.ok_or_else(|| format!("the value does not fit its tag `!!{name}`"))
}

fn decode_binary(text: &str) -> Option<String> {
    let encoded = text.replace(['\r', '\n'], "");
    let bytes = base64::prelude::BASE64_STANDARD.decode(encoded).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn starts_with_date(text: &str) -> bool {
    let date = text.split(['T', 't', ' ']).next().unwrap_or_default();
    let parts: Vec<Option<u16>> = date.split('-').map(|part| part.parse().ok()).collect();
    matches!(parts[..], [Some(1000..=9999), Some(1..=12), Some(1..=31)])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_resolve_as_in_kubectl() {
        for (text, expected) in [
            ("no", json!(false)),
            ("yEs", json!("yEs")),
            ("0644", json!(420)),
            ("089", json!(89)),
            ("-0X1F", json!(-31)),
            ("1_000", json!(1000)),
            ("1.0", json!(1)),
            ("12e03", json!(12000)),
            ("123e456", json!("123e456")),
            ("1:30", json!("1:30")),
            ("9007199254740993", json!(9_007_199_254_740_993_i64)),
            ("0x1FFFFFFFFFFFFFFFF", json!("0x1FFFFFFFFFFFFFFFF")),
        ] {
            assert_eq!(resolve(text).into_value(text), Ok(expected), "{text}");
        }
        assert!(resolve(".inf").into_value(".inf").is_err());
    }

    #[test]
    fn keys_are_resolved_and_then_printed() {
        for (text, expected) in [
            ("on", "true"),
            ("0644", "420"),
            ("1e6", "1e+06"),
            ("3.141592653589793", "3.1415927"),
        ] {
            assert_eq!(resolve(text).into_key(text).as_deref(), Ok(expected));
        }
    }
}
