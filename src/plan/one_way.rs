//! Steps that `undo.sh` cannot take back, or not in full.

use super::protect;
use super::refusals::StepWrite;
use super::schema_change::{SchemaChange, storage_version};
use super::steps::{Action, Step};
use crate::drift::{Drift, Entry};
use crate::object::ValueExt;

pub fn mark(steps: &mut [Step], drift: &Drift<'_>) {
    for step in steps {
        for reason in reasons(step.action, &drift.entries[step.entry], drift) {
            step.is_reversible = false;
            step.warnings
                .push(format!("this step cannot be undone: {reason}"));
        }
    }
}

fn reasons(action: Action, entry: &Entry<'_>, drift: &Drift<'_>) -> Vec<String> {
    let mut reasons = Vec::new();
    if let (Action::Create, Some(desired)) = (action, entry.desired)
        && let Some(reason) = protect::reason_to_leave(desired)
    {
        reasons.push(format!("undo.sh will leave the object, because {reason}"));
    }
    let (Action::Patch, Some(live), Some(prediction)) = (action, entry.live, &entry.prediction)
    else {
        return reasons;
    };
    let refused = refused_in_reverse(entry, drift);
    if !refused.is_empty() {
        reasons.push(format!(
            "the server would refuse to change {} back",
            refused.join(", ")
        ));
    }
    let before = &prediction.live().value();
    let after = &prediction.predicted().value();
    if live.is_crd()
        && let Some(version) = storage_version(after)
        && storage_version(before) != Some(version)
    {
        reasons.push(format!(
            "{version} becomes a stored version, which the CRD has to keep from then on"
        ));
    }
    if let Some(change) = SchemaChange::of(entry, drift)
        && !change.dropped.is_empty()
    {
        let names: Vec<String> = change.dropped.iter().map(|field| field.name()).collect();
        reasons.push(format!(
            "each resource loses {} when it is next written",
            names.join(", ")
        ));
    }
    if let Some(loss) = protect::loss_from_undoing(prediction) {
        reasons.push(format!("going back {loss}"));
    }
    if live.is("", "Service")
        && before.at("spec.type") == "LoadBalancer"
        && after.at("spec.type") != "LoadBalancer"
    {
        reasons.push("its load balancer is released, and a new one may get another address".into());
    }
    reasons
}

/// The fields that the update rules would not let a patch change back.
fn refused_in_reverse(entry: &Entry<'_>, drift: &Drift<'_>) -> Vec<String> {
    let Some(StepWrite {
        new: mut changed,
        old: Some(earlier),
    }) = StepWrite::of(Action::Patch, entry)
    else {
        return Vec::new();
    };
    let body = changed.body_mut();
    if let Some(status) = earlier.body().get("status") {
        body["status"] = status.clone();
    }
    // By then a volume has grown to the size that its claim asks for.
    let request = body.at("spec.resources.requests.storage").clone();
    if let Some(capacity) = body.at_mut("status.capacity.storage") {
        *capacity = request;
    }
    let refused = drift.cluster.fields_refused_in_update(&earlier, &changed);
    refused.iter().map(ToString::to_string).collect()
}
