//! The version number of a Kubernetes release.

use std::fmt;
use std::str::FromStr;

/// A release, to its minor number: patch releases do not change APIs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KubeVersion(u16);

impl KubeVersion {
    /// The release whose schemas are embedded in full, and the default target.
    pub const CATALOG: Self = Self(34);
    /// The releases from `OLDEST` to `NEWEST` are embedded as differences from that.
    pub const OLDEST: Self = Self(21);
    pub const NEWEST: Self = Self(37);

    pub fn all_known() -> impl Iterator<Item = Self> {
        (Self::OLDEST.0..=Self::NEWEST.0).map(Self)
    }

    #[must_use]
    pub fn nearest_known(self) -> Self {
        self.clamp(Self::OLDEST, Self::NEWEST)
    }

    pub const fn v1(minor: u16) -> Self {
        Self(minor)
    }

    #[must_use]
    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

impl Default for KubeVersion {
    fn default() -> Self {
        Self::CATALOG
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "1.{}", self.0)
    }
}

impl FromStr for KubeVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match minor_number(text) {
            Some(minor) => Ok(Self(minor)),
            None => Err(format!(
                "`{text}` is not a Kubernetes version such as 1.34 or v1.29.4-eks-1a2b"
            )),
        }
    }
}

fn minor_number(version: &str) -> Option<u16> {
    let version = version.strip_prefix('v').unwrap_or(version);
    let from_minor = version.strip_prefix("1.")?;
    from_minor.split(['.', '-', '+']).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::KubeVersion;

    #[test]
    fn vendors_spellings_are_understood() {
        for text in [
            "1.29",
            "v1.29.4",
            "v1.29.4-eks-1a2b",
            "1.29+",
            "v1.29.1+k3s1",
        ] {
            assert_eq!(text.parse(), Ok(KubeVersion::v1(29)), "{text}");
        }
        for text in ["", "29", "2.1", "1.x", "latest"] {
            assert!(text.parse::<KubeVersion>().is_err(), "{text}");
        }
    }
}
