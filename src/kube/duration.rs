//! Lengths of time as Go writes them.

struct TimeUnit {
    suffix: &'static str,
    nanoseconds: f64,
}

const fn unit(suffix: &'static str, nanoseconds: f64) -> TimeUnit {
    TimeUnit {
        suffix,
        nanoseconds,
    }
}

/// `ms` comes before `m`, which is its prefix.
const UNITS: [TimeUnit; 7] = [
    unit("ns", 1.0),
    unit("us", 1e3),
    unit("µs", 1e3),
    unit("ms", 1e6),
    unit("s", 1e9),
    unit("m", 6e10),
    unit("h", 3.6e12),
];

/// The length of a duration such as `1h30m`, or `None` if the text is not one.
pub fn nanoseconds(text: &str) -> Option<i64> {
    let mut total = 0.0;
    let mut rest = text;
    loop {
        let digits = rest.find(|c: char| !c.is_ascii_digit() && c != '.')?;
        let (number, after_number) = rest.split_at(digits);
        let unit = UNITS
            .iter()
            .find(|unit| after_number.starts_with(unit.suffix))?;
        total += number.parse::<f64>().ok()? * unit.nanoseconds;
        rest = &after_number[unit.suffix.len()..];
        if rest.is_empty() {
            return Some(total.round() as i64);
        }
    }
}
