//! Custom kinds that an App renders without their CRD, since their scope is known.

use crate::diagnostic::Diagnostic;
use crate::server;
use crate::server::admission_codes::{UNCHECKED_MUTATION, UNCHECKED_WEBHOOK};

const KINDS: &[&str] = &["Certificate", "HTTPRoute", "Issuer", "ServiceMonitor"];

/// Whether a finding only says that one of these kinds was not checked against its CRD, or that a webhook was not run.
/// An App's own webhooks are meant to see its objects, so that would be said each time.
pub fn is_expected_gap(finding: &Diagnostic) -> bool {
    let is_known = finding
        .subject()
        .is_some_and(|subject| KINDS.contains(&subject.kind.as_str()));
    (is_known && finding.is(server::codes::UNCHECKED_WITHOUT_CRD))
        || finding.is(UNCHECKED_MUTATION)
        || finding.is(UNCHECKED_WEBHOOK)
}
