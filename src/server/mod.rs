//! The API server's stages, in its order.

pub mod codes;
mod decode;
mod node;
mod object;
mod rules;
mod served;

pub use decode::check_value;
pub use object::{Checked, Checker};

use crate::diagnostic::{Diagnostic, Severity};
use crate::kube::KubeVersion;

/// For what the catalogue does not know: an error, but only a warning if the target may know more.
fn unless_newer(problem: Diagnostic, release: KubeVersion) -> Diagnostic {
    if release <= KubeVersion::CATALOG {
        return problem;
    }
    let doubt = format!(
        "dryrig has the schemas of {}; this may be new in {release}",
        KubeVersion::CATALOG
    );
    let help = problem
        .help()
        .map_or(doubt.clone(), |help| format!("{help} {doubt}"));
    problem.with_severity(Severity::Warning).with_help(help)
}
