//! Ranges of chart versions, as Helm, Flux and Argo CD read them. It follows `constraints.go` of Masterminds/semver.

use std::sync::LazyLock;

use regex::Regex;
use semver::{Prerelease, Version};

/// Alternatives, in each of which all bounds must hold.
pub struct VersionRange(Vec<Vec<Bound>>);

struct Bound {
    operator: String,
    /// The parts that are left open count as zero.
    version: Version,
    /// How many of the three numbers are written.
    given: usize,
}

/// It also takes a leading `v`, and a version with fewer than three numbers.
pub fn parse_version(text: &str) -> Option<Version> {
    let (version, given) = parse_partial(text)?;
    (given > 0).then_some(version)
}

fn parse_partial(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (text, _build) = text.split_once('+').unwrap_or((text, ""));
    let (core, prerelease) = text.split_once('-').unwrap_or((text, ""));
    let mut numbers = [0; 3];
    let mut given = 0;
    for part in core
        .split('.')
        .take_while(|part| !matches!(*part, "x" | "X" | "*"))
    {
        *numbers.get_mut(given)? = part.parse().ok()?;
        given += 1;
    }
    let mut version = Version::new(numbers[0], numbers[1], numbers[2]);
    version.pre = Prerelease::new(prerelease).ok()?;
    Some((version, given))
}

impl VersionRange {
    /// An empty text is `*`.
    pub fn parse(text: &str) -> Option<Self> {
        static SPAN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\S+)\s+-\s+(\S+)").expect("the pattern is valid"));
        static BOUND: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"([=!<>~^]*)\s*([^\s,=!<>~^]+)").expect("the pattern is valid")
        });
        let mut alternatives = Vec::new();
        for alternative in SPAN.replace_all(text, ">=$1 <=$2").split("||") {
            let mut bounds = Vec::new();
            for written in BOUND.captures_iter(alternative) {
                let (version, given) = parse_partial(&written[2])?;
                bounds.push(Bound {
                    operator: written[1].to_owned(),
                    version,
                    given,
                });
            }
            alternatives.push(bounds);
        }
        Some(Self(alternatives))
    }

    /// A prerelease fits only an alternative that names one.
    pub fn holds(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            let takes_prereleases = bounds.iter().any(|bound| !bound.version.pre.is_empty());
            (takes_prereleases || version.pre.is_empty())
                && bounds.iter().all(|bound| bound.holds(version))
        })
    }
}

impl Bound {
    fn holds(&self, version: &Version) -> bool {
        let numbers = |version: &Version| [version.major, version.minor, version.patch];
        let shares = |count: usize| numbers(version)[..count] == numbers(&self.version)[..count];
        let is_equal = match self.given {
            3 => *version == self.version,
            given => shares(given),
        };
        let is_at_least = *version >= self.version;
        match self.operator.as_str() {
            "" | "=" => is_equal,
            "!=" => !is_equal,
            ">" => is_at_least && !is_equal,
            ">=" | "=>" => is_at_least,
            "<" => !is_at_least,
            "<=" | "=<" => !is_at_least || is_equal,
            "~" | "~>" => is_at_least && shares(self.given.min(2)),
            "^" => {
                let zeros = numbers(&self.version)
                    .iter()
                    .take_while(|number| **number == 0)
                    .count();
                is_at_least && shares(self.given.min(zeros + 1))
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_has_its_edges() {
        for (range, inside, outside) in [
            ("", "9.0.0", "1.0.0-rc.1"),
            ("1.x", "1.10.0", "2.0.0"),
            ("v1.2", "1.2.9", "1.3.0"),
            ("~1.2.3", "1.2.9", "1.3.0"),
            ("^1.2", "1.9.0", "1.1.0"),
            ("^0.2.3", "0.2.9", "0.3.0"),
            ("^0.0.3", "0.0.3", "0.0.4"),
            (">= 1, <2", "1.5.0", "2.0.0"),
            (">1.2", "1.3.0", "1.2.9"),
            ("<=1.2", "1.2.9", "1.3.0"),
            ("1.0 - 1.4", "1.4.5", "1.5.0"),
            ("<1 || >=3 !=3.1.0", "3.0.0", "3.1.0"),
            (">=1.0.0-0", "2.0.0-rc.1", "0.9.0"),
        ] {
            let parsed = VersionRange::parse(range).unwrap();
            assert!(parsed.holds(&parse_version(inside).unwrap()), "{range}");
            assert!(!parsed.holds(&parse_version(outside).unwrap()), "{range}");
        }
        assert!(VersionRange::parse("latest").is_none());
    }
}
