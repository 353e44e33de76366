//! Resource quantities: `0.5` and `500m` are one amount, and the server stores one spelling of it.
//!
//! This follows `pkg/api/resource/quantity.go` in apimachinery.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

const NANO: i128 = 1_000_000_000;
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// From 10^-9 upwards, in steps of a thousand.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const INVALID: &str = "must be a quantity such as 500m, 2 or 1.5Gi";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Notation {
    Binary,
    Decimal,
    Exponent,
}

/// Prints in canonical form. Amounts saturate near 10^29, far above what the server can use.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    nanos: i128,
    notation: Notation,
    /// Whether the server takes the text for canonical already, and stores it as written.
    kept_as_written: bool,
    is_held_whole: bool,
}

impl Quantity {
    /// A quantity may be written as a string or as a number.
    pub fn from_value(value: &Value) -> Result<Self, &'static str> {
        match value {
            Value::String(text) => text.trim().parse(),
            Value::Number(number) => number_text(number).parse(),
            _ => Err(INVALID),
        }
    }

    /// The text that the server stores for a value.
    pub fn stored(value: &Value) -> Option<String> {
        let quantity = Self::from_value(value).ok()?;
        match value {
            Value::String(text) if quantity.kept_as_written => Some(text.trim().into()),
            _ => Some(quantity.to_string()),
        }
    }

    /// An amount of billionths in the notation of another quantity, so that a reader can compare the two.
    pub fn spelt_like(nanos: i128, model: &Value) -> String {
        let notation = Self::from_value(model).map_or(Notation::Decimal, |model| model.notation);
        Self {
            nanos,
            notation,
            kept_as_written: false,
            is_held_whole: false,
        }
        .to_string()
    }

    /// The amount in billionths, for comparing.
    pub fn nanos(self) -> i128 {
        self.nanos
    }

    /// Whether the server reads it into a machine integer with no fraction, which rests on its spelling.
    pub fn is_held_whole(self) -> bool {
        self.is_held_whole
    }

    /// Resource lists hold nothing finer than a thousandth.
    #[must_use]
    pub fn rounded_up_to_milli(self) -> Self {
        let millis = self.nanos.unsigned_abs().div_ceil(1_000_000) as i128;
        Self {
            nanos: millis.saturating_mul(1_000_000) * self.nanos.signum(),
            ..self
        }
    }
}

/// Go writes an exponent only for very small and very large numbers.
fn number_text(number: &serde_json::Number) -> String {
    match number.as_f64() {
        Some(float) if number.is_f64() && (1e-6..1e21).contains(&float.abs()) => float.to_string(),
        _ => number.to_string(),
    }
}

/// What the letters after a number multiply it by.
struct QuantitySuffix {
    notation: Notation,
    power_of_ten: i64,
    power_of_1024: usize,
}

impl QuantitySuffix {
    fn parse(text: &str) -> Option<Self> {
        if let Some(step) = DECIMAL.iter().position(|known| *known == text) {
            return Some(Self {
                notation: Notation::Decimal,
                power_of_ten: power_of_ten_at(step),
                power_of_1024: 0,
            });
        }
        if let Some(step) = BINARY.iter().position(|known| *known == text) {
            return Some(Self {
                notation: Notation::Binary,
                power_of_ten: 0,
                power_of_1024: step,
            });
        }
        let exponent: i32 = text.strip_prefix(['e', 'E'])?.parse().ok()?;
        Some(Self {
            notation: Notation::Exponent,
            power_of_ten: exponent.into(),
            power_of_1024: 0,
        })
    }
}

/// The power of ten that is this many thousandfold steps above a billionth.
fn power_of_ten_at(steps: usize) -> i64 {
    steps as i64 * 3 - 9
}

fn split_after_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

impl FromStr for Quantity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        if text.is_empty() {
            return Err(INVALID);
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_after_digits(unsigned);
        let (fraction, suffix) = match rest.strip_prefix('.') {
            Some(after_point) => split_after_digits(after_point),
            None => ("", rest),
        };
        let suffix = QuantitySuffix::parse(suffix).ok_or(INVALID)?;
        let whole = whole.trim_start_matches('0');
        let digits = [whole, fraction].concat();
        let scale = suffix.power_of_ten - fraction.len() as i64;

