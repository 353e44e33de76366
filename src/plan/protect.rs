//! What a plan must not delete, or not without being told to.

use foldhash::HashMap;

use super::schema_change::SchemaChange;
use super::steps::{Action, Permissions, Step};
use crate::data::View;
use crate::drift::{Drift, Entry, Prediction, State};
use crate::ecosystem::protections;
use crate::kube::GroupKind;
use crate::object::{Identity, Object, ValueExt};

/// A kind whose deletion destroys more than the object.
struct HoldsData {
    kind: GroupKind<'static>,
    /// It completes the words "deleting it".
    loss: &'static str,
}

const HOLDS_DATA: &[HoldsData] = &[
    HoldsData {
        kind: GroupKind::core("PersistentVolumeClaim"),
        loss: "may delete the data on its volume",
    },
    HoldsData {
        kind: GroupKind::core("PersistentVolume"),
        loss: "may delete the data on it",
    },
    HoldsData {
        kind: GroupKind::core("Namespace"),
        loss: "deletes everything in it",
    },
    HoldsData {
        kind: GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition"),
        loss: "deletes all of its resources",
    },
];

/// What deleting this object destroys beside the object itself.
pub fn loss_from_deleting(object: &Object) -> Option<&'static str> {
    let retention = object
        .view()
        .at("spec.persistentVolumeClaimRetentionPolicy");
    if object.is("apps", "StatefulSet") && retention.at("whenDeleted").text() == "Delete" {
        return Some("deletes its claims, by its retention policy");
    }
    let row = HOLDS_DATA
        .iter()
        .find(|row| row.kind == GroupKind::of(object))?;
    Some(row.loss)
}

/// Whether this is a volume whose reclaim policy destroys its data once its claim is deleted.
pub fn goes_with_its_claim(volume: &Object) -> bool {
    let policy = volume.view().at("spec.persistentVolumeReclaimPolicy");
    volume.is("", "PersistentVolume") && matches!(policy.text(), "Delete" | "Recycle")
}

/// Why `undo.sh` leaves this object if the plan creates it.
pub fn reason_to_leave(created: &Object) -> Option<String> {
    match protections::against_deletion(created) {
        Some(marker) => Some(format!("it has {marker}")),
        None => loss_from_deleting(created).map(|loss| format!("deleting it {loss}")),
    }
}

/// `spared` names extra objects that have to stay all the same.
pub fn block_losses(
    steps: &mut [Step],
    drift: &Drift<'_>,
    spared: &[Identity],
    permissions: Permissions,
) {
    let deletes_anything = steps.iter().any(|step| step.action.deletes());
    let survivors = if deletes_anything {
        Survivors::of(drift, spared)
    } else {
        Survivors::default()
    };
    for step in steps {
        let entry = &drift.entries[step.entry];
        // No permission would let its step run.
        if step.action == Action::Hold && entry.has_encrypted_side() {
            continue;
        }
        if step.action.deletes()
            && let Some(live) = entry.live
        {
            if let Some(marker) = protections::against_deletion(live) {
                step.blocked
                    .push(format!("a replace deletes it, which its {marker} forbids"));
            }
            if let Some(survivor) = survivors.taken_along_by(live) {
                step.blocked.push(format!(
                    "deleting it would also delete {survivor}, which has to stay"
                ));
            }
        }
        if let Some(loss) = lasting_loss(step.action, entry, drift) {
            step.is_reversible = false;
            needs_permission(
                step,
                format!("{loss}, which undo.sh cannot bring back"),
                permissions,
            );
        } else if entry
            .prediction
            .as_ref()
            .is_some_and(|prediction| prediction.drops_doubtful_keys)
        {
            let loss = "it removes keys that may be a controller's, which a dump with managedFields would show";
            needs_permission(step, loss.into(), permissions);
        }
    }
}

/// Blocks a step that loses data, unless the user has allowed that.
pub fn needs_permission(step: &mut Step, loss: String, permissions: Permissions) {
    if permissions.data_loss {
        step.warnings.push(loss);
    } else {
        step.blocked
            .push(format!("{loss}; pass --allow-data-loss to go ahead"));
    }
}

