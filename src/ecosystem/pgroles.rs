//! When the pgroles operator changes a database, and when it waits.

use serde_json::Value;

use crate::kube::GroupKind;
use crate::object::ValueExt;

pub const POLICY: GroupKind<'static> = GroupKind::new("pgroles.io", "PostgresPolicy");
pub const PLAN: GroupKind<'static> = GroupKind::new("pgroles.io", "PostgresPolicyPlan");
pub const CANDIDATE: GroupKind<'static> = GroupKind::new("pgroles.io", "PostgresPolicyCandidate");

/// A new value of this annotation asks the operator to act on a policy at once.
pub const REQUESTED_AT: &str = "reconcile.pgroles.io/requestedAt";

/// A change that makes the operator act without waiting for a policy's interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trigger {
    /// The object has a UID that the operator has not seen.
    Creation,
    /// Something outside the metadata and status changes, so the server counts a new generation.
    Generation,
    /// The object gets a `deletionTimestamp`.
    Deletion,
    /// The finalizers change, if only in their order.
    Finalizers,
    /// The annotation `requestedAt` is added, changed or removed.
    Request,
}

/// The changes to one kind that the operator's watch lets through. It takes all others for noise.
struct Watch {
    kind: GroupKind<'static>,
    triggers: &'static [Trigger],
}

/// These rows follow the watch predicates of pgroles 0.10. Any write to a Secret that a policy names counts as well.
const WATCHES: &[Watch] = &[
    Watch {
        kind: POLICY,
        triggers: &[
            Trigger::Creation,
            Trigger::Generation,
            Trigger::Deletion,
            Trigger::Finalizers,
            Trigger::Request,
        ],
    },
    Watch {
        kind: CANDIDATE,
        triggers: &[Trigger::Creation, Trigger::Generation, Trigger::Deletion],
    },
    // Only the phase and the decision count. Both are in the status, which no manifest writes.
    Watch {
        kind: PLAN,
        triggers: &[],
    },
];

impl Trigger {
    pub fn word(self) -> &'static str {
        match self {
            Self::Creation => "uid",
            Self::Generation => "generation",
            Self::Deletion => "deletionTimestamp",
            Self::Finalizers => "finalizers",
            Self::Request => "requestedAt",
        }
    }
}

/// The triggers that count for a kind, or `None` if the operator does not watch it.
pub fn watched_triggers(kind: GroupKind<'_>) -> Option<&'static [Trigger]> {
    let watch = WATCHES.iter().find(|watch| watch.kind == kind)?;
    Some(watch.triggers)
}

/// The triggers that an update holds, whether or not its kind's watch counts them. Neither side has a status.
pub fn triggers_in_update(before: &Value, after: &Value) -> Vec<Trigger> {
    let mut triggers = Vec::new();
    let mut fields = before.entries().chain(after.entries());
    if fields.any(|(key, _)| key != "metadata" && before.get(key) != after.get(key)) {
        triggers.push(Trigger::Generation);
    }
    if before.at("metadata.finalizers").items() != after.at("metadata.finalizers").items() {
        triggers.push(Trigger::Finalizers);
    }
    let old_request = &before.at("metadata.annotations")[REQUESTED_AT];
    let new_request = &after.at("metadata.annotations")[REQUESTED_AT];
    if old_request != new_request {
        triggers.push(Trigger::Request);
    }
    triggers
}

/// What the operator does with a change to a policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conduct {
    Suspended,
    Observes,
    AwaitsApproval,
    AppliesAtOnce,
}

pub fn conduct(policy: &Value) -> Conduct {
    let spec = &policy["spec"];
    if spec["suspend"] == true {
        Conduct::Suspended
    } else if matches!(spec["mode"].text(), "observe" | "plan") {
        // `plan` is the older spelling.
        Conduct::Observes
    } else if spec["approval"] == "manual" {
        Conduct::AwaitsApproval
    } else {
        Conduct::AppliesAtOnce
    }
}

/// A superseded plan keeps its conditions, so the phase comes first.
pub fn is_undecided(plan: &Value) -> bool {
    let is_decision = |condition: &Value| {
        matches!(condition["type"].text(), "Approved" | "Denied") && condition["status"] == "True"
    };
    plan.at("status.phase") == "Pending"
        && !plan.at("status.conditions").items().iter().any(is_decision)
}

/// Whether a plan is this policy's own. Only the UID tells: a recreated policy is another owner.
pub fn is_plan_of(plan: &Value, policy_uid: &str) -> bool {
    let owners = plan.at("metadata.ownerReferences").items();
    owners
        .iter()
        .any(|owner| owner["controller"] == true && owner["uid"] == policy_uid)
}

/// Whether a plan is for a proposed change to this policy. The candidate owns it, and the policy goes on meanwhile.
pub fn is_plan_of_candidate_for(plan: &Value, policy_uid: &str) -> bool {
    plan.at("spec.origin.policyUid") == policy_uid && !is_plan_of(plan, policy_uid)
}
