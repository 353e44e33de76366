//! Regular expressions in Go's syntax, each built once and only when a value is first matched against it.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::go_regexp::translate;

/// Go's own limit, which is far above the `regex` crate's default.
const COMPILED_BYTES: usize = 128 << 20;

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
    regex: OnceLock<Option<Regex>>,
}

impl GoPattern {
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// `None` if the pattern cannot be compiled.
    pub fn matches(&self, text: &str) -> Option<bool> {
        Some(self.regex()?.is_match(text))
    }

    /// `None` if the pattern cannot be compiled.
    pub fn regex(&self) -> Option<&Regex> {
        self.0
            .regex
            .get_or_init(|| go_regex(self.source()))
            .as_ref()
    }
}

/// `None` if Go cannot compile the pattern.
pub fn go_regex(source: &str) -> Option<Regex> {
    let translated = translate(source).ok()?;
    RegexBuilder::new(&translated)
        .size_limit(COMPILED_BYTES)
        .build()
        .ok()
}

/// Gives the same [`GoPattern`] for the same text, since one pattern often stands in hundreds of fields.
/// Clones share one set.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Arc<Mutex<HashMap<String, GoPattern>>>);

impl Patterns {
    pub fn get(&self, source: &str) -> GoPattern {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = known.get(source) {
            return pattern.clone();
        }
        let pattern = GoPattern(Arc::new(LazyRegex {
            source: source.into(),
            regex: OnceLock::new(),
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
    fn what_go_refuses_is_refused() {
        let refused = r"(?=a) (?<!a)b (a)\1 a** a*+ *a (a a) [a [z-a] [a-\d] \u0041 a{1001} (a{50}){50} \Z (?x)a \p{Nope} \";
        for pattern in refused.split(' ') {
            assert!(check_pattern(pattern).is_err(), "{pattern}");
        }
    }
}
