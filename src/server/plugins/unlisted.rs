//! Says what a dump that was refused some lists has kept from admission.

use super::request::{CLAIM, POD, Request};
use crate::diagnostic::Diagnostic;
use crate::server::admission_codes::UNCHECKED_WITHOUT_OBJECT;
use crate::server::surroundings::{
    BINDING, LIMIT_RANGE, MUTATING_WEBHOOKS, NAMESPACE, POLICY, QUOTA, VALIDATING_WEBHOOKS,
};

/// The warning for the kinds that bear on this request, and that the dump's record does not list.
pub fn unlisted(request: &Request<'_>) -> Option<Diagnostic> {
    let listing = request.cluster.listing()?;
    let mut kinds = vec![POLICY, BINDING, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS];
    if request.is_namespaced {
        kinds.push(QUOTA);
        kinds.extend(request.namespace_object().is_none().then_some(NAMESPACE));
        kinds.extend([POD, CLAIM].contains(&request.kind).then_some(LIMIT_RANGE));
    }
    kinds.retain(|kind| !listing.covers(*kind, request.namespace));
    if kinds.is_empty() {
        return None;
    }
    let names: Vec<&str> = kinds.iter().map(|kind| kind.kind).collect();
    let message = format!(
        "the dump does not list these kinds, so what they would refuse is not known: {}",
        names.join(", ")
    );
    Some(Diagnostic::warning(UNCHECKED_WITHOUT_OBJECT, message))
}
