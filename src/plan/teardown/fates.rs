//! Decides which of an operator's claims and volumes are deleted, and says why the others are kept.

use foldhash::HashMap;

use super::survey::{Placed, Survey};
use super::{claims, users};
use crate::drift::{Comparison, Drift, Entry};
use crate::ecosystem::{protections, stamps};
use crate::object::{Identity, Object, ValueExt};
use crate::plan::protect;
use crate::plan::steps::{OperatorStorage, Permissions};

/// With one of these, a volume's disk is deleted even if the volume is deleted before its claim is gone.
const RECLAIM_FINALIZERS: [&str; 2] = [
    "external-provisioner.volume.kubernetes.io/finalizer",
    "kubernetes.io/pv-controller",
];

pub(in crate::plan) enum Fate {
    Deleted(OperatorStorage),
    /// The text is the remark that says why.
    Kept(String),
}

#[derive(Default)]
pub(in crate::plan) struct Teardown {
    /// These take the place of the plan's usual decisions.
    pub fates: HashMap<Identity, Fate>,
    /// For the steps that delete these objects.
    pub warnings: HashMap<Identity, String>,
    /// The storage that has to stay, so that no other step may take it along.
    pub spared: Vec<Identity>,
}

struct Judge<'s, 'o> {
    survey: &'s Survey<'o>,
    permissions: Permissions,
    teardown: Teardown,
    /// The entries for objects that the comparison did not find.
    new_entries: Vec<Entry<'o>>,
}

/// Gives each claim and volume of a torn-down operator an entry in the drift, and returns what becomes of them.
pub(in crate::plan) fn add_storage<'o>(
    drift: &mut Drift<'o>,
    comparison: Comparison<'o>,
    permissions: Permissions,
) -> Teardown {
    if !permissions.prune {
        return Teardown::default();
    }
    let survey = Survey::of(drift, comparison);
    let mut judge = Judge {
        survey: &survey,
        permissions,
        teardown: Teardown::default(),
        new_entries: Vec::new(),
    };
    let found = claims::find(&survey);
    for claim in &found {
        judge.settle_claim_and_volume(claim);
    }
    for operator in claims::torn_down(&survey) {
        judge.warn_if_claims_are_missing(operator, &found);
    }
    drift.entries.extend(judge.new_entries);
    judge.teardown
}

impl<'o> Judge<'_, 'o> {
    fn settle_claim_and_volume(&mut self, claim: &Placed<'o>) {
        let volume = self.volume_of(claim);
        let claim_reason = self.reason_to_keep_claim(claim, volume.as_ref());
        if let Some(volume) = &volume {
            let reason = match claim_reason {
                Some(_) => Some(format!("its {} stays", claim.identity)),
                None => self.reason_to_keep(volume),
            };
            self.settle(volume, reason, OperatorStorage::Volume);
            if let Some(warning) = disk_warning(volume.object) {
                self.warn(&volume.identity, warning.into());
            }
        }
        let ending_pods = users::ending_pods(&claim.identity, self.survey);
        self.settle(claim, claim_reason, OperatorStorage::Claim(ending_pods));
    }

    /// The dumped volume that is bound to the claim. Where the claim names another, its step gets a warning.
    fn volume_of(&mut self, claim: &Placed<'o>) -> Option<Placed<'o>> {
        let identity = claims::named_volume(claim.object)?;
        let warning = match self.survey.live.get(&identity) {
            Some(object) if claims::is_bound(object, claim) => {
                return Some(Placed { identity, object });
            }
            Some(_) => format!(
                "it names {identity}, which is not bound to it and so is not deleted with it"
            ),
            None => {
                format!("its {identity} is not in the dump, so that is left to its reclaim policy")
            }
        };
        self.warn(&claim.identity, warning);
        None
    }

    fn reason_to_keep_claim(
        &self,
        claim: &Placed<'_>,
        volume: Option<&Placed<'_>>,
    ) -> Option<String> {
        if let Some(reason) = self.reason_to_keep(claim) {
            return Some(reason);
        }
        if let Some(user) = users::lasting_user(&claim.identity, self.survey) {
            return Some(format!("{user} still uses it"));
        }
        let volume = volume.filter(|volume| protect::goes_with_its_claim(volume.object))?;
        let reason = self.reason_to_keep(volume)?;
        Some(format!(
            "the reclaim policy would destroy its {}, which stays because {reason}",
            volume.identity
        ))
    }

    /// What protects a claim or a volume, or shows it to be someone else's.
    fn reason_to_keep(&self, placed: &Placed<'_>) -> Option<String> {
        let Placed { identity, object } = placed;
        if self.survey.wanted.contains_key(identity) {
            return Some("it is still wanted".into());
        }
        if let Some(marker) = protections::against_deletion(object) {
            return Some(format!("it has {marker}"));
        }
        if self.survey.extra.contains(identity) {
            return None;
        }
        if protections::may_be_extraneous(object)
            || self.survey.comparison.ignores_whole(identity, object)
        {
            return Some("it is ignored".into());
        }
        if users::has_lasting_owner(object, self.survey) {
            return Some("another object owns it".into());
        }
        let stamp = stamps::OF_INSTALLATION
            .iter()
            .find(|key| object.annotation(key).or(object.label(key)).is_some())?;
        Some(format!(
            "its `{stamp}` shows that it was installed apart from the app"
        ))
    }

    fn settle(
        &mut self,
        placed: &Placed<'o>,
        reason_to_keep: Option<String>,
        storage: OperatorStorage,
    ) {
        if self.survey.wanted.contains_key(&placed.identity) {
            return;
        }
        let was_found = self.survey.extra.contains(&placed.identity);
        let fate = match reason_to_keep {
            Some(reason) => {
                self.teardown.spared.push(placed.identity.clone());
                Fate::Kept(format!("an operator's storage, kept because {reason}"))
            }
            // What the comparison found has a step in any case, which is blocked without the permission.
            None if self.permissions.data_loss || was_found => Fate::Deleted(storage),
            None => Fate::Kept("an operator's storage; --allow-data-loss would delete it".into()),
        };
        self.teardown.fates.insert(placed.identity.clone(), fate);
        if !was_found {
            let entry = Entry::extra(placed.identity.clone(), placed.object);
            self.new_entries.push(entry);
        }
    }

    fn warn_if_claims_are_missing(&mut self, operator: &Placed<'_>, found: &[Placed<'_>]) {
        let templates = operator.object.body().at("spec.volumeClaimTemplates");
        let has_claims = found
            .iter()
            .any(|claim| claims::is_claim_of(operator, claim, self.survey));
        if !templates.is_zero() && !has_claims {
            let warning = "the dump holds none of this operator's claims, so the plan has no step for its storage";
            self.warn(&operator.identity, warning.into());
        }
    }

    fn warn(&mut self, object: &Identity, warning: String) {
        self.teardown.warnings.insert(object.clone(), warning);
    }
}

/// Says so where deleting a volume may leave its data behind.
fn disk_warning(volume: &Object) -> Option<&'static str> {
    if !protect::goes_with_its_claim(volume) {
        return Some(
            "its reclaim policy is Retain, so the disk behind it stays until you delete that too",
        );
    }
    let finalizers = volume.body().at("metadata.finalizers").items();
    let is_reclaimed = finalizers
        .iter()
        .any(|finalizer| RECLAIM_FINALIZERS.contains(&finalizer.text()));
    if is_reclaimed {
        return None;
    }
    Some(
        "it has no finalizer of a provisioner, so check afterwards that the disk behind it is gone",
    )
}
