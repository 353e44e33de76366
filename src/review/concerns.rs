//! What a change does beyond its fields: the data that it may lose, and the pods that it restarts.

use super::matching::Pair;
use super::revision::Placed;
use super::verdict::ConcernKind;
use crate::ecosystem::protections;
use crate::gitops::{PointerKind, outlives_deletion};
use crate::merge::Change;
use crate::object::{Object, ValueExt};
use crate::plan::{Effect, deletes_claims, effect_of_patch, loss_from_deleting, storage_version};

/// What the other units say about an object.
#[derive(Clone, Copy)]
pub struct Facts {
    /// Whether the objects that it points at are listed themselves.
    pub is_expanded: bool,
    pub is_unit_gone: bool,
    pub has_moved: bool,
}

pub fn of_pair(pair: &Pair<'_>, changes: &[Change], facts: Facts) -> Vec<(ConcernKind, String)> {
    let Some(old) = &pair.old else {
        return Vec::new();
    };
    let Some(new) = &pair.new else {
        return Vec::from_iter(
            loss_from_removing(old, facts).map(|loss| (ConcernKind::DataLoss, loss)),
        );
    };
    let mut concerns = Vec::new();
    let immutable: Vec<String> = changes
        .iter()
        .filter(|change| change.immutable)
        .map(|change| change.path.to_string())
        .collect();
    if !immutable.is_empty() {
        concerns.push((
            ConcernKind::Replace,
            format!("{} cannot change", immutable.join(", ")),
        ));
    }
    let loss = match loss_from_deleting(old.object) {
        Some(loss) if !immutable.is_empty() => Some(format!("replacing it {loss}")),
        Some(loss) if facts.has_moved && has_changed_hands(old, new, facts) => Some(format!(
            "{} may prune it before {} has taken it over, which {loss}",
            old.unit.name, new.unit.name
        )),
        _ => loss_from_changing(old.object, new.object),
    };
    concerns.extend(loss.map(|loss| (ConcernKind::DataLoss, loss)));
    if !protections::is_transient_hook(new.object) {
        concerns.extend(effect_on_pods(new.object, changes));
    }
    concerns
}

fn effect_on_pods(workload: &Object, changes: &[Change]) -> Option<(ConcernKind, String)> {
    let spec = workload.view().at("spec").value();
    let delay = match effect_of_patch(workload, &spec, changes)? {
        Effect::Restarts => return Some((ConcernKind::Restart, "its pods restart".to_owned())),
        _ if spec["paused"] == true => "it is paused",
        _ if spec.at("updateStrategy.type") == "OnDelete" => {
            "each changes only once it is deleted, by the strategy OnDelete"
        }
        _ => return None,
    };
    Some((ConcernKind::NoRestart, delay.to_owned()))
}

fn has_changed_hands(old: &Placed<'_>, new: &Placed<'_>, facts: Facts) -> bool {
    old.unit.is_followed() && old.unit.name != new.unit.name && reason_to_keep(old, facts).is_none()
}

fn reason_to_keep(old: &Placed<'_>, facts: Facts) -> Option<String> {
    match protections::against_deletion(old.object) {
        Some(marker) => Some(format!("it has {}", marker.to_string().replace('`', ""))),
        None if old.unit.placement.is_undeployed => Some("none leads to its folder".to_owned()),
        None if facts.is_unit_gone => old
            .unit
            .placement
            .outlives_pointer
            .then(|| format!("deleting {} orphans its objects", old.unit.name)),
        None => old
            .unit
            .placement
            .keeps_objects
            .then(|| format!("{} does not prune", old.unit.name)),
    }
}

fn loss_from_removing(old: &Placed<'_>, facts: Facts) -> Option<String> {
    let spec = &*old.object.view().at("spec").value();
    let loss = match PointerKind::of(old.object) {
        Some(PointerKind::Kustomization) if outlives_deletion(spec) => return None,
        Some(_) if !facts.is_expanded => "can delete all that it deploys, which is not listed here",
        _ => loss_from_deleting(old.object)?,
    };
    Some(match reason_to_keep(old, facts) {
        Some(reason) => format!("deleting it {loss}; the deployer should leave it, since {reason}"),
        None => format!("deleting it {loss}"),
    })
}

fn loss_from_changing(old: &Object, new: &Object) -> Option<String> {
    if new.is("apps", "StatefulSet") {
        return loss_of_claims(old, new);
    }
    if !old.is_crd() {
        return None;
    }
    let (old, new) = (old.opened(), new.opened());
    let stored = storage_version(old.body())?;
    let is_kept = new
        .body()
        .at("spec.versions")
        .items()
        .iter()
        .any(|version| version["name"] == stored);
    (!is_kept).then(|| format!("it drops {stored}, the version that its resources are stored in"))
}

fn loss_of_claims(old: &Object, new: &Object) -> Option<String> {
    if deletes_claims(old.view(), new.view()) {
        return Some("scaling it down deletes claims, by its retention policy".to_owned());
    }
    let kept: Vec<&str> = claim_templates(new).collect();
    let dropped = claim_templates(old).find(|name| !kept.contains(name))?;
    Some(format!(
        "its pods no longer get their claims named {dropped}, so the data on those stays behind"
    ))
}

fn claim_templates(stateful_set: &Object) -> impl Iterator<Item = &str> {
    let templates = stateful_set.view().at("spec.volumeClaimTemplates").items();
    templates.map(|template| template.at("metadata.name").text())
}