fn lasting_loss(action: Action, entry: &Entry<'_>, drift: &Drift<'_>) -> Option<String> {
    if action.deletes()
        && let Some(loss) = entry.live.and_then(loss_from_deleting)
    {
        return Some(format!("deleting it {loss}"));
    }
    let prediction = entry.prediction.as_ref()?;
    if deletes_claims(prediction.live(), prediction.predicted()) {
        return Some("scaling it down deletes claims, by its retention policy".into());
    }
    pruned_value(entry, drift)
}

/// What undoing a patch would destroy. It completes the words "undoing the step".
pub fn loss_from_undoing(prediction: &Prediction) -> Option<&'static str> {
    let scales_down = deletes_claims(prediction.predicted(), prediction.live());
    scales_down.then_some("deletes the new replicas' claims, by the retention policy")
}

/// Whether this change to a StatefulSet scales it down under a policy that then deletes claims.
pub fn deletes_claims(from: View<'_>, to: View<'_>) -> bool {
    let replicas = |side: View<'_>| side.at("spec.replicas").value().as_i64();
    replicas(to) < replicas(from)
        && to
            .at("spec.persistentVolumeClaimRetentionPolicy.whenScaled")
            .text()
            == "Delete"
}

/// A value in the dump that a CRD's new schema has no place for.
fn pruned_value(entry: &Entry<'_>, drift: &Drift<'_>) -> Option<String> {
    let change = SchemaChange::of(entry, drift)?;
    if change.dropped.is_empty() {
        return None;
    }
    let live = drift.cluster.live().iter();
    for resource in live.filter(|object| GroupKind::of(object) == change.kind) {
        let opened = resource.opened();
        if let Some(field) = change.dropped.iter().find(|field| field.is_set_in(&opened)) {
            return Some(format!(
                "its new schema prunes {} of {}",
                field.name(),
                resource.subject()
            ));
        }
    }
    None
}

/// One object that has to stay, for each thing whose deletion would take it along.
#[derive(Default)]
struct Survivors<'d> {
    by_namespace: HashMap<String, Identity>,
    by_group_and_kind: HashMap<(String, String), Identity>,
    /// The garbage collector takes whatever a deleted object owns.
    by_owner_uid: HashMap<&'d str, Identity>,
}

impl<'d> Survivors<'d> {
    fn of(drift: &'d Drift<'_>, spared: &[Identity]) -> Self {
        let mut survivors = Self::default();
        for entry in &drift.entries {
            if entry.state != State::Extra || spared.contains(&entry.identity) {
                survivors.add(entry.identity.clone(), entry.live);
            }
        }
        // A protected object counts even if it is not this app's.
        for object in drift.cluster.live() {
            if protections::against_deletion(object).is_some() {
                survivors.add(drift.identity_of(object), Some(object));
                survivors.add_claim_of(object, drift);
            }
        }
        survivors
    }

    fn add(&mut self, identity: Identity, live: Option<&'d Object>) {
        let owners = live.map(|live| live.view().at("metadata.ownerReferences").items());
        for owner in owners.into_iter().flatten() {
            if let Some(uid) = owner.at("uid").as_str() {
                self.by_owner_uid.insert(uid, identity.clone());
            }
        }
        if let Some(namespace) = &identity.namespace {
            self.by_namespace
                .entry(namespace.clone())
                .or_insert_with(|| identity.clone());
        }
        let kind = (identity.group.clone(), identity.kind.clone());
        self.by_group_and_kind.entry(kind).or_insert(identity);
    }

    /// A volume may be deleted once its claim is, and the claim goes with its namespace.
    fn add_claim_of(&mut self, volume: &'d Object, drift: &Drift<'_>) {
        if !goes_with_its_claim(volume) {
            return;
        }
        let claim = volume.body().at("spec.claimRef");
        if let Some(uid) = claim["uid"].as_str() {
            self.by_owner_uid.insert(uid, drift.identity_of(volume));
            self.by_namespace
                .entry(claim["namespace"].text().to_owned())
                .or_insert_with(|| drift.identity_of(volume));
        }
    }

    fn taken_along_by(&self, deleted: &Object) -> Option<&Identity> {
        let body = deleted.view();
        let resident = if deleted.is_crd() {
            let group = body.at("spec.group").text().to_owned();
            let kind = body.at("spec.names.kind").text().to_owned();
            self.by_group_and_kind.get(&(group, kind))
        } else if deleted.is("", "Namespace") {
            self.by_namespace.get(deleted.name())
        } else {
            None
        };
        resident.or(self.by_owner_uid.get(body.at("metadata.uid").text()))
    }
}
