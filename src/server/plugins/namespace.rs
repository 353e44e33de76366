//! An object needs its namespace to exist, and a new one needs it not to be terminating.

use super::request::Request;
use crate::diagnostic::Diagnostic;
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::server::admission_codes::MISSING_NAMESPACE;
use crate::server::surroundings::NAMESPACE;
use crate::server::write::Admission;

/// The server makes these itself.
const ALWAYS_THERE: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

pub fn require(request: &Request<'_>, admission: &mut Admission) {
    let Some(name) = request.namespace.filter(|_| request.old.is_none()) else {
        return;
    };
    let problem = match request.namespace_object() {
        Some(namespace)
            if namespace
                .dumped()
                .is_some_and(|dumped| dumped.at("status.phase") == "Terminating") =>
        {
            let message =
                format!("the Namespace `{name}` is being deleted, so nothing can be created in it");
            Some(Diagnostic::error(MISSING_NAMESPACE, message))
        }
        Some(_) => None,
        None if ALWAYS_THERE.contains(&name)
            || request.cluster.live_index().has_objects_in(name) =>
        {
            None
        }
        // An object of an unknown kind that names no namespace may need none.
        None if request.object.namespace().is_none()
            && !request.cluster.knows_scope_of(request.object) =>
        {
            None
        }
        None => request.absence(MISSING_NAMESPACE, NAMESPACE, name),
    };
    admission
        .problems
        .extend(problem.map(|problem| problem.on_field(FieldPath::of("metadata.namespace"))));
}
