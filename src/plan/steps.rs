//! What a plan consists of.

use crate::diagnostic::Diagnostic;
use crate::drift::{Drift, Entry, State};
use crate::ecosystem::pgroles::Trigger;
use crate::object::Identity;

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
    /// The object is not as wanted, and no step can be worked out, or it is encrypted. Always blocked.
    Hold,
}

#[derive(Debug)]
pub struct Step {
    pub action: Action,
    /// Its object's place among the drift's entries.
    pub(super) entry: usize,
    /// Why it must not run; empty if it may.
    pub blocked: Vec<String>,
    /// The problems of the object that are among those reasons.
    pub problems: Vec<Diagnostic>,
    pub warnings: Vec<String>,
    pub impact: Vec<Impact>,
    /// Whether `undo.sh` can take all of it back. If not, a warning says why.
    pub is_reversible: bool,
    /// It is set if the step deletes a claim or volume of an operator that is torn down.
    #[cfg_attr(
        not(feature = "cli"),
        expect(dead_code, reason = "only the scripts read it")
    )]
    pub(super) operator_storage: Option<OperatorStorage>,
}

#[derive(Debug)]
#[cfg_attr(
    not(feature = "cli"),
    expect(dead_code, reason = "only the scripts read it")
)]
pub(super) enum OperatorStorage {
    /// The pods that may still mount the claim, because the plan ends them too.
    Claim(Vec<PodFilter>),
    Volume,
}

/// Some of the pods in a namespace.
#[derive(Debug)]
#[cfg_attr(
    not(feature = "cli"),
    expect(dead_code, reason = "only the scripts read it")
)]
pub(super) enum PodFilter {
    Named(String),
    /// A label selector as kubectl takes it.
    Labelled(String),
}

/// What a step does to an object beside changing a stored value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Impact {
    pub object: Identity,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The object's pods are replaced.
    Restarts,
    /// Its template changes, but its running pods stay as they are.
    PodsUnchanged,
    /// It reads the changed values into its environment, so its pods keep the old ones.
    StaleEnvironment,
    /// It mounts the changed values, so files change under its running pods, except through a `subPath`.
    FilesChange,
    /// It uses the changed object, with no restart.
    Uses,
    /// An operator acts on it again, because it uses the changed Secret.
    Reconciles,
    /// An operator acts on it, because of this change to the step's own object.
    Triggers(Trigger),
    /// Its operator takes no notice of the change.
    NoTrigger,
}

/// Something to know about an object that has no step.
#[derive(Debug)]
pub struct Remark {
    pub(super) entry: usize,
    pub text: String,
}

#[derive(Debug)]
pub struct Plan<'o> {
    pub drift: Drift<'o>,
    pub(super) steps: Vec<Step>,
    pub(super) remarks: Vec<Remark>,
    pub digest: String,
}

impl Action {
    /// The write that makes an object as it is wanted, if it is missing or has changed.
    pub fn that_writes(entry: &Entry<'_>) -> Option<Self> {
        match entry.state {
            State::Missing => Some(Self::Create),
            State::Changed if entry.needs_replace() => Some(Self::Replace),
            State::Changed => Some(Self::Patch),
            State::InSync | State::Extra | State::Unmanaged | State::Unknown => None,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Patch => "patch",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::Hold => "hold",
        }
    }

    pub(super) fn deletes(self) -> bool {
        matches!(self, Self::Replace | Self::Delete)
    }
}

impl Effect {
    pub fn word(self) -> &'static str {
        match self {
            Self::Restarts => "restarts",
            Self::PodsUnchanged => "pods-unchanged",
            Self::StaleEnvironment => "stale-environment",
            Self::FilesChange => "files-change",
            Self::Uses => "uses",
            Self::Reconciles | Self::Triggers(_) => "reconciles",
            Self::NoTrigger => "no-trigger",
        }
    }
}

impl Step {
    pub(super) fn new(action: Action, entry: usize) -> Self {
        Self {
            action,
            entry,
            blocked: Vec::new(),
            problems: Vec::new(),
            warnings: Vec::new(),
            impact: Vec::new(),
            is_reversible: true,
            operator_storage: None,
        }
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
