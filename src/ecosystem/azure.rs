//! What Azure Service Operator makes of a resource's state.

use serde_json::Value;

use crate::kube::GroupKind;
use crate::object::ValueExt;

pub const MANAGED_CLUSTER: GroupKind<'static> =
    GroupKind::new("containerservice.azure.com", "ManagedCluster");
pub const AGENT_POOL: GroupKind<'static> =
    GroupKind::new("containerservice.azure.com", "ManagedClustersAgentPool");

/// The provisioning state, if Azure is still at work. That is so in any state but three, and `Failed` is one of them.
pub fn busy_state(resource: &Value) -> Option<&str> {
    let state = resource.at("status.provisioningState").as_str()?;
    match state.to_lowercase().as_str() {
        "succeeded" | "failed" | "canceled" => None,
        _ => Some(state),
    }
}

/// The reconcile policy that a resource or a Namespace sets. A resource that sets none has its Namespace's.
pub fn reconcile_policy(object: &Value) -> Option<&str> {
    let policy = &object.at("metadata.annotations")["serviceoperator.azure.com/reconcile-policy"];
    policy.as_str().filter(|policy| !policy.is_empty())
}

/// Says why a resource is not Ready. The condition's severity is the verdict, and its reason only explains that.
pub fn why_not_ready(resource: &Value) -> Option<String> {
    let conditions = resource.at("status.conditions").items();
    let ready = conditions
        .iter()
        .find(|condition| condition["type"] == "Ready" && condition["status"] == "False")?;
    let verdict = match ready["severity"].text() {
        "Error" => "fatal, and needs a person",
        "Warning" => "retrying",
        _ => "in progress",
    };
    let observed = ready["observedGeneration"].as_i64();
    let age = match (observed, resource.at("metadata.generation").as_i64()) {
        (Some(observed), Some(current)) if observed < current => " as of an older spec",
        _ => "",
    };
    let mut details = vec![ready["reason"].text(), ready["message"].text()];
    details.retain(|detail| !detail.is_empty());
    Some(format!(
        "it is not Ready ({verdict}){age}: {}",
        details.join(": ")
    ))
}
