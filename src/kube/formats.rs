//! The string formats that the server checks, and the parsers that built-in fields share with them.
//!
//! This follows `pkg/validation/strfmt` in kube-openapi.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::pattern::{GoPattern, Patterns};

/// The `format` of a schema.
#[derive(Debug)]
pub struct StringFormat {
    name: String,
    /// `None` for a format that the server ignores.
    test: Option<FormatTest<GoPattern>>,
}

#[derive(Debug)]
enum FormatTest<P> {
    Function(fn(&str) -> bool),
    Pattern(P),
}

impl StringFormat {
    pub fn new(name: &str, patterns: &Patterns) -> Self {
        let test = test_of(name).map(|test| match test {
            FormatTest::Function(function) => FormatTest::Function(function),
            FormatTest::Pattern(source) => FormatTest::Pattern(patterns.get(source)),
        });
        let name = name.into();
        Self { name, test }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_known(&self) -> bool {
        self.test.is_some()
    }

    /// Where the server's own test is more involved (checksums, mail headers), this one is the more lenient.
    pub fn admits(&self, text: &str) -> bool {
        match &self.test {
            Some(FormatTest::Function(function)) => function(text),
            Some(FormatTest::Pattern(pattern)) => pattern.matches(text) != Some(false),
            None => true,
        }
    }
}

/// The server looks a format up by its name without dashes.
fn test_of(format: &str) -> Option<FormatTest<&'static str>> {
    use FormatTest::{Function, Pattern};
    Some(match format.replace('-', "").as_str() {
        "bsonobjectid" => Pattern("^[[:xdigit:]]{24}$"),
        "byte" => Function(is_one_line_of_base64),
        "cidr" => Function(|text| parse_cidr(text).is_some()),
        "creditcard" => Function(is_card_number),
        "date" => Function(is_date),
        "datetime" => Function(|text| is_time(&text.to_ascii_uppercase())),
        "duration" => Pattern(r"^[-+]?0$|[\d.]\s*(?i:[nuµμmshdw])"),
        "email" => Pattern(r"[^@\s]@\s*[^@\s]"),
        "hexcolor" => Pattern("^#?([[:xdigit:]]{3}){1,2}$"),
        "hostname" => Function(is_hostname),
        "ipv4" => Function(|text| text.contains('.') && parse_ip(text).is_some()),
        "ipv6" => Function(|text| text.contains(':') && parse_ip(text).is_some()),
        "isbn" => Pattern(r"^[\s-]*(\d[\s-]*){9}([\dX][\s-]*|(\d[\s-]*){4})$"),
        "isbn10" => Pattern(r"^[\s-]*(\d[\s-]*){9}[\dX][\s-]*$"),
        "isbn13" => Pattern(r"^[\s-]*(\d[\s-]*){13}$"),
        "mac" => Pattern(r"(?i)^([\da-f]{2}([:-][\da-f]{2}){5,19}|[\da-f]{4}(\.[\da-f]{4}){2,9})$"),
        "password" => Function(|_| true),
        "rgbcolor" => Pattern(r"^rgb\((\s*\d{1,3}\s*,){2}\s*\d{1,3}\s*\)$"),
        "ssn" => Pattern(r"^\d{3}[- ]\d{2}[- ]\d{4}$"),
        "uri" => Pattern(r"^(\*$|/|[A-Za-z][A-Za-z\d+.-]*:)[^\x00-\x1f\x7f]*$"),
        "uuid" => Function(is_uuid),
        "uuid3" => Pattern(r"(?i)^[\da-f]{8}-?[\da-f]{4}-?3[\da-f]{3}-?[\da-f]{4}-?[\da-f]{12}$"),
        "uuid4" => {
            Pattern(r"(?i)^[\da-f]{8}-?[\da-f]{4}-?4[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12}$")
        }
        "uuid5" => {
            Pattern(r"(?i)^[\da-f]{8}-?[\da-f]{4}-?5[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12}$")
        }
        _ => return None,
    })
}

/// Whether the server checks this format. It ignores any other.
pub fn is_known(format: &str) -> bool {
    test_of(format).is_some()
}

pub fn is_one_line_of_base64(text: &str) -> bool {
    !text.is_empty() && !text.contains(['\r', '\n']) && is_base64(text)
}

/// The dashes between its groups may be left out.
pub fn is_uuid(text: &str) -> bool {
    let mut rest = text;
    for (group, length) in [8, 4, 4, 4, 12].into_iter().enumerate() {
        if group > 0 {
            rest = rest.strip_prefix('-').unwrap_or(rest);
        }
        match rest.split_at_checked(length) {
            Some((digits, after)) if digits.bytes().all(|b| b.is_ascii_hexdigit()) => rest = after,
            _ => return false,
        }
    }
    rest.is_empty()
}

