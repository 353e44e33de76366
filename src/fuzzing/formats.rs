//! The small syntaxes of Kubernetes and of Go: patterns, URLs, durations, times, schedules and string formats.

use std::sync::LazyLock;

use k8s_openapi::jiff::Timestamp;

use crate::cel::parse_timestamp;
use crate::kube::formats::{self, StringFormat};
use crate::kube::pattern::{Patterns, go_regex_for};
use crate::kube::url::Url;
use crate::kube::{duration, translate_regexp};
use crate::kustomize::normalised_timestamp;
use crate::server::cron_schedule;

const FORMAT_NAMES: &str = "bsonobjectid byte cidr creditcard date date-time duration email hexcolor hostname ipv4 ipv6 isbn \
                            isbn10 isbn13 mac rgbcolor ssn uri uuid uuid3 uuid4 uuid5";

static FORMATS: LazyLock<Vec<StringFormat>> = LazyLock::new(|| {
    let patterns = Patterns::default();
    let format = |name| StringFormat::new(name, &patterns);
    FORMAT_NAMES.split(' ').map(format).collect()
});

fn has_format(text: &str, name: &str) -> bool {
    let format = FORMATS.iter().find(|format| format.name() == name);
    format.expect("this is a known format").admits(text)
}

/// Whatever counts as a pattern of Go's is translated to one that the `regex` crate can read.
pub fn go_regexp(text: &str) -> bool {
    let Ok(translated) = translate_regexp(text) else {
        return false;
    };
    let mut parser = regex_syntax::ast::parse::ParserBuilder::new()
        .nest_limit(u32::MAX)
        .build();
    if let Err(fault) = parser.parse(&translated) {
        panic!("{text:?} is translated to {fault}");
    }
    true
}

/// The text is a pattern, a line feed and a value. Built for that value alone, the pattern gives its usual answer.
pub fn narrowed_regexp(text: &str) -> bool {
    // A larger pattern takes too long to build in full.
    const COMPILED_BYTES: usize = 64 * 1024;
    let Some((pattern, value)) = text.split_once('\n') else {
        return false;
    };
    let Ok(translated) = translate_regexp(pattern) else {
        return false;
    };
    let mut builder = regex::RegexBuilder::new(&translated);
    let Ok(full) = builder.size_limit(COMPILED_BYTES).build() else {
        return false;
    };
    let narrowed = go_regex_for(pattern, value).map(|regex| regex.is_match(value));
    assert_eq!(narrowed, Some(full.is_match(value)), "{text:?}");
    true
}

/// A URL's host is its name and its port, and its escaped path is escaped to itself.
pub fn url(text: &str) -> bool {
    let Some(url) = Url::parse(text) else {
        return false;
    };
    assert!(url.host.contains(url.hostname()) && url.host.ends_with(url.port()));
    assert!(url.query_pairs().len() <= text.len());
    let path = url.escaped_path();
    if path.starts_with('/') {
        let again = Url::parse(&format!("a://b{path}")).map(|url| url.escaped_path());
        assert_eq!(again, Some(path), "{text:?}");
    }
    true
}

/// A duration of Go's is one in a schema and in a schedule too, and its nanoseconds spell the same one.
pub fn duration(text: &str) -> bool {
    let length = duration::nanoseconds(text);
    let in_schedule = cron_schedule(&format!("@every {text}"));
    assert_eq!(in_schedule.is_ok(), length.is_some(), "{text:?}");
    let Some(in_schema) = duration::nanoseconds_in_schema(text) else {
        assert_eq!(length, None);
        return false;
    };
    assert!(has_format(text, "duration"), "{text:?}");
    assert!(length.is_none_or(|length| length == in_schema));
    assert_eq!(
        duration::nanoseconds(&format!("{in_schema}ns")),
        Some(in_schema)
    );
    true
}

/// CEL reads a time as `jiff` does. kustomize's form of a time is RFC 3339, and is left as it is.
pub fn timestamp(text: &str) -> bool {
    let instant = parse_timestamp(text);
    if let (Some(instant), Ok(other)) = (instant, text.parse::<Timestamp>()) {
        assert_eq!(instant, other.as_nanosecond(), "{text:?}");
    }
    let Some(normal) = normalised_timestamp(text) else {
        return instant.is_some();
    };
    assert!(formats::is_time(&normal), "{text:?} becomes {normal:?}");
    assert_eq!(normalised_timestamp(&normal).as_ref(), Some(&normal));
    assert!(
        instant.is_none() || instant == parse_timestamp(&normal),
        "{text:?}"
    );
    true
}

/// Each field of a schedule is valid whatever the others are.
pub fn schedule(text: &str) -> bool {
    if cron_schedule(text).is_err() {
        return false;
    }
    let fields: Vec<&str> = text.split_whitespace().collect();
    if fields.len() == 5 {
        for (position, field) in fields.into_iter().enumerate() {
            let mut alone = ["*"; 5];
            alone[position] = field;
            assert_eq!(cron_schedule(&alone.join(" ")), Ok(()), "{text:?}");
        }
    }
    true
}

