//! The Pod Security profile of an App. Doc comments on these types are the descriptions that editors show.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::server::pod_security::Level;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PodSecurity {
    /// Refuses pods that reach into their node, as by host paths or privileged containers. It changes nothing.
    Baseline,
    /// Also makes pods run as a user other than root, with a seccomp profile, no capabilities and no way to gain any.
    Restricted,
}

impl PodSecurity {
    pub fn level(self) -> Level {
        match self {
            Self::Baseline => Level::Baseline,
            Self::Restricted => Level::Restricted,
        }
    }
}
