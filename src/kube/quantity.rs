//! Resource quantities: `0.5` and `500m` are one amount, and the server stores one spelling of it.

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
        Some(
            value
                .as_str()
                .filter(|_| quantity.kept_as_written)
                .map_or_else(|| quantity.to_string(), |text| text.trim().into()),
        )
    }

    /// The amount in billionths, for comparing.
    pub fn nanos(self) -> i128 {
        self.nanos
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

impl FromStr for Quantity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let split_digits = |text| -> (&str, &str) {
            str::split_at(text, text.bytes().take_while(u8::is_ascii_digit).count())
        };
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let position = |suffixes: &[&str]| {
            suffixes
                .iter()
                .position(|known| *known == suffix)
                .map(|at| at as i64)
        };
        let (notation, power_of_ten, power_of_1024) = match (position(&DECIMAL), position(&BINARY))
        {
            _ if text.is_empty() => return Err(INVALID),
            (Some(step), _) => (Notation::Decimal, step * 3 - 9, 0),
            (None, Some(step)) => (Notation::Binary, 0, step as u32),
            (None, None) => {
                let power = suffix
                    .strip_prefix(['e', 'E'])
                    .and_then(|power| power.parse::<i32>().ok());
                (Notation::Exponent, i64::from(power.ok_or(INVALID)?), 0)
            }
        };
        let whole = whole.trim_start_matches('0');
        let scale = power_of_ten - fraction.len() as i64;
        let mut nanos = scaled(
            &[whole, fraction].concat(),
            1 << (10 * power_of_1024),
            scale + 9,
        );
        let mut notation = notation;
        if notation == Notation::Binary {
            nanos = nanos.min(i128::from(i64::MAX) * NANO);
            notation = if (1..NANO).contains(&nanos) {
                Notation::Decimal
            } else {
                notation
            };
        }
        // The server's shortcut, which lets `1.500` go but keeps `+1` and `1.125`.
        let digits = [whole, fraction].concat();
        let kept_as_written = !whole.is_empty()
            && if power_of_1024 > 0 {
                let is_short = digits.len() + 3 * power_of_1024 as usize <= 14;
                fraction.is_empty()
                    && is_short
                    && digits.parse::<u64>().is_ok_and(|number| number % 8 != 0)
            } else {
                digits.len() <= 18 && scale >= -9 && scale % 3 == 0 && !digits.ends_with("000")
            };
        Ok(Self {
            nanos: if text.starts_with('-') { -nanos } else { nanos },
            notation,
            kept_as_written,
        })
    }
}

/// `digits * factor * 10^power`, rounded up and saturating.
fn scaled(digits: &str, factor: i128, power: i64) -> i128 {
    let digits = digits.trim_start_matches('0');
    let (head, tail) = digits.split_at(digits.len().min(if factor > 1 { 19 } else { 36 }));
    let mantissa = (head.parse::<i128>().unwrap_or(0)
        + i128::from(tail.bytes().any(|b| b != b'0')))
    .saturating_mul(factor);
    let power = power + tail.len() as i64;
    let ten_to = 10_i128.saturating_pow(power.unsigned_abs().min(64) as u32);
    if power >= 0 {
        mantissa.saturating_mul(ten_to)
    } else {
        mantissa.unsigned_abs().div_ceil(ten_to.unsigned_abs()) as i128
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reduce = |mut amount: i128, base: i128, most: usize| {
            let mut steps = 0;
            while amount % base == 0 && steps < most {
                (amount, steps) = (amount / base, steps + 1);
            }
            (amount, steps)
        };
        if self.nanos == 0 {
            return out.write_str("0");
        }
        if self.notation == Notation::Binary
            && self.nanos % NANO == 0
            && self.nanos.abs() >= 1024 * NANO
        {
            let (amount, steps) = reduce(self.nanos / NANO, 1024, BINARY.len() - 1);
            return write!(out, "{amount}{}", BINARY[steps]);
        }
        match reduce(
            self.nanos,
            1000,
            if self.notation == Notation::Exponent {
                12
            } else {
                DECIMAL.len() - 1
            },
        ) {
            (amount, steps) if self.notation == Notation::Exponent && steps != 3 => {
                write!(out, "{amount}e{}", steps as i32 * 3 - 9)
            }
            (amount, steps) => write!(out, "{amount}{}", DECIMAL[steps]),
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