/// A narrow format admits only what its wider one does, and an address is read as the standard library reads it.
pub fn string_format(text: &str) -> bool {
    for (narrow, wide) in [
        ("uuid3", "uuid"),
        ("uuid4", "uuid"),
        ("uuid5", "uuid"),
        ("isbn10", "isbn"),
        ("isbn13", "isbn"),
    ] {
        assert!(
            !has_format(text, narrow) || has_format(text, wide),
            "{text:?}"
        );
    }
    if let Ok(address) = text.parse::<core::net::IpAddr>() {
        assert_eq!(formats::parse_ip(text), Some(address.to_canonical()));
    }
    if let Some((address, length)) = formats::parse_cidr(text) {
        let network = formats::masked(address, length);
        assert_eq!(formats::masked(network, length), network);
    }
    let admitting = FORMATS.iter().filter(|format| format.admits(text));
    admitting.count() > 0
}

#[cfg(test)]
mod tests {
    use crate::fuzzing::sample::holds;
    use crate::testing::sequence_of;

    #[test]
    fn go_regexp() {
        const ATOMS: &[&str] = &[
            "a",
            "{",
            "[]a-]",
            r"\pL",
            r"\Qa.\E",
            "(?i:a|)",
            "(?P<n>.)",
            r"\b",
            "[[:^word:]]",
        ];
        const FLAGS: &[&str] = &["", "", "", "(?i)", "(?ii)", "(?s-s)", "(?)"];
        const REPEATS: &[&str] = &["", "*", "+?", "{2}", "{1,}"];
        let grammatical = sequence_of(&[FLAGS, ATOMS, FLAGS, REPEATS, ATOMS, REPEATS]);
        let tokens = &[
            "a", "(", "(?", "i", "-", ":", ")", "[", "]", "\\", "*", "{1}", "|",
        ];
        holds(super::go_regexp, grammatical, tokens);
    }

    #[test]
    fn narrowed_regexp() {
        const ATOMS: &[&str] = &["k", "é", ".", "[^a]", r"\p{Greek}", r"\W*", r"\b", "(é|)"];
        const VALUES: &[&str] = &["", "k", "É", "é", "α", "\u{212a}"];
        let grammatical = sequence_of(&[&["^", "(?i)"], ATOMS, ATOMS, &["\n"], VALUES, VALUES]);
        let tokens = &["é", "[", "^", "]", "*", "$", "\n"];
        holds(super::narrowed_regexp, grammatical, tokens);
    }

    #[test]
    fn url() {
        let grammatical = sequence_of(&[
            &["https://", "A+b://u:p@", "//"],
            &["a.b", "[::1]", "é%25", ""],
            &["", ":", ":80"],
            &["", "/", "/a b", "/%2f%C3", "/é"],
            &["", "?a=b+c&;&%", "#%41"],
        ]);
        let tokens = &[
            "a", ":", "/", "//", "@", "[", "]", "%", "25", "?", "#", "*", "é",
        ];
        holds(super::url, grammatical, tokens);
    }

    #[test]
    fn duration() {
        const NUMBERS: &[&str] = &[
            "0",
            "1",
            "1.5",
            ".5",
            "1.2.3",
            "2562047",
            "9223372036854775807",
        ];
        const UNITS: &[&str] = &["ns", "µs", "s", "m", "h", " days"];
        let grammatical = sequence_of(&[&["", "-", "+"], NUMBERS, UNITS, NUMBERS, UNITS]);
        holds(
            super::duration,
            grammatical,
            &["0", "9", ".", "-", "s", "μs", "h", "w", " "],
        );
    }

    #[test]
    fn timestamp() {
        let grammatical = sequence_of(&[
            &["0001-01-01", "2024-02-29", "9999-12-31", "2001-1-1"],
            &["T00:00:00", "T23:59:59", "t1:2:3"],
            &["", ".5", ",50", ".0123456789"],
            &["Z", "+00:00", "-07:30", "+24:00"],
        ]);
        let tokens = &[
            "2024-02-29",
            "T",
            " ",
            "10:00:00",
            ".",
            "1",
            "Z",
            "+",
            "-",
            "01:00",
        ];
        holds(super::timestamp, grammatical, tokens);
    }

    #[test]
    fn schedule() {
        let grammatical = sequence_of(&[
            &["", "TZ=UTC ", "CRON_TZ=Europe/Paris "],
            &["* ", "*/5 ", "0,30 "],
            &["? ", "1-23/2 ", "0\t"],
            &["* ", "31 "],
            &["* ", "JAN-dec "],
            &["*", "sun", "1-5", "7"],
        ]);
        let tokens = &[
            "* ", "1", "-", "/", ",", " ", "@daily", "@every ", "1h", "TZ=",
        ];
        holds(super::schedule, grammatical, tokens);
    }

    #[test]
    fn string_format() {
        let grammatical = sequence_of(&[
            &[
                "10.0.0.1",
                "010.0.0.1",
                "::ffff:1.2.3.4",
                "fe80::1",
                "0-306-40615-2",
                "01234567-89ab-4def-8123-456789abcdef",
            ],
            &["", "", "/0", "/24", "/128"],
        ]);
        let tokens = &["1", "ff", ".", ":", "::", "/", "-", "=", "@", "é"];
        holds(super::string_format, grammatical, tokens);
    }
}
