//! What a plan must not delete, or not without being told to.

use foldhash::HashMap;

use serde_json::Value;

use super::{Action, Permissions, Step};
use crate::drift::{Drift, Entry, Prediction, State};
use crate::object::{Identity, Object, ValueExt};

/// (group, kind, what deleting one does).
const HOLDS_DATA: &[(&str, &str, &str)] = &[
    (
        "",
        "PersistentVolumeClaim",
        "may delete the data on its volume",
    ),
    ("", "PersistentVolume", "may delete the data on it"),
    ("", "Namespace", "deletes everything in it"),
    (
        "apiextensions.k8s.io",
        "CustomResourceDefinition",
        "deletes all of its resources",
    ),
];

/// The label or annotation that asks for an object to outlive its app.
pub fn kept_by(object: &Object) -> Option<String> {
    type Means = fn(&str) -> bool;
    const MARKERS: &[(&str, Means)] = &[
        // Helm's uninstall leaves an object behind whatever the value is.
        ("helm.sh/resource-policy", |_| true),
        ("juju-resource-lifecycle", |value| {
            matches!(value, "model" | "persistent")
        }),
        ("kustomize.toolkit.fluxcd.io/prune", |value| {
            value == "disabled"
        }),
        ("argocd.argoproj.io/sync-options", |value| {
            value
                .split(',')
                .any(|it| matches!(it.trim(), "Prune=false" | "Delete=false"))
        }),
    ];
    MARKERS.iter().find_map(|(key, means_keep)| {
        let value = object
            .annotation(key)
            .into_iter()
            .chain(object.label(key))
            .find(|value| means_keep(value))?;
        Some(format!("`{key}: {value}`"))
    })
}

/// What deleting this object destroys beside the object itself.
pub fn loss_from_deleting(object: &Object) -> Option<&'static str> {
    let deletes_claims = object.is("apps", "StatefulSet")
        && object
            .body()
            .at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted")
            == "Delete";
    let row = HOLDS_DATA
        .iter()
        .find(|(group, kind, _)| object.is(group, kind));
    row.map(|(.., loss)| *loss)
        .or(deletes_claims.then_some("deletes its claims, by its retention policy"))
}

pub fn block_losses(steps: &mut [Step], drift: &Drift<'_>, permissions: Permissions) {
    // The first object that has to stay in each namespace, and of each kind.
    let stays =
        |entry: &&Entry<'_>| entry.state != State::Extra || entry.live.and_then(kept_by).is_some();
    let mut residents: HashMap<(&str, &str), &Identity> = HashMap::default();
    for identity in drift
        .entries
        .iter()
        .filter(stays)
        .map(|entry| &entry.identity)
    {
        residents
            .entry((&identity.group, &identity.kind))
            .or_insert(identity);
        residents
            .entry(("/", identity.namespace.as_deref().unwrap_or_default()))
            .or_insert(identity);
    }
    // The garbage collector takes whatever a deleted object owns.
    let mut dependents: HashMap<&str, &Identity> = HashMap::default();
    for (identity, live) in drift
        .entries
        .iter()
        .filter(stays)
        .filter_map(|entry| Some((&entry.identity, entry.live?)))
    {
        let owners = live
            .body()
            .at("metadata.ownerReferences")
            .items()
            .iter()
            .filter_map(|owner| owner["uid"].as_str());
        dependents.extend(owners.map(|uid| (uid, identity)));
    }
    for step in steps.iter_mut().filter(|step| step.action.deletes()) {
        let Some(live) = drift.entries[step.entry].live else {
            continue;
        };
        if let Some(marker) = kept_by(live) {
            step.blocked
                .push(format!("a replace deletes it, which its {marker} forbids"));
        }
        let contents = match live.body()["spec"].at("names.kind").as_str() {
            Some(kind) if live.is_crd() => {
                residents.get(&(live.body().at("spec.group").text(), kind))
            }
            _ => residents
                .get(&("/", live.name()))
                .filter(|_| live.is("", "Namespace")),
        };
        if let Some(resident) = contents.or(dependents.get(live.body().at("metadata.uid").text())) {
            step.blocked.push(format!(
                "deleting it would also delete {resident}, which has to stay"
            ));
        }
    }
    for step in steps {
        match loss_from(step.action, &drift.entries[step.entry]) {
            Some(loss) if permissions.data_loss => step.warnings.push(loss),
            Some(loss) => step
                .blocked
                .push(format!("{loss}; pass --allow-data-loss to go ahead")),
            None => {}
        }
    }
}

fn loss_from(action: Action, entry: &Entry<'_>) -> Option<String> {
    if let Some(loss) = entry
        .live
        .filter(|_| action.deletes())
        .and_then(loss_from_deleting)
    {
        return Some(format!(
            "deleting it {loss}, which undo.sh cannot bring back"
        ));
    }
    let Prediction {
        live,
        predicted,
        drops_doubtful_keys,
        ..
    } = entry.prediction.as_deref()?;
    let replicas = |object: &Value| object.at("spec.replicas").as_i64();
    if predicted.at("spec.persistentVolumeClaimRetentionPolicy.whenScaled") == "Delete"
        && replicas(predicted) < replicas(live)
    {
        return Some("scaling it down deletes claims, by its retention policy, which undo.sh cannot bring back".into());
    }
    drops_doubtful_keys.then(|| {
        "it removes keys that may be a controller's, which a dump with managedFields would show"
            .into()
    })
}
