//! Lengths of time as Go writes them.

/// Each unit with its length in nanoseconds. `ms` comes before `m`, which is its prefix.
const UNITS: [(&str, f64); 7] = [
    ("ns", 1.0),
    ("us", 1e3),
    ("µs", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
    ("m", 6e10),
    ("h", 3.6e12),
];

/// The length of a duration such as `1h30m`, or `None` if the text is not one.
pub fn nanoseconds(text: &str) -> Option<i64> {
    let mut total = 0.0;
    let mut rest = text;
    loop {
        let digits = rest.find(|c: char| !c.is_ascii_digit() && c != '.')?;
        let (number, after_number) = rest.split_at(digits);
        let (unit, scale) = UNITS
            .iter()
            .find(|(unit, _)| after_number.starts_with(unit))?;
        total += number.parse::<f64>().ok()? * scale;
        rest = &after_number[unit.len()..];
        if rest.is_empty() {
            return Some(total.round() as i64);
        }
    }
}
