//! The string formats that the server checks, and the parsers that built-in fields share with them.

use core::net::{IpAddr, Ipv4Addr};

use super::Patterns;

#[derive(Clone, Copy)]
enum Test {
    Code(fn(&str) -> bool),
    Pattern(&'static str),
}

/// By name without dashes, as the server looks them up. It ignores any other format.
const FORMATS: &[(&str, Test)] = &[
    ("bsonobjectid", Test::Pattern("^[[:xdigit:]]{24}$")),
    (
        "byte",
        Test::Code(|text| !text.is_empty() && !text.contains(['\r', '\n']) && is_base64(text)),
    ),
    ("cidr", Test::Code(|text| parse_cidr(text).is_some())),
    (
        "creditcard",
        Test::Code(|text| (13..=19).contains(&text.bytes().filter(u8::is_ascii_digit).count())),
    ),
    ("date", Test::Code(is_date)),
    (
        "datetime",
        Test::Code(|text| is_time(&text.to_ascii_uppercase())),
    ),
    (
        "duration",
        Test::Pattern(r"^[-+]?0$|[\d.]\s*(?i:[nuµμmshdw])"),
    ),
    ("email", Test::Pattern(r"[^@\s]@\s*[^@\s]")),
    ("hexcolor", Test::Pattern("^#?([[:xdigit:]]{3}){1,2}$")),
    ("hostname", Test::Code(is_hostname)),
    (
        "ipv4",
        Test::Code(|text| text.contains('.') && parse_ip(text).is_some()),
    ),
    (
        "ipv6",
        Test::Code(|text| text.contains(':') && parse_ip(text).is_some()),
    ),
    (
        "isbn",
        Test::Pattern(r"^[\s-]*(\d[\s-]*){9}([\dX][\s-]*|(\d[\s-]*){4})$"),
    ),
    ("isbn10", Test::Pattern(r"^[\s-]*(\d[\s-]*){9}[\dX][\s-]*$")),
    ("isbn13", Test::Pattern(r"^[\s-]*(\d[\s-]*){13}$")),
    (
        "mac",
        Test::Pattern(r"(?i)^([\da-f]{2}([:-][\da-f]{2}){5,19}|[\da-f]{4}(\.[\da-f]{4}){2,9})$"),
    ),
    ("password", Test::Code(|_| true)),
    (
        "rgbcolor",
        Test::Pattern(r"^rgb\((\s*\d{1,3}\s*,){2}\s*\d{1,3}\s*\)$"),
    ),
    ("ssn", Test::Pattern(r"^\d{3}[- ]\d{2}[- ]\d{4}$")),
    (
        "uri",
        Test::Pattern(r"^(\*$|/|[A-Za-z][A-Za-z\d+.-]*:)[^\x00-\x1f\x7f]*$"),
    ),
    (
        "uuid",
        Test::Pattern(r"(?i)^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$"),
    ),
    (
        "uuid3",
        Test::Pattern(r"(?i)^[\da-f]{8}-?[\da-f]{4}-?3[\da-f]{3}-?[\da-f]{4}-?[\da-f]{12}$"),
    ),
    (
        "uuid4",
        Test::Pattern(r"(?i)^[\da-f]{8}-?[\da-f]{4}-?4[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12}$"),
    ),
    (
        "uuid5",
        Test::Pattern(r"(?i)^[\da-f]{8}-?[\da-f]{4}-?5[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12}$"),
    ),
];

fn test_of(format: &str) -> Option<Test> {
    FORMATS
        .iter()
        .find(|(name, _)| format.bytes().filter(|b| *b != b'-').eq(name.bytes()))
        .map(|(_, test)| *test)
}

pub fn is_known(format: &str) -> bool {
    !format.is_empty() && test_of(format).is_some()
}

/// Where the server's own test is more involved (checksums, mail headers), this one is the more lenient.
pub(super) fn admits(format: &str, text: &str, patterns: &Patterns) -> bool {
    match test_of(format) {
        Some(Test::Code(test)) => test(text),
        Some(Test::Pattern(pattern)) => patterns.matches(pattern, text) != Some(false),
        None => true,
    }
}

/// Padded standard base64. Go skips line breaks, and does not mind stray bits in the last character.
pub fn is_base64(text: &str) -> bool {
    let symbols = || text.bytes().filter(|b| !b"\r\n".contains(b));
    let padding = symbols().rev().take_while(|b| *b == b'=').count();
    let digits = symbols()
        .take_while(|b| b.is_ascii_alphanumeric() || b"+/".contains(b))
        .count();
    padding <= 2 && digits + padding == symbols().count() && (digits + padding).is_multiple_of(4)
}

/// A number of exactly this many digits.
fn digits(text: &str, count: usize) -> Option<u32> {
    text.parse()
        .ok()
        .filter(|_| text.len() == count && !text.starts_with('+'))
}

fn is_date(text: &str) -> bool {
    let [year, month, day] = text.split('-').collect::<Vec<_>>()[..] else {
        return false;
    };
    let (Some(year), Some(month), Some(day)) = (digits(year, 4), digits(month, 2), digits(day, 2))
    else {
        return false;
    };
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    let last_day = match month {
        2 => 28 + u32::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    (1..=12).contains(&month) && (1..=last_day).contains(&day)
}

/// RFC 3339.
pub fn is_time(text: &str) -> bool {
    let is_clock = |text: &str, limits: &[u32]| {
        let is_within =
            |(part, limit): (&str, &u32)| digits(part, 2).is_some_and(|number| number <= *limit);
        text.split(':').count() == limits.len() && text.split(':').zip(limits).all(is_within)
    };
    let Some((date, time)) = text.split_once('T') else {
        return false;
    };
    let (clock, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(0));
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    is_date(date)
        && is_clock(clock, &[23, 59, 59])
        && (!fraction.is_empty() && fraction.bytes().all(|b| b.is_ascii_digit()))
        && (zone == "Z"
            || zone
                .strip_prefix(['+', '-'])
                .is_some_and(|offset| is_clock(offset, &[24, 60])))
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        let is_allowed =
            |it: char| it.is_alphanumeric() || !it.is_ascii() || "-$+<=>^`|~".contains(it);
        (1..=63).contains(&label.len()) && !label.starts_with('-') && label.chars().all(is_allowed)
    };
    let ends_in_letters =
        |(_, last): (&str, &str)| last.chars().count() > 1 && last.chars().all(char::is_alphabetic);
    text.len() <= 255
        && text.split('.').all(is_label)
        && text.rsplit_once('.').is_none_or(ends_in_letters)
}

/// An IP address. Kubernetes has always let IPv4 parts start with zeros.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text
            .parse::<IpAddr>()
            .ok()
            .map(|address| address.to_canonical());
    }
    let parts: Option<Vec<u8>> = text
        .split('.')
        .map(|part| part.parse().ok().filter(|_| !part.starts_with('+')))
        .collect();
    <[u8; 4]>::try_from(parts?)
        .ok()
        .map(|octets| Ipv4Addr::from(octets).into())
}

/// An address and the length of its network prefix.
pub fn parse_cidr(text: &str) -> Option<(IpAddr, u32)> {
    let (address, length) = text.split_once('/')?;
    let most = if address.contains(':') { 128 } else { 32 };
    Some((
        parse_ip(address)?,
        length
            .parse()
            .ok()
            .filter(|bits| *bits <= most && !length.starts_with('+'))?,
    ))
}
