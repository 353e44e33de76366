//! Regular expressions in Go's syntax, each built only when a value is first matched against it.
//!
//! A Unicode class compiles to tens of kilobytes, and a counted repetition multiplies that. Nearly every text is ASCII, so a
//! pattern is first built for those characters alone. One that is too large to keep is built for the text at hand.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
pub use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use super::go_regexp::translate;

/// Go's own limit, which is far above the `regex` crate's default.
const COMPILED_BYTES: usize = 128 << 20;
/// Once the built patterns of one set take this much memory, further ones are built anew for each value.
const MOST_KEPT_BYTES: usize = 32 << 20;
/// The largest pattern that is built for all of Unicode.
const MOST_UNICODE_BYTES: usize = 16 << 20;

/// Why Go cannot compile a pattern, if it cannot. Compiles nothing.
pub fn check_pattern(pattern: &str) -> Result<(), &'static str> {
    translate(pattern)?;
    Ok(())
}

/// A pattern as Go's `regexp` reads it. Clones share the work of building it.
#[derive(Clone, Debug)]
pub struct GoPattern(Arc<LazyRegex>);

#[derive(Debug)]
struct LazyRegex {
    source: String,
    /// Each of these holds `None` if the pattern cannot be compiled within its limit.
    for_ascii: OnceLock<Option<Regex>>,
    for_unicode: OnceLock<Option<Regex>>,
    kept: Arc<KeptBytes>,
}

/// The memory that the patterns of one set have been granted.
#[derive(Debug, Default)]
struct KeptBytes {
    for_ascii: AtomicUsize,
    for_unicode: AtomicUsize,
}

impl GoPattern {
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// `None` if the pattern cannot be compiled.
    pub fn matches(&self, text: &str) -> Option<bool> {
        Some(self.regex_for(text)?.is_match(text))
    }

    /// A regular expression that is right for this text, and perhaps for no other. `None` if it cannot be compiled.
    pub fn regex_for(&self, text: &str) -> Option<Cow<'_, Regex>> {
        let lazy = &*self.0;
        let source = &lazy.source;
        let kept = if text.is_ascii() {
            keep(&lazy.for_ascii, &lazy.kept.for_ascii, || {
                go_regex_for(source, "")
            })
        } else {
            keep(&lazy.for_unicode, &lazy.kept.for_unicode, || {
                build(&parse(source)?, MOST_UNICODE_BYTES)
            })
        };
        match kept {
            Some(regex) => Some(Cow::Borrowed(regex)),
            None => go_regex_for(source, text).map(Cow::Owned),
        }
    }
}

/// The regular expression in `slot`, which is built first if `kept_bytes` leaves room.
fn keep<'s>(
    slot: &'s OnceLock<Option<Regex>>,
    kept_bytes: &AtomicUsize,
    build: impl FnOnce() -> Option<Regex>,
) -> Option<&'s Regex> {
    if slot.get().is_none() && kept_bytes.load(Ordering::Relaxed) >= MOST_KEPT_BYTES {
        return None;
    }
    let kept = slot.get_or_init(|| {
        let regex = build();
        // A failed attempt counts too, since it may take as long as a large success.
        let bytes = regex
            .as_ref()
            .map_or(MOST_UNICODE_BYTES / 2, Regex::memory_usage);
        kept_bytes.fetch_add(bytes, Ordering::Relaxed);
        regex
    });
    kept.as_ref()
}

/// For a pattern that is matched against many texts, in a file that has few. `None` if Go cannot compile it.
#[cfg(feature = "cli")]
pub fn go_regex(source: &str) -> Option<regex::Regex> {
    let mut builder = regex::RegexBuilder::new(&translate(source).ok()?);
    builder.size_limit(COMPILED_BYTES).build().ok()
}

/// A regular expression that is right for this text and for any in ASCII. `None` if Go cannot compile the pattern.
pub fn go_regex_for(source: &str, text: &str) -> Option<Regex> {
    let others = text.chars().filter(|character| !character.is_ascii());
    let ranges = others.map(|character| ClassUnicodeRange::new(character, character));
    let alphabet = ClassUnicode::new(ranges.chain([ClassUnicodeRange::new('\0', '\x7F')]));
    build(&within(parse(source)?, &alphabet), COMPILED_BYTES)
}

