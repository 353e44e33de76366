//! Lengths of time as Go writes them, and in the looser form that a schema's `format: duration` allows.

const SECOND: i64 = 1_000_000_000;

struct TimeUnit {
    /// Those that Go's `time.ParseDuration` takes.
    go_suffixes: &'static [&'static str],
    /// Further ones that a schema takes.
    abbreviations: &'static [&'static str],
    /// A schema also takes any word that starts with this.
    stem: &'static str,
    nanoseconds: i64,
}

const UNITS: [TimeUnit; 8] = [
    TimeUnit {
        go_suffixes: &["ns"],
        abbreviations: &[],
        stem: "nano",
        nanoseconds: 1,
    },
    TimeUnit {
        go_suffixes: &["us", "µs", "μs"],
        abbreviations: &[],
        stem: "micro",
        nanoseconds: 1_000,
    },
    TimeUnit {
        go_suffixes: &["ms"],
        abbreviations: &[],
        stem: "milli",
        nanoseconds: 1_000_000,
    },
    TimeUnit {
        go_suffixes: &["s"],
        abbreviations: &[],
        stem: "sec",
        nanoseconds: SECOND,
    },
    TimeUnit {
        go_suffixes: &["m"],
        abbreviations: &[],
        stem: "min",
        nanoseconds: 60 * SECOND,
    },
    TimeUnit {
        go_suffixes: &["h"],
        abbreviations: &["hr"],
        stem: "hour",
        nanoseconds: 3_600 * SECOND,
    },
    TimeUnit {
        go_suffixes: &[],
        abbreviations: &["d"],
        stem: "day",
        nanoseconds: 86_400 * SECOND,
    },
    TimeUnit {
        go_suffixes: &[],
        abbreviations: &["w", "wk"],
        stem: "week",
        nanoseconds: 604_800 * SECOND,
    },
];

fn split_while(text: &str, holds: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(
        text.find(|character| !holds(character))
            .unwrap_or(text.len()),
    )
}

fn is_part_of_number(character: char) -> bool {
    character.is_ascii_digit() || character == '.'
}

/// The length of a duration such as `1h30m`, or `None` if the text is not one.
pub fn nanoseconds(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let (number, after_number) = split_while(rest, is_part_of_number);
        let (suffix, after_suffix) = split_while(after_number, |next| !is_part_of_number(next));
        let unit = UNITS
            .iter()
            .find(|unit| unit.go_suffixes.contains(&suffix))?;
        total += times(number, unit.nanoseconds)?;
        rest = after_suffix;
        if rest.is_empty() {
            let signed = if text.starts_with('-') { -total } else { total };
            return signed.try_into().ok();
        }
    }
}

/// A decimal number of units, rounded towards zero.
fn times(number: &str, unit: i64) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return None;
    }
    let fraction = &fraction[..fraction.len().min(18)];
    let digits = |text: &str| format!("0{text}").parse::<u64>().ok().map(i128::from);
    let unit = i128::from(unit);
    let part = digits(fraction)? * unit / 10_i128.pow(fraction.len() as u32);
    Some(digits(whole)? * unit + part)
}

/// As [`nanoseconds`], or else the sum of phrases such as `2 days`. It follows `ParseDuration` in kube-openapi's `strfmt`.
pub fn nanoseconds_in_schema(text: &str) -> Option<i64> {
    if let Some(length) = nanoseconds(text) {
        return Some(length);
    }
    let mut total: Option<i64> = None;
    let mut rest = text;
    while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
        let (number, after_number) = split_while(&rest[start..], |next| next.is_ascii_digit());
        let is_letter = |next: char| next.is_ascii_alphabetic() || next == 'µ';
        let (word, after_word) = split_while(after_number.trim_ascii_start(), is_letter);
        rest = after_word;
        if let Some(unit) = unit_in_schema(&word.to_ascii_lowercase()) {
            let length = number.parse::<i64>().ok()?.wrapping_mul(unit.nanoseconds);
            total = Some(total.unwrap_or(0).wrapping_add(length));
        }
    }
    total
}

fn unit_in_schema(word: &str) -> Option<&'static TimeUnit> {
    UNITS.iter().find(|unit| {
        unit.go_suffixes.contains(&word)
            || unit.abbreviations.contains(&word)
            || word.starts_with(unit.stem)
    })
}
