//! Unquoted dates and times, which kustomize reads as such and prints in one form.

const FRACTION_DIGITS: usize = 9;

/// The text in RFC 3339, as Go prints it, if it is a timestamp to kustomize.
pub fn normalised(text: &str) -> Option<String> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let mut reader = Reader(text);
    let year = reader.number(4, 4)?;
    let month = reader.after('-')?.number(1, 2)?;
    let day = reader.after('-')?.number(1, 2)?;
    if !(1..=days_in(year, month)?).contains(&day) {
        return None;
    }
    let date = format!("{year:04}-{month:02}-{day:02}");
    if reader.0.is_empty() {
        return Some(format!("{date}T00:00:00Z"));
    }
    let has_zone = !reader.0.starts_with(' ');
    reader.0 = if has_zone {
        reader.0.strip_prefix(['T', 't'])?
    } else {
        reader.0.trim_start_matches(' ')
    };
    let time = reader.time()?;
    let zone = if has_zone { reader.zone()? } else { "Z" };
    reader.0.is_empty().then(|| format!("{date}T{time}{zone}"))
}

fn days_in(year: u32, month: u32) -> Option<u32> {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        2 => Some(28 + u32::from(is_leap)),
        4 | 6 | 9 | 11 => Some(30),
        1..=12 => Some(31),
        _ => None,
    }
}

/// The text that is left to read.
struct Reader<'t>(&'t str);

impl<'t> Reader<'t> {
    fn after(&mut self, sign: char) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(sign)?;
        Some(self)
    }

    fn digits(&mut self, most: usize) -> &'t str {
        let count = self
            .0
            .bytes()
            .take(most)
            .take_while(u8::is_ascii_digit)
            .count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        digits
    }

    fn number(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let digits = self.digits(most);
        if digits.len() < fewest {
            return None;
        }
        digits.parse().ok()
    }

    fn time(&mut self) -> Option<String> {
        let hour = self.number(1, 2)?;
        let minute = self.after(':')?.number(1, 2)?;
        let second = self.after(':')?.number(1, 2)?;
        if hour > 23 || minute > 59 || second > 59 {
            return None;
        }
        let mut time = format!("{hour:02}:{minute:02}:{second:02}");
        if let Some(rest) = self.0.strip_prefix(['.', ',']) {
            self.0 = rest;
            let digits = self.digits(usize::MAX);
            if digits.is_empty() {
                return None;
            }
            let fraction = digits[..digits.len().min(FRACTION_DIGITS)].trim_end_matches('0');
            if !fraction.is_empty() {
                time = format!("{time}.{fraction}");
            }
        }
        Some(time)
    }

    fn zone(&mut self) -> Option<&'t str> {
        let written = self.0;
        if self.after('Z').is_some() {
            return Some("Z");
        }
        self.0 = self.0.strip_prefix(['+', '-'])?;
        let hours = self.number(2, 2)?;
        let minutes = self.after(':')?.number(2, 2)?;
        match (hours, minutes) {
            (0, 0) => Some("Z"),
            (0..=23, 0..=59) => Some(written),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_get_one_form() {
        for (text, expected) in [
            ("2001-1-1", Some("2001-01-01T00:00:00Z")),
            ("2001-01-01 10:00:00", Some("2001-01-01T10:00:00Z")),
            (
                "2001-01-01t10:00:00.50+00:00",
                Some("2001-01-01T10:00:00.5Z"),
            ),
            ("2001-01-01T1:2:3-05:30", Some("2001-01-01T01:02:03-05:30")),
            ("2001-01-01T10:00:00", None),
            ("2001-13-01", None),
            ("2001-01-01-rc1", None),
        ] {
            assert_eq!(normalised(text).as_deref(), expected, "{text}");
        }
    }
}
