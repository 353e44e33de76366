//! Kubernetes' library for asking what the requester may do. Offline it has types, but never an answer.

use super::overload::{Feature, Table};
use crate::cel::stop::{Stop, Unknown};

const CHECKS: [&str; 13] = [
    "Authorizer.path(string) -> PathCheck",
    "Authorizer.group(string) -> GroupCheck",
    "Authorizer.serviceAccount(string, string) -> Authorizer",
    "GroupCheck.resource(string) -> ResourceCheck",
    "ResourceCheck.subresource(string) -> ResourceCheck",
    "ResourceCheck.namespace(string) -> ResourceCheck",
    "ResourceCheck.name(string) -> ResourceCheck",
    "PathCheck.check(string) -> Decision",
    "ResourceCheck.check(string) -> Decision",
    "Decision.allowed() -> bool",
    "Decision.reason() -> string",
    "Decision.errored() -> bool",
    "Decision.error() -> string",
];

const SELECTORS: [&str; 2] = [
    "ResourceCheck.fieldSelector(string) -> ResourceCheck",
    "ResourceCheck.labelSelector(string) -> ResourceCheck",
];

pub fn declare(table: &mut Table) {
    add_all(table, Feature::new("the authorizer", 27), &CHECKS);
    add_all(
        table,
        Feature::new("the authorizer's selectors", 31),
        &SELECTORS,
    );
}

fn add_all(table: &mut Table, feature: Feature, signatures: &[&str]) {
    table.begin(feature);
    for signature in signatures {
        table.add(signature, |_| Err(Stop::Unknown(Unknown::Requester)));
    }
}
