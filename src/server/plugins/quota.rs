//! What a write demands of its namespace's quotas. Whether there is room is settled later, over all the writes of an input.

use std::sync::Arc;

use serde_json::Value;

use super::pod_amounts::{self, SIZED_CONTAINERS};
use super::request::{POD, Request};
use super::usage;
use crate::diagnostic::{Diagnostic, Severity};
use crate::object::ValueExt;
use crate::path::FieldPath;
use crate::server::admission_codes::QUOTA_VIOLATION;
use crate::server::surroundings::{Consulted, QUOTA};
use crate::server::write::{Admission, Charge};

/// A quota on one of these needs every container to state it. Each is given with its place in `resources`.
const MUST_BE_STATED: [(&str, &str); 6] = [
    ("cpu", "requests.cpu"),
    ("memory", "requests.memory"),
    ("requests.cpu", "requests.cpu"),
    ("requests.memory", "requests.memory"),
    ("limits.cpu", "limits.cpu"),
    ("limits.memory", "limits.memory"),
];

/// The limits of a quota. The server goes by its status, to which a controller copies its `spec` a moment later.
pub struct QuotaLimits<'q> {
    /// Null if the dump has no status of it.
    pub in_force: &'q Value,
    /// The limits once the input has been applied.
    pub coming: &'q Value,
    pub used: &'q Value,
}

pub fn limits_of(quota: &Consulted) -> QuotaLimits<'_> {
    let status = &quota.dumped().unwrap_or(&Value::Null)["status"];
    QuotaLimits {
        in_force: &status["hard"],
        coming: if quota.is_input {
            quota.body.at("spec.hard")
        } else {
            &status["hard"]
        },
        used: &status["used"],
    }
}

fn quotas_for<'r>(request: &Request<'r>, body: &Value) -> Vec<&'r Arc<Consulted>> {
    let quotas = request.neighbours(QUOTA);
    quotas
        .filter(|quota| usage::is_in_scopes(request.kind, body, &quota.body))
        .collect()
}

pub fn demand(request: &Request<'_>, body: &Value, admission: &mut Admission) {
    if request.creates(POD) && !pod_amounts::has_own_resources(&body["spec"]) {
        for quota in quotas_for(request, body) {
            require_resources(quota, body, admission);
        }
    }
    admission.charges.extend(charges(request, body, 1));
    if let Some(old) = request.old {
        admission.charges.extend(charges(request, old, -1));
    }
}

/// What this many objects with one body use of each quota that limits them.
pub fn charges(request: &Request<'_>, body: &Value, count: i128) -> Vec<Charge> {
    let mut charges = Vec::new();
    for quota in quotas_for(request, body) {
        let limits = limits_of(quota);
        for (resource, amount) in usage::of(request, body) {
            if limits
                .in_force
                .get(&resource)
                .or(limits.coming.get(&resource))
                .is_some()
            {
                charges.push(Charge {
                    quota: Arc::clone(quota),
                    resource,
                    amount: amount.saturating_mul(count),
                    is_for_offspring: false,
                });
            }
        }
    }
    charges
}

fn require_resources(quota: &Consulted, pod: &Value, admission: &mut Admission) {
    let limits = limits_of(quota);
    for (resource, place) in MUST_BE_STATED {
        if limits.coming.get(resource).is_none() {
            continue;
        }
        let is_in_force = limits.in_force.get(resource).is_some();
        let severity = if is_in_force {
            Severity::Error
        } else {
            Severity::Warning
        };
        let tense = if is_in_force { "limits" } else { "will limit" };
        for list in SIZED_CONTAINERS {
            for (index, container) in pod["spec"][list].items().iter().enumerate() {
                if container["resources"].at(place).is_null() {
                    let message = format!(
                        "must be set, since ResourceQuota {} {tense} `{resource}`",
                        quota.name()
                    );
                    let path = FieldPath::of("spec")
                        .key(list)
                        .index(index)
                        .key("resources")
                        .keys(place);
                    admission
                        .problems
                        .push(Diagnostic::new(QUOTA_VIOLATION, severity, message).on_field(path));
                }
            }
        }
    }
}
