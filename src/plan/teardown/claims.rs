//! Which claims are those of an operator that is torn down, and which volumes are theirs.

use super::survey::{Placed, Survey};
use super::users;
use crate::ecosystem::operator_workloads;
use crate::object::{Identity, Object, ValueExt};

/// The claims of all such operators, in the dump's order.
pub fn find<'o>(survey: &Survey<'o>) -> Vec<Placed<'o>> {
    let operators: Vec<&Placed<'_>> = torn_down(survey).collect();
    let mut claims = Vec::new();
    for (identity, object) in &survey.live {
        if !object.is("", "PersistentVolumeClaim") {
            continue;
        }
        let claim = Placed {
            identity: identity.clone(),
            object,
        };
        let has_operator = operators
            .iter()
            .any(|operator| is_claim_of(operator, &claim, survey));
        if has_operator || is_left_over(&claim, survey) {
            claims.push(claim);
        }
    }
    claims
}

/// The departing operators whose place no other takes.
pub fn torn_down<'s, 'o>(survey: &'s Survey<'o>) -> impl Iterator<Item = &'s Placed<'o>> {
    survey.departing_operators.iter().filter(|operator| {
        let labels = operator.object.body().at("spec.template.metadata.labels");
        !survey.has_successor(operator.identity.namespace.as_deref(), labels)
    })
}

pub fn is_claim_of(operator: &Placed<'_>, claim: &Placed<'_>, survey: &Survey<'_>) -> bool {
    if operator.identity.namespace != claim.identity.namespace {
        return false;
    }
    let name = &claim.identity.name;
    let Some(ordinal) = users::ordinal_of_claim(operator.object, name) else {
        // An operator may mount anyone's claim. Its own is among the app's objects, and is named after it.
        return users::names_claim(operator.object, name)
            && survey.extra.contains(&claim.identity)
            && name.starts_with(&format!("{}-", operator.identity.name));
    };
    // A StatefulSet labels the claims that it makes with its selector, but also takes one that was made for a pod of its.
    let labels = claim.object.body().at("metadata.labels");
    if !survey.live.contains_key(&operator.identity) || !has_pod(operator.object, ordinal) {
        return operator_workloads::selects(operator.object, labels);
    }
    let selector = operator.object.body().at("spec.selector.matchLabels");
    let mut required = selector.entries();
    required.all(|(key, value)| labels.get(key).is_none_or(|label| label == value))
}

/// A name that only ends in some number, as a dated copy's does, belongs to no pod.
fn has_pod(stateful_set: &Object, ordinal: &str) -> bool {
    let spec = &stateful_set.body()["spec"];
    let first = spec.at("ordinals.start").as_u64().unwrap_or(0);
    let count = spec["replicas"].as_u64().unwrap_or(1);
    let ordinals = first..first.saturating_add(count);
    ordinal
        .parse()
        .is_ok_and(|ordinal| ordinals.contains(&ordinal))
}

/// Whether the comparison itself found this claim, and only its labels say that it was an operator's.
fn is_left_over(claim: &Placed<'_>, survey: &Survey<'_>) -> bool {
    let labels = claim.object.body().at("metadata.labels");
    survey.extra.contains(&claim.identity)
        && operator_workloads::has_operator_labels(labels)
        && !survey.has_successor(claim.identity.namespace.as_deref(), labels)
}

/// The volume that a claim asks for by name, whether or not it is in the dump.
pub fn named_volume(claim: &Object) -> Option<Identity> {
    let name = claim.body().at("spec.volumeName").text();
    if name.is_empty() {
        return None;
    }
    Some(Identity {
        group: String::new(),
        kind: "PersistentVolume".into(),
        namespace: None,
        name: name.to_owned(),
    })
}

/// Any claim can name any volume, so the volume must name the claim too. Another UID is an earlier claim of that name.
pub fn is_bound(volume: &Object, claim: &Placed<'_>) -> bool {
    let reference = volume.body().at("spec.claimRef");
    let uid = &reference["uid"];
    reference["name"] == claim.identity.name
        && reference["namespace"].as_str() == claim.identity.namespace.as_deref()
        && (uid.is_zero() || uid == claim.object.body().at("metadata.uid"))
}