fn is_card_number(text: &str) -> bool {
    (13..=19).contains(&text.bytes().filter(u8::is_ascii_digit).count())
}

/// Padded standard base64. Go skips line breaks, and does not mind stray bits in the last character.
pub fn is_base64(text: &str) -> bool {
    let symbols = || text.bytes().filter(|b| !b"\r\n".contains(b));
    let padding = symbols().rev().take_while(|b| *b == b'=').count();
    let digits = symbols()
        .take_while(|b| b.is_ascii_alphanumeric() || b"+/".contains(b))
        .count();
    let length = digits + padding;
    padding <= 2 && length == symbols().count() && length.is_multiple_of(4)
}

/// Unlike `str::parse`, this takes no `+`.
fn unsigned<N: std::str::FromStr>(text: &str) -> Option<N> {
    if text.starts_with('+') {
        return None;
    }
    text.parse().ok()
}

/// A number of exactly this many digits.
fn digits(text: &str, count: usize) -> Option<u32> {
    if text.len() != count {
        return None;
    }
    unsigned(text)
}

pub fn is_date(text: &str) -> bool {
    let [year, month, day] = text.split('-').collect::<Vec<_>>()[..] else {
        return false;
    };
    match (digits(year, 4), digits(month, 2), digits(day, 2)) {
        (Some(year), Some(month @ 1..=12), Some(day)) => (1..=days_in(year, month)).contains(&day),
        _ => false,
    }
}

fn days_in(year: u32, month: u32) -> u32 {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        2 if is_leap => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// RFC 3339.
pub fn is_time(text: &str) -> bool {
    let Some((date, time)) = text.split_once('T') else {
        return false;
    };
    let Some(zone_start) = time.find(['Z', '+', '-']) else {
        return false;
    };
    let (clock, zone) = time.split_at(zone_start);
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let is_fraction = !fraction.is_empty() && fraction.bytes().all(|b| b.is_ascii_digit());
    is_date(date) && is_clock(clock, &[23, 59, 59]) && is_fraction && is_zone(zone)
}

/// Two-digit numbers with `:` between them, one for each limit and none above it.
fn is_clock(text: &str, limits: &[u32]) -> bool {
    let mut parts = text.split(':').zip(limits);
    text.split(':').count() == limits.len()
        && parts.all(|(part, limit)| digits(part, 2).is_some_and(|number| number <= *limit))
}

fn is_zone(text: &str) -> bool {
    match text.strip_prefix(['+', '-']) {
        Some(offset) => is_clock(offset, &[24, 60]),
        None => text == "Z",
    }
}

fn is_hostname(text: &str) -> bool {
    let ends_well = match text.rsplit_once('.') {
        Some((_, last)) => last.chars().count() > 1 && last.chars().all(char::is_alphabetic),
        None => true,
    };
    text.len() <= 255 && text.split('.').all(is_host_label) && ends_well
}

fn is_host_label(label: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || !c.is_ascii() || "-$+<=>^`|~".contains(c);
    (1..=63).contains(&label.len()) && !label.starts_with('-') && label.chars().all(is_allowed)
}

/// An IP address. Kubernetes has always let IPv4 parts start with zeros.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        let address: IpAddr = text.parse().ok()?;
        return Some(address.to_canonical());
    }
    let parts: Vec<u8> = text.split('.').map(unsigned).collect::<Option<_>>()?;
    let octets: [u8; 4] = parts.try_into().ok()?;
    Some(Ipv4Addr::from(octets).into())
}

/// An address and the length of its network prefix.
pub fn parse_cidr(text: &str) -> Option<(IpAddr, u32)> {
    let (address, length) = text.split_once('/')?;
    let longest = if address.contains(':') { 128 } else { 32 };
    let length = unsigned(length).filter(|bits| *bits <= longest)?;
    Some((parse_ip(address)?, length))
}

/// The first address of the network with this prefix.
pub fn masked(address: IpAddr, prefix_length: u32) -> IpAddr {
    match address {
        IpAddr::V4(address) => {
            Ipv4Addr::from_bits(address.to_bits() & !u32::MAX.unbounded_shr(prefix_length)).into()
        }
        IpAddr::V6(address) => {
            Ipv6Addr::from_bits(address.to_bits() & !u128::MAX.unbounded_shr(prefix_length)).into()
        }
    }
}
