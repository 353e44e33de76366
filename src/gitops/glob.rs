//! The globs that Flux and Argo CD objects hold.

use globset::{GlobBuilder, GlobMatcher};

// `globset` panics on a glob whose regular expression is too large or too deep. These keep well clear of that.
const LONGEST: usize = 4096;
const MOST_BRACES: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Star {
    StopsAtSlashes,
    MatchesSlashes,
}

/// An error says what is wrong with the pattern.
pub fn compile(pattern: &str, star: Star) -> Result<GlobMatcher, String> {
    if pattern.len() > LONGEST || pattern.matches('{').count() > MOST_BRACES {
        return Err(format!(
            "this glob is over the limit of {LONGEST} bytes or {MOST_BRACES} pairs of braces"
        ));
    }
    let glob = GlobBuilder::new(pattern)
        .literal_separator(star == Star::StopsAtSlashes)
        .backslash_escape(true)
        .build()
        .map_err(|error| error.to_string())?;
    Ok(glob.compile_matcher())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested(depth: usize) -> String {
        format!("{}b{}", "{a,*".repeat(depth), "}".repeat(depth))
    }

    #[test]
    fn the_largest_globs_compile_and_larger_ones_are_refused() {
        let matches = |pattern: String| {
            compile(&pattern, Star::StopsAtSlashes).map(|glob| glob.is_match("b"))
        };
        assert_eq!(matches(nested(MOST_BRACES)), Ok(true));
        assert_eq!(matches("?".repeat(LONGEST)), Ok(false));
        assert!(matches(nested(300)).is_err());
        assert!(matches("?".repeat(500_000)).is_err());
    }
}
