//! What an apply leaves behind although the manifest has dropped it. Drift mode counts it as drift.

use serde_json::Value;

use super::owners::Owners;
use crate::ecosystem::managers;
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
    let wanted = desired.body();
    if let Some(workload) = pods::workload(desired) {
        release_service_account(predicted, wanted, workload.template, owners);
    } else if desired.is("", "Service") {
        release_headlessness(predicted, wanted);
    } else if desired.is("", "Secret") {
        let sent_before = owners.released().field("stringData");
        let mut removed = release_secret_keys(predicted, wanted, owners);
        let knows_managers = !managers::entries(live).is_empty();
        removed.retain(|key| !knows_managers && sent_before.field(key).is_empty());
        return removed;
    }
    Vec::new()
}

/// The deprecated `serviceAccount`, which nobody owns, brings `serviceAccountName` back.
fn release_service_account(
    predicted: &mut Value,
    wanted: &Value,
    template: &str,
    owners: &Owners<'_>,
) {
    let wanted_pod = wanted.at(template).at("spec");
    let names_account =
        !wanted_pod["serviceAccountName"].is_zero() || !wanted_pod["serviceAccount"].is_zero();
    // Admission gives a Pod its account, but never a template.
    if names_account || template.is_empty() {
        return;
    }
    if owns_account(owners.released(), template)
        && !owns_account(owners.kept(), template)
        && let Some(pod_template) = predicted.at_mut(template)
    {
        pod_template.take_at("spec.serviceAccountName");
        pod_template.take_at("spec.serviceAccount");
    }
}

fn owns_account(mut fields: FieldSet<'_>, template: &str) -> bool {
    for key in template.split('.') {
        fields = fields.field(key);
    }
    !fields.field("spec").field("serviceAccountName").is_empty()
}

/// The server keeps `clusterIP: None` as if it had allocated it.
fn release_headlessness(predicted: &mut Value, wanted: &Value) {
    let names_address =
        !wanted.at("spec.clusterIP").is_zero() || !wanted.at("spec.clusterIPs").is_zero();
    if predicted.at("spec.clusterIP") == "None" && !names_address {
        predicted.take_at("spec.clusterIP");
        predicted.take_at("spec.clusterIPs");
    }
}

/// `stringData` is stored as `data`, so nobody owns the keys that it made. Returns those that it removed.
fn release_secret_keys(predicted: &mut Value, wanted: &Value, owners: &Owners<'_>) -> Vec<String> {
    let uses_string_data =
        !wanted["stringData"].is_zero() || !owners.released().field("stringData").is_empty();
    if !uses_string_data || wanted["type"] == "kubernetes.io/service-account-token" {
        return Vec::new();
    }
    let Some(Value::Object(data)) = predicted.get_mut("data") else {
        return Vec::new();
    };
    let kept = owners.kept();
    let is_held = |field: &str, key: &str| {
        wanted[field].get(key).is_some() || !kept.field(field).field(key).is_empty()
    };
    let stays = |key: &str| is_held("data", key) || is_held("stringData", key);
    let removed = data.keys().filter(|key| !stays(key)).cloned().collect();
    data.retain(|key, _| stays(key));
    if data.is_empty() {
        predicted.take_at("data");
    }
    removed
}
