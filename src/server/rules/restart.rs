//! A container's own restart policy, and its rules.
//!
//! These rules follow `validateContainerRestartPolicy` in `pkg/apis/core/validation/validation.go`.

use super::codes;
use crate::kube::KubeVersion;
use crate::kube::gates::Gate;
use crate::schema::codes::UNSUPPORTED_VALUE;
use crate::server::node::Node;

const MOST_RULES: usize = 20;
const MOST_EXIT_CODES: usize = 255;

pub fn of_container(container: &Node<'_>) {
    if container.has_feature(Gate::ContainerRestartRules) {
        policy_and_rules(container);
    } else if container.release() < KubeVersion::v1(34) {
        let policy = container.at("restartPolicy");
        policy.needs_feature(
            Gate::ContainerRestartRules,
            codes::FORBIDDEN_FIELD,
            "is not allowed outside `initContainers`",
        );
    }
}

pub fn of_init_container(container: &Node<'_>) {
    if container.has_feature(Gate::ContainerRestartRules) {
        policy_and_rules(container);
    } else if container.release() < KubeVersion::v1(34) {
        container.at("restartPolicy").one_of(&["Always"]);
    }
}

fn policy_and_rules(container: &Node<'_>) {
    let rules = container.at("restartPolicyRules");
    let policy = container.at("restartPolicy");
    policy.required_if(rules.is_filled(), "with `restartPolicyRules`");
    policy.one_of(&["Always", "Never", "OnFailure"]);
    rules.at_most(MOST_RULES);
    for rule in rules.items() {
        let action = rule.at("action");
        action
            .required()
            .one_of(&["Restart", "RestartAllContainers"]);
        if action.text() == "RestartAllContainers" {
            action.needs_feature(
                Gate::RestartAllContainersOnContainerExits,
                UNSUPPORTED_VALUE,
                "must be Restart",
            );
        }
        rule.at("exitCodes").required();
        rule.at("exitCodes.operator")
            .required()
            .one_of(&["In", "NotIn"]);
        rule.at("exitCodes.values").at_most(MOST_EXIT_CODES);
    }
}
