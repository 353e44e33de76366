//! What a plan writes beside the manifest itself, and what an object that it creates again will lack.

use serde_json::Value;

use super::protect;
use super::steps::{Action, Permissions, Step};
use crate::drift::{Drift, Entry, Prediction};
use crate::ecosystem::{kubectl, stamps};
use crate::merge::compare_values;
use crate::object::{Object, ValueExt};
use crate::path::{FieldPath, Segment};
use crate::schema::pods::JOB_LABELS;
use crate::schema::{Resource, stored_form};

pub fn warn_of_side_effects(steps: &mut [Step], drift: &Drift<'_>, permissions: Permissions) {
    let helm_release = helm_release(drift);
    for step in steps {
        let entry = &drift.entries[step.entry];
        let Some(desired) = entry.desired else {
            continue;
        };
        match (step.action, &entry.prediction) {
            (Action::Create, _) => {
                if let Some(release) = helm_release
                    && desired.annotation(stamps::HELM_RELEASE).is_none()
                {
                    step.warnings.push(format!(
                        "the Helm release `{release}` will not own it, so an upgrade that adds it needs --take-ownership"
                    ));
                }
            }
            (Action::Patch, Some(prediction)) if outgrows_record(prediction) => {
                let warning = "it outgrows kubectl's last-applied annotation, which is removed; apply it server-side from now on";
                step.warnings.push(warning.into());
            }
            (Action::Replace, Some(prediction)) => {
                let lost = lost_in_replacing(prediction, desired, drift.resource_of(entry));
                warn_of_lost_values(step, entry, &lost, permissions);
            }
            _ => {}
        }
    }
}

fn outgrows_record(prediction: &Prediction) -> bool {
    kubectl::record_in(&prediction.live().value()).is_some()
        && kubectl::record_in(&patched(prediction)).is_none()
}

/// The release that has installed the app's other objects.
fn helm_release<'o>(drift: &Drift<'o>) -> Option<&'o str> {
    let mut wanted = drift.entries.iter().filter(|entry| entry.desired.is_some());
    wanted.find_map(|entry| entry.live?.annotation(stamps::HELM_RELEASE))
}

/// The fields that a patch would have kept, and that a new object does not get.
fn lost_in_replacing(
    prediction: &Prediction,
    desired: &Object,
    resource: Resource<'_>,
) -> Vec<FieldPath> {
    let mut fresh = replacement(prediction);
    stored_form(&mut fresh, resource);
    kubectl::remove_record(&mut fresh);
    let kept = recreatable(prediction.predicted().value().into_owned(), desired);
    compare_values(&kept, &fresh, resource.shape)
        .into_iter()
        .map(|change| change.path)
        .collect()
}

fn warn_of_lost_values(
    step: &mut Step,
    entry: &Entry<'_>,
    lost: &[FieldPath],
    permissions: Permissions,
) {
    if lost.is_empty() {
        return;
    }
    let names: Vec<String> = lost.iter().map(ToString::to_string).collect();
    let warning = format!(
        "the new object will not keep these live values: {}",
        names.join(", ")
    );
    // Someone else's key in a Secret or ConfigMap may be the only copy there is.
    let is_data = |path: &FieldPath| {
        matches!(
            path.segments().first().and_then(Segment::as_key),
            Some("data" | "binaryData")
        )
    };
    if entry.identity.group.is_empty() && lost.iter().any(is_data) {
        protect::needs_permission(step, warning, permissions);
    } else {
        step.warnings.push(warning);
    }
}

/// What a patch step stores: the prediction, with kubectl's record brought up to date.
pub fn patched(prediction: &Prediction) -> Value {
    let mut content = prediction.predicted().value().into_owned();
    kubectl::update_record(&mut content, &prediction.wanted().value());
    content
}

/// What replaces an object: its manifest, with the replicas, owners and deployer's stamps that the old one had.
pub fn replacement(prediction: &Prediction) -> Value {
    let wanted = prediction.wanted().value();
    let mut object = wanted.clone().into_owned();
    let old = &prediction.predicted().value();
    carry_over(&mut object, old, "metadata.labels", stamps::is_stamp);
    carry_over(&mut object, old, "metadata.annotations", |key| {
        stamps::is_stamp(key) || key == kubectl::LAST_APPLIED
    });
    carry_over(&mut object, old, "metadata", |key| key == "ownerReferences");
    carry_over(&mut object, old, "spec", |key| key == "replicas");
    kubectl::update_record(&mut object, &wanted);
    object
}

fn carry_over(object: &mut Value, old: &Value, parent: &str, is_carried: fn(&str) -> bool) {
    for (key, value) in old.at(parent).entries() {
        if is_carried(key)
            && let Some(map) = object.map_at(parent)
        {
            map.insert(key.clone(), value.clone());
        }
    }
}

/// Makes a deleted object's content fit for `kubectl create`.
pub fn recreatable(mut content: Value, object: &Object) -> Value {
    // kubectl would rewrite its record to hold the whole stored object, which may not fit.
    kubectl::remove_record(&mut content);
    if object.is("batch", "Job") && content.at("spec.manualSelector") != true {
        content.take_at("spec.selector");
        for path in ["metadata.labels", "spec.template.metadata.labels"] {
            if let Some(Value::Object(labels)) = content.at_mut(path) {
                labels.retain(|key, _| !JOB_LABELS.contains(&key.as_str()));
            }
        }
    }
    content
}
