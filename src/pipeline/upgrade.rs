//! `upgrade`: manifests to the APIs that a release serves.

use super::codes;
use super::request::{Request, WhenEmpty};
use super::target::ClusterInputs;
use crate::diagnostic::{Diagnostic, Diagnostics, Failed};
use crate::kube::KubeVersion;

use crate::object::Object;
use crate::schema::Release;
use crate::upgrade::{File, Foreign, Removed};

/// The upgraded objects, which print with their comments.
///
/// It skips nothing: whoever applies the stream would take a missing object for one to delete.
pub fn upgrade(request: Request, diagnostics: &mut Diagnostics) -> Result<Vec<Object>, Failed> {
    let removed = removed_kinds(&request);
    let target = ClusterInputs::read(request.target, request.policy, diagnostics)?;
    let cluster = target.cluster();
    diagnostics.extend(unknown_removals(cluster.release()));
    let mut objects = Vec::new();
    let mut had_objects = false;
    for source in request.inputs {
        let Ok(file) = File::read(source, Foreign::Refuse, diagnostics) else {
            continue;
        };
        had_objects |= file.objects().next().is_some();
        if let Ok(upgraded) = file.upgrade(cluster.release(), removed, diagnostics) {
            objects.extend(upgraded.objects);
        }
    }
    diagnostics.check()?;
    if !had_objects && request.when_empty == WhenEmpty::Refuse {
        return Err(diagnostics.fail(Diagnostic::error(
            codes::NO_OBJECTS,
            "the input holds no objects",
        )));
    }
    Ok(objects)
}

pub fn removed_kinds(request: &Request) -> Removed {
    if request.drops_removed_kinds {
        Removed::Drop
    } else {
        Removed::Refuse {
            way_out: "`--drop-removed` leaves the object out",
        }
    }
}

/// The warning for a target that may have removed more than dryrig knows of.
pub fn unknown_removals(release: &Release) -> Option<Diagnostic> {
    let known = KubeVersion::NEWEST;
    if release.version() <= known {
        return None;
    }
    let message = format!("this dryrig knows the APIs removed up to Kubernetes {known}");
    Some(Diagnostic::warning(codes::RELEASE_NOT_EXACT, message))
}
