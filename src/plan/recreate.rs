//! What an object that a plan creates, or creates again, has beside its manifest, and what it lacks.

use serde_json::Value;

use super::undo::recreatable;
use super::{Action, Step};
use crate::drift::{Drift, LAST_APPLIED, Prediction, compare_values, is_deployer_stamp};
use crate::object::ValueExt;
use crate::schema::stored_form;

const HELM_RELEASE: &str = "meta.helm.sh/release-name";

pub fn warn_of_side_effects(steps: &mut [Step], drift: &Drift<'_>) {
    let release = drift
        .entries
        .iter()
        .filter(|entry| entry.desired.is_some())
        .find_map(|entry| entry.live?.annotation(HELM_RELEASE));
    for step in steps {
        let entry = &drift.entries[step.entry];
        match (step.action, entry.desired, &entry.prediction, release) {
            (Action::Create, Some(desired), _, Some(release))
                if desired.annotation(HELM_RELEASE).is_none() =>
            {
                step.warnings.push(format!(
                    "the Helm release `{release}` will not own it, so an upgrade that adds it needs --take-ownership"
                ));
            }
            (Action::Replace, Some(desired), Some(prediction), _) => {
                let (mut fresh, resource) = (replacement(prediction), drift.resource_of(entry));
                stored_form(&mut fresh, resource);
                let kept = recreatable(prediction.predicted.clone(), desired);
                let lost = compare_values(&kept, &fresh, resource.shape)
                    .into_iter()
                    .map(|it| it.path.to_string());
                let lost: Vec<String> = lost.filter(|path| !path.contains(LAST_APPLIED)).collect();
                if !lost.is_empty() {
                    step.warnings.push(format!(
                        "the new object will not keep these live values: {}",
                        lost.join(", ")
                    ));
                }
            }
            _ => {}
        }
    }
}

fn is_carried_over(key: &str) -> bool {
    is_deployer_stamp(key) || key == LAST_APPLIED
}

/// What replaces an object: its manifest, with the replicas, owners and deployer's stamps that the old one had.
pub fn replacement(
    Prediction {
        wanted, predicted, ..
    }: &Prediction,
) -> Value {
    let mut object = wanted.clone();
    for parent in [
        "metadata.labels",
        "metadata.annotations",
        "metadata",
        "spec",
    ] {
        let is_carried = |key: &str| match parent {
            "metadata" => key == "ownerReferences",
            "spec" => key == "replicas",
            _ => is_carried_over(key),
        };
        for (key, value) in predicted
            .at(parent)
            .entries()
            .filter(|(key, _)| is_carried(key))
        {
            let value = if key == LAST_APPLIED {
                record_of(wanted)
            } else {
                value.clone()
            };
            object
                .map_at(parent)
                .map(|map| map.insert(key.clone(), value));
        }
    }
    object
}

/// kubectl's record has to follow the manifest, or its next apply would not see what a plan added.
pub fn record_of(wanted: &Value) -> Value {
    format!("{wanted}\n").into()
}
