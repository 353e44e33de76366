//! A level with its version, as a Namespace's labels and `--pod-security` name them.

use std::fmt;
use std::str::FromStr;

use super::checks::Level;
use crate::kube::KubeVersion;

/// The default is `privileged`, which allows everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    pub level: Option<Level>,
    /// `None` for `latest`.
    pub version: Option<KubeVersion>,
}

impl Profile {
    pub fn of(level: &str, version: &str) -> Result<Self, &'static str> {
        let level = match level {
            "privileged" => None,
            "baseline" => Some(Level::Baseline),
            "restricted" => Some(Level::Restricted),
            _ => return Err("the level must be privileged, baseline or restricted"),
        };
        let pinned = version
            .parse::<KubeVersion>()
            .ok()
            .filter(|pinned| version == format!("v{pinned}"));
        if pinned.is_none() && version != "latest" {
            return Err("the version must be `latest`, or one such as v1.34");
        }
        Ok(Self {
            level,
            version: pinned,
        })
    }
}

/// Reads `LEVEL` or `LEVEL:VERSION`, which is how the server's messages write one.
impl FromStr for Profile {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (level, version) = text.split_once(':').unwrap_or((text, "latest"));
        Ok(Self::of(level, version)?)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.level, self.version) {
            (None, _) => out.write_str("privileged"),
            (Some(level), None) => write!(out, "{level}"),
            (Some(level), Some(version)) => write!(out, "{level}:v{version}"),
        }
    }
}
