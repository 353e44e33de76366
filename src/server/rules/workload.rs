//! The controllers that keep pods running, and disruption budgets.
//!
//! These rules follow `pkg/apis/apps/validation/validation.go`, except where they name another file.

use super::pod::{self, PodOwner};
use super::{claim, codes, metadata};
use crate::kube::KubeVersion;
use crate::kube::selector::Selector;
use crate::kube::syntax::dns_label;
use crate::server::node::Node;

/// Follows `ValidateReplicaSetSpec`.
pub fn replica_set(object: &Node<'_>) {
    controller(&object.at("spec"), PodOwner::Other);
}

/// Follows `ValidateReplicationControllerSpec` in `pkg/apis/core/validation/validation.go`.
pub fn replication_controller(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at("selector").nonzero().required();
    long_running_pods(&spec, PodOwner::Other);
}

/// What the controllers of the `apps` group have in common.
fn controller(spec: &Node<'_>, owner: PodOwner<'_>) {
    let selector = spec.at("selector");
    selector.required();
    metadata::selector(&selector);
    if Selector::from_field(selector.value()).is_empty() {
        selector.fail("must select some label");
    }
    long_running_pods(spec, owner);
}

/// Follows `ValidatePodTemplateSpecForReplicaSet`.
fn long_running_pods(spec: &Node<'_>, owner: PodOwner<'_>) {
    spec.at("replicas").not_negative();
    spec.at("minReadySeconds").not_negative();
    selects_template(spec);
    pod::template(&spec.at("template"), owner);
    spec.at("template.spec.restartPolicy").one_of(&["Always"]);
    spec.at("template.spec.activeDeadlineSeconds")
        .forbidden("in pods that are kept running");
}

pub fn selects_template(spec: &Node<'_>) {
    let selector = Selector::from_field(&spec.value()["selector"]);
    let labels = spec.at("template.metadata.labels");
    if !selector.matches(labels.value()) {
        labels.fail_as(
            codes::SELECTOR_MISMATCH,
            "must match the workload's `selector`",
        );
    }
}

/// Whether pods are replaced one by one.
fn is_rolling(strategy: &Node<'_>) -> bool {
    matches!(strategy.text_at("type"), "" | "RollingUpdate")
}

/// Follows `ValidateDeploymentSpec`.
pub fn deployment(object: &Node<'_>) {
    let spec = object.at("spec");
    controller(&spec, PodOwner::Other);
    spec.at("revisionHistoryLimit").not_negative();
    deployment_strategy(&spec.at("strategy"));

    let deadline = spec.at("progressDeadlineSeconds");
    let min_ready = spec.at("minReadySeconds").number().unwrap_or(0);
    if let Some(seconds) = deadline.number()
        && seconds <= min_ready
    {
        let message = format!("must be more than `minReadySeconds`, but is {seconds}");
        deadline.fail_as(codes::OUT_OF_RANGE, message);
    }
}

/// Follows `ValidateDeploymentStrategy`.
fn deployment_strategy(strategy: &Node<'_>) {
    let rolling = strategy.at("rollingUpdate");
    rolling.forbidden_if(!is_rolling(strategy), "unless the type is RollingUpdate");

    let max_unavailable = rolling.at("maxUnavailable");
    let unavailable = share_of_pods(&max_unavailable);
    let surge = count_or_percent(&rolling.at("maxSurge"));
    if unavailable == Some(0) && surge == Some(0) {
        max_unavailable.fail("cannot be 0 when `maxSurge` is 0");
    }
}

/// Follows `ValidateDaemonSetSpec`.
pub fn daemon_set(object: &Node<'_>) {
    let spec = object.at("spec");
    controller(&spec, PodOwner::Other);
    spec.at("revisionHistoryLimit").not_negative();

    let strategy = spec.at("updateStrategy");
    if is_rolling(&strategy)
        && let Some(rolling) = strategy.get("rollingUpdate")
    {
        let unavailable = share_of_pods(&rolling.at("maxUnavailable"));
        let surge = share_of_pods(&rolling.at("maxSurge"));
        if let (Some(unavailable), Some(surge)) = (unavailable, surge)
            && (unavailable == 0) == (surge == 0)
        {
            rolling.fail("exactly one of `maxUnavailable` (1 by default) and `maxSurge` must be 0");
        }
    }
}

/// Follows `ValidateStatefulSetSpec`.
pub fn stateful_set(object: &Node<'_>) {
    let spec = object.at("spec");
    let templates = spec.at("volumeClaimTemplates");
    let claims: Vec<&str> = templates
        .items()
        .map(|template| template.text_at("metadata.name"))
        .collect();
    controller(&spec, PodOwner::StatefulSet { claims: &claims });
    if spec.release() >= KubeVersion::v1(33) {
        spec.at("serviceName").nonzero().is(dns_label);
        for template in templates.items() {
            template.at("metadata.name").required().is(dns_label);
            claim::template_spec(&template.at("spec"));
        }
    }
    spec.at("ordinals.start").not_negative();

    let strategy = spec.at("updateStrategy");
    let rolling = strategy.at("rollingUpdate");
    rolling.forbidden_if(!is_rolling(&strategy), "unless the type is RollingUpdate");
    rolling.at("partition").not_negative();
    let max_unavailable = rolling.at("maxUnavailable");
    if share_of_pods(&max_unavailable) == Some(0) {
        max_unavailable.fail_as(codes::OUT_OF_RANGE, "must be more than 0");
    }

    let retention = spec.at("persistentVolumeClaimRetentionPolicy");
    for field in ["whenDeleted", "whenScaled"] {
        retention.at(field).one_of(&["Retain", "Delete"]);
    }
}

/// Follows `ValidateControllerRevisionCreate`.
pub fn controller_revision(object: &Node<'_>) {
    object.at("data").required();
    object.at("revision").not_negative();
}

/// Follows `ValidatePodDisruptionBudgetSpec` in `pkg/apis/policy/validation/validation.go`.
pub fn disruption_budget(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at_most_one_of(&["minAvailable", "maxUnavailable"]);
    share_of_pods(&spec.at("minAvailable"));
    share_of_pods(&spec.at("maxUnavailable"));
    metadata::selector(&spec.at("selector"));
}

/// Follows `ValidatePositiveIntOrPercent`. Checks a number of pods or a percentage, and returns its figure.
fn count_or_percent(node: &Node<'_>) -> Option<i64> {
    if !node.value().is_string() {
        node.not_negative();
        return node.number();
    }
    let percent = parse_percent(node.text());
    if percent.is_none() {
        node.fail_as(
            codes::WRONG_FORMAT,
            "must be a number without quotes, or a percentage such as 25%",
        );
    }
    percent
}

/// Follows `IsNotMoreThan100Percent`. As `count_or_percent`, for a part of the pods that there are.
fn share_of_pods(node: &Node<'_>) -> Option<i64> {
    let figure = count_or_percent(node);
    if node.value().is_string() && figure > Some(100) {
        node.fail_as(codes::OUT_OF_RANGE, "must not be more than 100%");
    }
    figure
}

fn parse_percent(text: &str) -> Option<i64> {
    let digits = text.strip_suffix('%')?;
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // Digits fail to parse only when there are too many of them.
    Some(digits.parse().unwrap_or(i64::MAX))
}
