//! Softens a finding where the target is newer than the schemas at hand.

use crate::diagnostic::{Diagnostic, Severity};
use crate::kube::KubeVersion;

/// For what the catalogue does not know: an error, but only a warning if the target may know more.
pub fn unless_newer(problem: Diagnostic, target: KubeVersion) -> Diagnostic {
    let known = KubeVersion::CATALOG;
    if target <= known {
        return problem;
    }
    let doubt = format!("dryrig has the schemas of {known}; this may be new in {target}");
    let help = match problem.help() {
        Some(help) => format!("{help} {doubt}"),
        None => doubt,
    };
    problem.with_severity(Severity::Warning).with_help(help)
}
