//! Who mounts a claim, and which of them end with the plan.

use super::survey::Survey;
use crate::ecosystem::operator_workloads::{self, ordinal_after};
use crate::object::{Identity, Object, ValueExt};
use crate::plan::steps::PodFilter;
use crate::schema::pods;

/// The longest chain of owners that is followed. It also ends a circle of them.
const OWNER_DEPTH: usize = 8;

/// The ordinal of the pod for which one of a StatefulSet's templates makes this claim.
pub fn ordinal_of_claim<'c>(workload: &Object, claim: &'c str) -> Option<&'c str> {
    let templates = workload.body().at("spec.volumeClaimTemplates").items();
    templates.iter().find_map(|template| {
        let template_name = template.at("metadata.name").text();
        ordinal_after(&format!("{template_name}-{}", workload.name()), claim)
    })
}

/// Whether a pod, or a workload's template, has a volume with this claim.
pub fn names_claim(object: &Object, claim: &str) -> bool {
    let Some(kind) = pods::workload(object) else {
        return false;
    };
    let volumes = object.body().at(kind.template).at("spec.volumes").items();
    volumes
        .iter()
        .any(|volume| volume.at("persistentVolumeClaim.claimName") == claim)
}

fn uses(identity: &Identity, object: &Object, claim: &Identity) -> bool {
    identity.namespace == claim.namespace
        && (names_claim(object, &claim.name) || ordinal_of_claim(object, &claim.name).is_some())
}

/// An object that uses the claim, and is still there once the plan has run.
pub fn lasting_user<'s>(claim: &Identity, survey: &'s Survey<'_>) -> Option<&'s Identity> {
    for (identity, object) in &survey.wanted {
        if uses(identity, object, claim) {
            return Some(identity);
        }
    }
    for (identity, object) in &survey.live {
        if uses(identity, object, claim) && !ends(identity, object, survey, OWNER_DEPTH) {
            return Some(identity);
        }
    }
    None
}

/// Whether the plan deletes a live object, or the garbage collector does after it.
fn ends(identity: &Identity, object: &Object, survey: &Survey<'_>, depth: usize) -> bool {
    let is_operators_pod = survey.departing_operators.iter().any(|operator| {
        operator.identity.namespace == identity.namespace
            && operator_workloads::runs(operator.object, object)
    });
    if survey.deletes(identity) || is_operators_pod {
        return true;
    }
    let references = object.body().at("metadata.ownerReferences").items();
    if references.is_empty() || depth == 0 {
        return false;
    }
    references.iter().all(|reference| {
        let owner = survey.owner(reference);
        owner.is_some_and(|owner| ends(&owner.identity, owner.object, survey, depth - 1))
    })
}

/// Whether an object has an owner that outlasts the plan, or that the dump does not hold.
pub fn has_lasting_owner(object: &Object, survey: &Survey<'_>) -> bool {
    let references = object.body().at("metadata.ownerReferences").items();
    references.iter().any(|reference| {
        let owner = survey.owner(reference);
        owner.is_none_or(|owner| !ends(&owner.identity, owner.object, survey, OWNER_DEPTH))
    })
}

/// The pods that may mount the claim when the plan starts, because it deletes them or what runs them.
pub fn ending_pods(claim: &Identity, survey: &Survey<'_>) -> Vec<PodFilter> {
    let mut filters = Vec::new();
    for (identity, object) in &survey.live {
        if uses(identity, object, claim) && survey.deletes(identity) {
            filters.extend(pods_of(object, claim));
        }
    }
    filters
}

fn pods_of(user: &Object, claim: &Identity) -> Option<PodFilter> {
    let name = user.name();
    if user.is("", "Pod") {
        return Some(PodFilter::Named(name.to_owned()));
    }
    if let Some(ordinal) = ordinal_of_claim(user, &claim.name) {
        return Some(PodFilter::Named(format!("{name}-{ordinal}")));
    }
    let template = user.body().at(pods::workload(user)?.template);
    let mut requirements = Vec::new();
    for (key, value) in template.at("metadata.labels").entries() {
        requirements.push(format!("{key}={}", value.text()));
    }
    // An empty selector would excuse every pod.
    if requirements.is_empty() {
        return None;
    }
    Some(PodFilter::Labelled(requirements.join(",")))
}
