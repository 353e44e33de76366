//! When the pgroles operator changes a database, and when it waits.

use serde_json::Value;

use crate::kube::GroupKind;
use crate::object::ValueExt;

pub const POLICY: GroupKind<'static> = GroupKind::new("pgroles.io", "PostgresPolicy");
pub const PLAN: GroupKind<'static> = GroupKind::new("pgroles.io", "PostgresPolicyPlan");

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
