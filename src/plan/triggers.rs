//! Whether a step makes the pgroles operator act.

use super::steps::{Action, Effect, Impact};
use crate::drift::Entry;
use crate::ecosystem::pgroles::{self, Trigger};
use crate::kube::GroupKind;
use crate::object::{Identity, ValueExt};

/// It is empty for an object that the operator does not watch.
pub fn impact(action: Action, entry: &Entry<'_>) -> Vec<Impact> {
    if is_noise(action, entry) {
        return vec![Impact {
            object: entry.identity.clone(),
            effect: Effect::NoTrigger,
        }];
    }
    let mut impacts = Vec::new();
    for trigger in triggers(action, entry).unwrap_or_default() {
        impacts.push(Impact {
            object: object_acted_on(entry),
            effect: Effect::Triggers(trigger),
        });
    }
    impacts
}

/// Whether the step patches an object that the operator watches, in no way that the operator notices.
pub fn is_noise(action: Action, entry: &Entry<'_>) -> bool {
    action == Action::Patch && triggers(action, entry).is_some_and(|found| found.is_empty())
}

fn triggers(action: Action, entry: &Entry<'_>) -> Option<Vec<Trigger>> {
    let watched = pgroles::watched_triggers(GroupKind::of_identity(&entry.identity))?;
    let mut found = match action {
        Action::Create | Action::Replace => vec![Trigger::Creation],
        Action::Patch => {
            let prediction = entry.prediction.as_ref()?;
            pgroles::triggers_in_update(&prediction.live().value(), &prediction.predicted().value())
        }
        Action::Delete if gets_deletion_timestamp(entry) => vec![Trigger::Deletion],
        Action::Delete | Action::Hold => Vec::new(),
    };
    found.retain(|trigger| watched.contains(trigger));
    Some(found)
}

/// An object with no finalizer is gone at once, and leaves the operator nothing to act on.
fn gets_deletion_timestamp(entry: &Entry<'_>) -> bool {
    let has_finalizers = entry
        .live
        .is_some_and(|live| !live.body().at("metadata.finalizers").is_zero());
    has_finalizers && !entry.is_being_deleted()
}

/// The operator plans a candidate as part of the policy that it names.
fn object_acted_on(entry: &Entry<'_>) -> Identity {
    let identity = entry.identity.clone();
    if GroupKind::of_identity(&identity) == pgroles::CANDIDATE
        && let Some(candidate) = entry.desired.or(entry.live)
        && let Some(policy) = candidate.body().at("spec.policyRef.name").as_str()
    {
        return Identity {
            kind: pgroles::POLICY.kind.to_owned(),
            name: policy.to_owned(),
            ..identity
        };
    }
    identity
}