        let mut nanos = scaled(&digits, 1 << (10 * suffix.power_of_1024), scale + 9);
        let mut notation = suffix.notation;
        if notation == Notation::Binary {
            nanos = nanos.min(i128::from(i64::MAX) * NANO);
            if (1..NANO).contains(&nanos) {
                notation = Notation::Decimal;
            }
        }
        // The server's shortcut lets `1.500` go, but keeps `+1` and `1.125`.
        let looks_canonical = match suffix.notation {
            Notation::Binary => {
                fraction.is_empty() && looks_canonical_in_binary(&digits, suffix.power_of_1024)
            }
            Notation::Decimal | Notation::Exponent => looks_canonical_in_decimal(&digits, scale),
        };
        let has_few_digits = match suffix.notation {
            Notation::Binary => digits.len() + 3 * suffix.power_of_1024 <= 14,
            Notation::Decimal | Notation::Exponent => digits.len() <= 18,
        };
        Ok(Self {
            nanos: if text.starts_with('-') { -nanos } else { nanos },
            notation,
            kept_as_written: !whole.is_empty() && looks_canonical,
            is_held_whole: scale >= 0 && has_few_digits,
        })
    }
}

fn looks_canonical_in_binary(digits: &str, power_of_1024: usize) -> bool {
    let is_short = digits.len() + 3 * power_of_1024 <= 14;
    is_short && digits.parse::<u64>().is_ok_and(|number| number % 8 != 0)
}

fn looks_canonical_in_decimal(digits: &str, scale: i64) -> bool {
    digits.len() <= 18 && scale >= -9 && scale % 3 == 0 && !digits.ends_with("000")
}

/// `digits * factor * 10^power`, rounded up and saturating.
fn scaled(digits: &str, factor: i128, power: i64) -> i128 {
    let digits = digits.trim_start_matches('0');
    // More digits than these could overflow, so the rest only round up.
    let most_digits = if factor > 1 { 19 } else { 36 };
    let (head, tail) = digits.split_at(digits.len().min(most_digits));
    let mut mantissa: i128 = head.parse().unwrap_or(0);
    if tail.bytes().any(|b| b != b'0') {
        mantissa += 1;
    }
    let mantissa = mantissa.saturating_mul(factor);
    let power = power + tail.len() as i64;
    let ten_to = 10_i128.saturating_pow(power.unsigned_abs().min(64) as u32);
    if power >= 0 {
        mantissa.saturating_mul(ten_to)
    } else {
        mantissa.unsigned_abs().div_ceil(ten_to.unsigned_abs()) as i128
    }
}

/// Divides by `base` while that is exact, at most `most` times, and gives what is left and how often it divided.
fn reduce(mut amount: i128, base: i128, most: usize) -> (i128, usize) {
    let mut steps = 0;
    while amount % base == 0 && steps < most {
        amount /= base;
        steps += 1;
    }
    (amount, steps)
}

impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return out.write_str("0");
        }
        let is_whole = self.nanos % NANO == 0;
        match self.notation {
            Notation::Binary if is_whole && self.nanos.abs() >= 1024 * NANO => {
                let (amount, steps) = reduce(self.nanos / NANO, 1024, BINARY.len() - 1);
                write!(out, "{amount}{}", BINARY[steps])
            }
            Notation::Binary | Notation::Decimal => {
                let (amount, steps) = reduce(self.nanos, 1000, DECIMAL.len() - 1);
                write!(out, "{amount}{}", DECIMAL[steps])
            }
            Notation::Exponent => {
                let (amount, steps) = reduce(self.nanos, 1000, 12);
                match power_of_ten_at(steps) {
                    0 => write!(out, "{amount}"),
                    power => write!(out, "{amount}e{power}"),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Quantity;

    #[test]
    fn amounts_are_spelt_as_the_server_stores_them() {
        for (written, stored) in [
            (json!(0.5), "500m"),
            (json!("2000m"), "2"),
            (json!("2048Mi"), "2Gi"),
            (json!("1.5Gi"), "1536Mi"),
            (json!("0.1Ki"), "102400m"),
            (json!("3000M"), "3G"),
            (json!(1000), "1k"),
            (json!("12e6"), "12e6"),
            (json!("1e4"), "10e3"),
            (json!("0Gi"), "0"),
            (json!("0.0000000001"), "1n"),
        ] {
            assert_eq!(
                Quantity::stored(&written).as_deref(),
                Some(stored),
                "{written}"
            );
        }
        for text in ["", "1GB", "1 Gi", "1K", "1e", "1.2.3"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }
}