fn parse(source: &str) -> Option<Hir> {
    regex_syntax::parse(&translate(source).ok()?).ok()
}

fn build(expression: &Hir, most_bytes: usize) -> Option<Regex> {
    // Values are short, so the engines that are slow to build would never pay for themselves.
    let config = Regex::config()
        .nfa_size_limit(Some(most_bytes))
        .onepass(false)
        .dfa(false)
        .auto_prefilter(false);
    Regex::builder()
        .configure(config)
        .build_from_hir(expression)
        .ok()
}

/// The expression with each of its classes cut down to these characters.
fn within(expression: Hir, alphabet: &ClassUnicode) -> Hir {
    let each_within = |parts: Vec<Hir>| {
        parts
            .into_iter()
            .map(|part| within(part, alphabet))
            .collect()
    };
    match expression.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Class(Class::Unicode(mut class)) => {
            class.intersect(alphabet);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(bytes) => Hir::class(bytes),
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            sub: Box::new(within(*repetition.sub, alphabet)),
            ..repetition
        }),
        HirKind::Capture(group) => within(*group.sub, alphabet),
        HirKind::Concat(parts) => Hir::concat(each_within(parts)),
        HirKind::Alternation(choices) => Hir::alternation(each_within(choices)),
    }
}

/// Gives the same [`GoPattern`] for the same text, since one pattern often stands in hundreds of fields.
/// Clones share one set.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    known: Arc<Mutex<HashMap<String, GoPattern>>>,
    kept: Arc<KeptBytes>,
}

impl Patterns {
    pub fn get(&self, source: &str) -> GoPattern {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = known.get(source) {
            return pattern.clone();
        }
        let pattern = GoPattern(Arc::new(LazyRegex {
            source: source.into(),
            for_ascii: OnceLock::new(),
            for_unicode: OnceLock::new(),
            kept: Arc::clone(&self.kept),
        }));
        known.insert(source.into(), pattern.clone());
        pattern
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_in_go() {
        let patterns = Patterns::default();
        for (pattern, matching, other) in [
            (r"^\d+$", "12", "١٢"),
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^a{,2}{$", "a{,2}{", "aa"),
            (r"^[[a]&&]$", "[&&]", "a"),
            (r"^[]a-]\<$", "-<", "-"),
            (r"^\Q.*\E\101\x42\t$", ".*AB\t", "xAB\t"),
            (r"(?i)^(?P<n>k)[[:digit:]]\p{^Greek}{2,}?$", "K1ab", "K1αβ"),
            (r"\bx\b", "éx", "ax"),
            (r"^[^\p{Cs}]\pL{0,300}$", "1é", "11"),
        ] {
            assert_eq!(
                patterns.get(pattern).matches(matching),
                Some(true),
                "{pattern}"
            );
            assert_eq!(
                patterns.get(pattern).matches(other),
                Some(false),
                "{pattern}"
            );
        }
    }

    #[test]
    fn a_repeated_unicode_class_stays_small() {
        let pattern = Patterns::default().get(r"^[\p{L}\p{N} ]{1,1000}$");
        for (text, is_match) in [
            ("a 1", true),
            ("Grüße 世界", true),
            ("a-1", false),
            ("a€", false),
        ] {
            assert_eq!(pattern.matches(text), Some(is_match), "{text}");
            assert!(
                pattern.regex_for(text).unwrap().memory_usage() < 1_000_000,
                "{text}"
            );
        }
    }

    #[test]
    fn an_everyday_pattern_is_built_once_for_any_text() {
        let pattern = Patterns::default().get(r"^[\p{L} ]{1,63}$");
        for text in ["plain", "Grüße", "世界"] {
            assert!(matches!(pattern.regex_for(text), Some(Cow::Borrowed(_))));
            assert_eq!(pattern.matches(text), Some(true));
        }
    }

    #[test]
    fn what_go_refuses_is_refused() {
        let refused = r"(?=a) (?<!a)b (a)\1 a** a*+ *a (a a) [a [z-a] [a-\d] \u0041 a{1001} (a{50}){50} \Z (?x)a \p{Nope} \";
        for pattern in refused.split(' ') {
            assert!(check_pattern(pattern).is_err(), "{pattern}");
        }
    }
}
