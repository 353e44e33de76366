//! Chooses each object's action, orders the steps, and has the other files of this folder judge them.

use super::gates::Gates;
use super::steps::{Action, Permissions, Plan, Remark, Step};
use super::teardown::{self, Fate};
use super::{digest, impact, one_way, protect, recreate, refusals};
use crate::diagnostic::{Diagnostics, Failed};
use crate::drift::{self, Comparison, Drift, Entry, State};
use crate::ecosystem::protections;
use crate::schema::order;
use crate::server::Cluster;

/// What becomes of one object.
enum Decision {
    Act(Action),
    /// It has no step, for a reason that is worth saying.
    Leave(String),
    InSync,
}

pub fn plan<'o>(
    comparison: Comparison<'o>,
    cluster: &Cluster<'o>,
    permissions: Permissions,
    diagnostics: &mut Diagnostics,
) -> Result<Plan<'o>, Failed> {
    let mut drift = drift::diff(comparison, cluster, diagnostics)?;
    let mut teardown = teardown::add_storage(&mut drift, comparison, permissions);
    let gates = Gates::new(&drift);
    let mut steps = Vec::new();
    let mut remarks = Vec::new();
    for (index, entry) in drift.entries.iter().enumerate() {
        let mut operator_storage = None;
        let decision = match teardown.fates.remove(&entry.identity) {
            Some(Fate::Deleted(storage)) => {
                operator_storage = Some(storage);
                Decision::Act(Action::Delete)
            }
            Some(Fate::Kept(reason)) => Decision::Leave(reason),
            None => decide(entry, permissions),
        };
        if let Decision::Act(action) = decision {
            let mut findings = gates.findings(entry, Some(action));
            findings
                .warnings
                .extend(teardown.warnings.remove(&entry.identity));
            steps.push(Step {
                blocked: findings.blocking,
                warnings: findings.warnings,
                operator_storage,
                ..Step::new(action, index)
            });
            continue;
        }
        let mut texts = entry.notes.clone();
        if let Decision::Leave(reason) = decision {
            texts.push(reason);
        }
        let findings = gates.findings(entry, None);
        texts.extend(findings.blocking);
        texts.extend(findings.warnings);
        remarks.extend(texts.into_iter().map(|text| Remark { entry: index, text }));
    }
    let mut steps = in_running_order(steps, &drift);
    protect::block_losses(&mut steps, &drift, &teardown.spared, permissions);
    recreate::warn_of_side_effects(&mut steps, &drift, permissions);
    one_way::mark(&mut steps, &drift);
    refusals::block(&mut steps, &drift, comparison.desired);
    impact::add(&mut steps, &drift);
    let digest = digest::of(&steps, &drift);
    Ok(Plan {
        drift,
        steps,
        remarks,
        digest,
    })
}

fn decide(entry: &Entry<'_>, permissions: Permissions) -> Decision {
    // Apply mode reports how such an object differs, but no plan may overwrite it.
    if let (Some(desired), Some(live)) = (entry.desired, entry.live)
        && entry.state != State::InSync
        && let Some(marker) = protections::against_update(desired, live)
    {
        return Decision::Leave(format!("it differs, but is left alone for its {marker}"));
    }
    match entry.state {
        State::Missing | State::Changed if entry.has_encrypted_side() => {
            Decision::Act(Action::Hold)
        }
        State::Missing | State::Changed => {
            Decision::Act(Action::that_writes(entry).unwrap_or(Action::Hold))
        }
        State::Unknown => Decision::Act(Action::Hold),
        State::InSync if entry.was_compared() && entry.is_being_deleted() => {
            Decision::Act(Action::Hold)
        }
        State::InSync | State::Unmanaged => Decision::InSync,
        State::Extra => match entry.live.and_then(protections::against_deletion) {
            Some(marker) => Decision::Leave(format!("no longer wanted, but kept for its {marker}")),
            // Its undoing would have to store the ciphertext, and write it again.
            None if entry.has_encrypted_side() => Decision::Leave(
                "no longer wanted, but SOPS has encrypted it, so delete it yourself".into(),
            ),
            None if permissions.prune => Decision::Act(Action::Delete),
            None => Decision::Leave("no longer wanted; --prune would delete it".into()),
        },
    }
}

/// Writes come in install order. Deletes come last, and undo that order.
fn in_running_order(mut steps: Vec<Step>, drift: &Drift<'_>) -> Vec<Step> {
    steps.sort_by_key(|step| {
        let identity = &drift.entries[step.entry].identity;
        order::rank_of(&identity.group, &identity.kind)
    });
    let deletes: Vec<Step> = steps
        .extract_if(.., |step| step.action == Action::Delete)
        .collect();
    steps.extend(deletes.into_iter().rev());
    steps
}
