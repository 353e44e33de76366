//! Why a pod is not running, read from what the scheduler and the kubelet have written in its status.
//!
//! The checks follow a pod's life, so that the first obstacle is the one that is named. Juju reads an operator's pod in
//! the same order.

use serde_json::Value;

use crate::object::ValueExt;

/// With these reasons the message is the container runtime's, which may quote the values of variables.
const RUNTIME_REASONS: [&str; 2] = ["CreateContainerError", "RunContainerError"];

/// What keeps a pod from doing its work.
#[derive(Debug)]
pub struct Trouble {
    /// One word, which is Kubernetes' own where it gives one.
    pub reason: String,
    pub container: Option<String>,
    /// A clause in which "it" is the pod, or the workload if no pod of it was dumped.
    pub explanation: String,
    /// Whether the containers run, and the pod only fails to be ready.
    pub is_running: bool,
}

impl Trouble {
    fn new(reason: &str, explanation: String) -> Self {
        Self {
            reason: reason.to_owned(),
            container: None,
            explanation,
            is_running: false,
        }
    }
}

pub fn has_ended(pod: &Value) -> bool {
    matches!(pod.at("status.phase").text(), "Failed" | "Succeeded")
}

/// It is `None` for a pod that is ready, and for one whose status is not in the dump.
pub fn of_pod(pod: &Value) -> Option<Trouble> {
    let status = &pod["status"];
    if pod.at("metadata.deletionTimestamp").is_string() {
        return Some(Trouble::new("Terminating", "it is terminating".into()));
    }
    ended(pod)
        .or_else(|| unscheduled(status))
        .or_else(|| stopped_init_container(status))
        .or_else(|| initialising(status))
        .or_else(|| stopped_main_container(status))
        .or_else(|| unready(status))
}

/// What a workload's own status shows, for a dump that holds none of its pods.
pub fn of_workload(workload: &Value) -> Option<Trouble> {
    let status = &workload["status"];
    // Until its controller has seen it, a workload's counts are zero and mean nothing.
    let was_observed = status["observedGeneration"].as_i64() > Some(0);
    let has_ready_pods = !status["readyReplicas"].is_zero() || !status["numberReady"].is_zero();
    if !was_observed || has_ready_pods {
        return None;
    }
    if workload.at("spec.replicas") == 0 {
        return Some(Trouble::new("ScaledToZero", "it is scaled to zero".into()));
    }
    if let Some(failure) = condition(status, "ReplicaFailure")
        && failure["status"] == "True"
    {
        return Some(described(
            failure,
            "ReplicaFailure",
            "it cannot create pods",
        ));
    }
    let explanation = "its status counts none, and the dump holds no pod of it to say why";
    Some(Trouble::new("NoReadyPod", explanation.into()))
}

fn ended(pod: &Value) -> Option<Trouble> {
    if !has_ended(pod) {
        return None;
    }
    let status = &pod["status"];
    Some(described(status, status["phase"].text(), "it has ended"))
}

fn unscheduled(status: &Value) -> Option<Trouble> {
    let scheduled = unmet(status, "PodScheduled")?;
    Some(described(scheduled, "Pending", "it has no node"))
}

fn stopped_init_container(status: &Value) -> Option<Trouble> {
    for container in status["initContainerStatuses"].items() {
        let has_finished = container.at("state.terminated.exitCode") == 0;
        let awaits_its_turn = container.at("state.waiting.reason") == "PodInitializing";
        if !has_finished
            && !awaits_its_turn
            && let Some(trouble) = stopped(container, "init container")
        {
            return Some(trouble);
        }
    }
    None
}

fn initialising(status: &Value) -> Option<Trouble> {
    let initialised = unmet(status, "Initialized")?;
    let explanation = "its init containers have not finished";
    Some(described(initialised, "PodInitializing", explanation))
}

fn stopped_main_container(status: &Value) -> Option<Trouble> {
    let mut containers = status["containerStatuses"].items().iter();
    containers.find_map(|container| stopped(container, "container"))
}

/// The message of a container that has ended is left out. It is the program's own output, which may hold secrets.
fn stopped(container: &Value, noun: &str) -> Option<Trouble> {
    let name = container["name"].text();
    let waiting = container.at("state.waiting");
    let terminated = container.at("state.terminated");
    let mut trouble = if waiting.is_object() {
        let explanation = format!("its {noun} {name} is waiting");
        described(waiting, "Waiting", &explanation)
    } else if terminated.is_object() {
        let reason = reason_or(terminated, "Terminated");
        let explanation = format!("its {noun} {name} has ended with {}", outcome(terminated));
        Trouble::new(reason, explanation)
    } else {
        return None;
    };
    let last_run = container.at("lastState.terminated");
    if waiting.is_object() && last_run.is_object() {
        trouble.explanation += &format!("; it last ended with {}", outcome(last_run));
    }
    trouble.container = Some(name.to_owned());
    Some(trouble)
}

fn outcome(terminated: &Value) -> String {
    let code = terminated["exitCode"].as_i64().unwrap_or_default();
    let reason = reason_or(terminated, "Terminated");
    format!("exit code {code} ({reason})")
}

fn unready(status: &Value) -> Option<Trouble> {
    match status["phase"].text() {
        "Pending" => Some(described(status, "Pending", "it has not started")),
        "Unknown" => Some(described(status, "Unknown", "its node does not report")),
        _ => {
            let ready = unmet(status, "Ready")?;
            Some(Trouble {
                is_running: true,
                ..described(ready, "NotReady", "its containers have started")
            })
        }
    }
}

fn condition<'s>(status: &'s Value, name: &str) -> Option<&'s Value> {
    let mut conditions = status["conditions"].items().iter();
    conditions.find(|condition| condition["type"] == name)
}

/// The condition of this type, if it is there and is not true.
fn unmet<'s>(status: &'s Value, name: &str) -> Option<&'s Value> {
    condition(status, name).filter(|condition| condition["status"] != "True")
}

fn reason_or<'s>(state: &'s Value, fallback: &'s str) -> &'s str {
    match state["reason"].text() {
        "" => fallback,
        reason => reason,
    }
}

/// The explanation, followed by the `reason` and `message` of a condition or a state.
fn described(state: &Value, fallback_reason: &str, explanation: &str) -> Trouble {
    let reason = reason_or(state, fallback_reason);
    let message = state["message"].text().trim();
    let explanation = if message.is_empty() || RUNTIME_REASONS.contains(&reason) {
        format!("{explanation} ({reason})")
    } else {
        format!("{explanation} ({reason}: {message})")
    };
    Trouble::new(reason, explanation)
}
