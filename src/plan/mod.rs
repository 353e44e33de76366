//! Turns drift into ordered steps that can be reviewed, approved by digest, and run later by someone else.

mod bundle;
mod digest;
mod gates;
mod impact;
mod protect;
mod recreate;
mod refusals;
mod undo;

pub use bundle::{File, bundle};
pub use digest::parse_digest;
pub use impact::{Effect, Impact};

use crate::diagnostic::{Diagnostics, Failed};
use crate::drift::{self, Comparison, Drift, Entry, State};
use crate::kube::KubeVersion;
use crate::object::Identity;
use crate::schema::order;

#[derive(Clone, Copy, Debug, Default)]
pub struct Permissions {
    /// Delete live objects that are no longer wanted.
    pub prune: bool,
    /// Replace or delete objects that hold data.
    pub data_loss: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Patch,
    /// Delete and create, because an immutable field changes.
    Replace,
    Delete,
    /// The object is not as wanted, and no step can be worked out. Always blocked.
    Hold,
}

#[derive(Debug)]
pub struct Step {
    pub action: Action,
    /// Its place among the drift's entries.
    entry: usize,
    /// Why it must not run; empty if it may.
    pub blocked: Vec<String>,
    pub warnings: Vec<String>,
    pub impact: Vec<Impact>,
}

/// Something to know about an object that has no step.
#[derive(Debug)]
pub struct Remark {
    entry: usize,
    pub text: String,
}

#[derive(Debug)]
pub struct Plan<'o> {
    pub drift: Drift<'o>,
    steps: Vec<Step>,
    remarks: Vec<Remark>,
    pub digest: String,
}

impl Action {
    pub fn word(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Patch => "patch",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::Hold => "hold",
        }
    }

    fn deletes(self) -> bool {
        matches!(self, Self::Replace | Self::Delete)
    }
}

impl<'o> Plan<'o> {
    /// In the order in which they run.
    pub fn steps(&self) -> impl Iterator<Item = (&Step, &Entry<'o>)> {
        self.steps
            .iter()
            .map(|step| (step, &self.drift.entries[step.entry]))
    }

    pub fn remarks(&self) -> impl Iterator<Item = (&Remark, &Entry<'o>)> {
        self.remarks
            .iter()
            .map(|remark| (remark, &self.drift.entries[remark.entry]))
    }

    pub fn blocked_steps(&self) -> usize {
        self.steps
            .iter()
            .filter(|step| !step.blocked.is_empty())
            .count()
    }
}

pub fn plan<'o>(
    comparison: Comparison<'o>,
    kube_version: KubeVersion,
    permissions: Permissions,
    diagnostics: &mut Diagnostics,
) -> Result<Plan<'o>, Failed> {
    let drift = drift::diff(comparison, diagnostics)?;
    let cluster = gates::Cluster::of(comparison.live);
    let (mut steps, mut remarks) = (Vec::new(), Vec::new());
    for (index, entry) in drift.entries.iter().enumerate() {
        match action_for(entry, permissions) {
            Ok(action) => {
                let (blocked, warnings) = cluster.findings(entry, Some(action));
                steps.push(Step {
                    action,
                    entry: index,
                    blocked,
                    warnings,
                    impact: Vec::new(),
                });
            }
            Err(reason) => {
                let (blocking, others) = cluster.findings(entry, None);
                let notes = entry
                    .notes
                    .iter()
                    .cloned()
                    .chain(reason)
                    .chain(blocking)
                    .chain(others);
                remarks.extend(notes.map(|text| Remark { entry: index, text }));
            }
        }
    }
    // Deletes come last, and undo the install order.
    steps.sort_by_key(|step| {
        let Identity { group, kind, .. } = &drift.entries[step.entry].identity;
        let place = (order::rank_of(group, kind) as i64, step.entry as i64);
        if step.action == Action::Delete {
            (true, (-place.0, -place.1))
        } else {
            (false, place)
        }
    });
    protect::block_losses(&mut steps, &drift, permissions);
    recreate::warn_of_side_effects(&mut steps, &drift);
    refusals::block(&mut steps, &drift, comparison, kube_version);
    impact::add(&mut steps, &drift, comparison.live);
    let digest = digest::of(
        steps
            .iter()
            .map(|step| (step.action, &drift.entries[step.entry])),
    );
    Ok(Plan {
        drift,
        steps,
        remarks,
        digest,
    })
}

/// The step that an entry needs; otherwise why it has none, if that is worth saying.
fn action_for(entry: &Entry<'_>, permissions: Permissions) -> Result<Action, Option<String>> {
    match entry.state {
        State::Missing => Ok(Action::Create),
        State::Changed if entry.needs_replace() => Ok(Action::Replace),
        State::Changed => Ok(Action::Patch),
        State::Unknown => Ok(Action::Hold),
        State::InSync
            if entry.evidence.is_some() && entry.live.is_some_and(gates::is_being_deleted) =>
        {
            Ok(Action::Hold)
        }
        State::InSync => Err(None),
        State::Extra => match entry.live.and_then(protect::kept_by) {
            Some(marker) => Err(Some(format!("no longer wanted, but kept for its {marker}"))),
            None if permissions.prune => Ok(Action::Delete),
            None => Err(Some("no longer wanted; --prune would delete it".into())),
        },
    }
}
