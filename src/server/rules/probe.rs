//! A container's probes and lifecycle hooks.
//!
//! These rules follow `pkg/apis/core/validation/validation.go`.

use super::{codes, text};
use crate::kube::gates::Gate;
use crate::kube::syntax::{Verdict, require};
use crate::server::node::Node;

pub const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];

const COUNTS: [&str; 5] = [
    "initialDelaySeconds",
    "timeoutSeconds",
    "periodSeconds",
    "successThreshold",
    "failureThreshold",
];

/// Follows `validateProbe`, and `validateLivenessProbe` and its kin.
pub fn probes(container: &Node<'_>) {
    for field in PROBES {
        let Some(probe) = container.get(field) else {
            continue;
        };
        probe.exactly_one_of(&["exec", "httpGet", "tcpSocket", "grpc"]);
        handler(&probe);
        for count in COUNTS {
            probe.at(count).not_negative();
        }

        let is_readiness = field == "readinessProbe";
        let grace = probe.at("terminationGracePeriodSeconds");
        grace.forbidden_if(is_readiness, "in a readiness probe");
        grace.positive();

        let threshold = probe.at("successThreshold");
        if !is_readiness && threshold.number() > Some(1) {
            threshold.fail_as(
                codes::OUT_OF_RANGE,
                "must be 1 in a liveness or startup probe",
            );
        }
    }
}

/// Follows `validateLifecycle` and `validateSleepAction`.
pub fn hooks(container: &Node<'_>, spec: &Node<'_>) {
    if let Some(signal) = container.get("lifecycle.stopSignal") {
        signal.forbidden_if(!spec.has("os"), "unless the pod has `os.name`");
        if spec.text_at("os.name") == "windows" {
            signal.one_of(&["SIGKILL", "SIGTERM"]);
        }
    }
    for hook in container.those_set(["lifecycle.postStart", "lifecycle.preStop"]) {
        hook.exactly_one_of(&["exec", "httpGet", "tcpSocket", "sleep"]);
        handler(&hook);

        let sleep = hook.at("sleep.seconds");
        sleep.not_negative();
        if sleep.number() == Some(0) {
            sleep.needs_feature(
                Gate::PodLifecycleSleepActionAllowZero,
                codes::OUT_OF_RANGE,
                "must be more than 0",
            );
        }
        if let Some(grace) = spec.at("terminationGracePeriodSeconds").number()
            && sleep.number() > Some(grace)
        {
            sleep.fail_as(
                codes::OUT_OF_RANGE,
                "must not exceed the pod's grace period",
            );
        }
    }
}

/// Follows `validateHandler`.
fn handler(handler: &Node<'_>) {
    if let Some(exec) = handler.get("exec") {
        exec.at("command").required();
    }
    for action in handler.those_set(["httpGet", "tcpSocket", "grpc"]) {
        text::required_port(&action.at("port"));
        for header in action.each("httpHeaders") {
            header.at("name").required().is(header_name);
        }
    }
}

fn header_name(name: &str) -> Verdict {
    let is_token = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    require(is_token, "must be letters, digits and `-`")
}
