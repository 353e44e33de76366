//! Softens a finding where the target is newer than the schemas at hand.

use crate::diagnostic::{Diagnostic, Severity};
use crate::kube::KubeVersion;
use crate::kube::gates::Features;
use crate::schema::Release;

/// The release that an object is checked for, and the one whose schemas it is checked with.
#[derive(Clone, Copy)]
pub struct Versions {
    pub target: KubeVersion,
    pub features: Features,
    schemas: KubeVersion,
}

impl Versions {
    pub fn of(release: &Release) -> Self {
        Self {
            target: release.version(),
            features: release.features(),
            schemas: release.schema_version(),
        }
    }
}

/// For what the catalogue does not know: an error, but only a warning if the target may know more.
pub fn unless_newer(problem: Diagnostic, versions: Versions) -> Diagnostic {
    let Versions {
        target, schemas, ..
    } = versions;
    if target <= schemas {
        return problem;
    }
    let doubt = format!("dryrig has the schemas of {schemas}; this may be new in {target}");
    let help = match problem.help() {
        Some(help) => format!("{help} {doubt}"),
        None => doubt,
    };
    problem.with_severity(Severity::Warning).with_help(help)
}
