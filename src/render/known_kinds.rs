//! Custom kinds that an App renders without their CRD, since their scope is known.

use crate::diagnostic::Diagnostic;
use crate::server;

const KINDS: &[&str] = &["Certificate", "HTTPRoute", "Issuer", "ServiceMonitor"];

/// Whether a finding only says that one of these kinds was not checked against its CRD.
pub fn is_expected_gap(finding: &Diagnostic) -> bool {
    let is_known = finding
        .subject()
        .is_some_and(|subject| KINDS.contains(&subject.kind.as_str()));
    is_known && finding.is(server::codes::UNCHECKED_WITHOUT_CRD)
}
