//! What an apply leaves behind although the manifest has dropped it. Drift mode counts it as drift.

use serde_json::Value;

use super::owners::{Owners, manager_names};
use crate::merge::FieldSet;
use crate::object::{Object, ValueExt};
use crate::schema::pods;

/// Returns the Secret keys that it removed without being sure whose they are.
pub fn release(
    predicted: &mut Value,
    desired: &Object,
    live: &Object,
    owners: &Owners<'_>,
) -> Vec<String> {
    if let Some(workload) = pods::workload(desired) {
        service_account(predicted, desired.body(), workload.template, owners);
    } else if desired.is("", "Service") {
        headless(predicted, desired.body());
    } else if desired.is("", "Secret") {
        return secret_keys(
            predicted,
            desired.body(),
            owners,
            manager_names(live).next().is_some(),
        );
    }
    Vec::new()
}

/// The deprecated `serviceAccount`, which nobody owns, brings `serviceAccountName` back.
fn service_account(predicted: &mut Value, wanted: &Value, template: &str, owners: &Owners<'_>) {
    let (pod, fields) = (
        wanted.at(template).at("spec"),
        ["serviceAccountName", "serviceAccount"],
    );
    let owns = |set: FieldSet<'_>| {
        let path = template.split_terminator('.').chain(["spec", fields[0]]);
        !path.fold(set, |set, key| set.field(key)).is_empty()
    };
    // Admission gives a Pod its account, but never a template.
    if fields.iter().all(|field| pod[field].is_zero())
        && !template.is_empty()
        && owns(owners.released())
        && !owns(owners.kept())
        && let Some(Value::Object(pod)) = predicted
            .at_mut(template)
            .and_then(|template| template.get_mut("spec"))
    {
        pod.retain(|key, _| !fields.contains(&key.as_str()));
    }
}

/// The server keeps `clusterIP: None` as if it had allocated it.
fn headless(predicted: &mut Value, wanted: &Value) {
    if predicted.at("spec.clusterIP") == "None"
        && ["spec.clusterIP", "spec.clusterIPs"]
            .iter()
            .all(|path| wanted.at(path).is_zero())
    {
        predicted.take_at("spec.clusterIP");
        predicted.take_at("spec.clusterIPs");
    }
}

/// `stringData` is stored as `data`, so nobody owns the keys that it made.
fn secret_keys(
    predicted: &mut Value,
    wanted: &Value,
    owners: &Owners<'_>,
    knows_managers: bool,
) -> Vec<String> {
    let (sent_before, kept, mut doubtful) = (
        owners.released().field("stringData"),
        owners.kept(),
        Vec::new(),
    );
    if wanted["type"] != "kubernetes.io/service-account-token"
        && !(wanted["stringData"].is_zero() && sent_before.is_empty())
        && let Some(Value::Object(data)) = predicted.get_mut("data")
    {
        data.retain(|key, _| {
            let stays = ["data", "stringData"].iter().any(|field| {
                wanted[field].get(key).is_some() || !kept.field(field).field(key).is_empty()
            });
            doubtful.extend(
                (!stays && !knows_managers && sent_before.field(key).is_empty())
                    .then(|| key.clone()),
            );
            stays
        });
        if data.is_empty() {
            predicted.take_at("data");
        }
    }
    doubtful
}
