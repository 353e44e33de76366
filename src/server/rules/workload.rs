//! The controllers that keep pods running, and disruption budgets.

use super::text::count_or_percent;
use super::{metadata, pod, storage};
use crate::kube::KubeVersion;
use crate::kube::selector::Selector;
use crate::kube::syntax::dns_label;
use crate::server::node::Node;

pub fn replica_set(object: &Node<'_>) {
    controller(&object.at("spec"), None);
}

fn controller(spec: &Node<'_>, claims: Option<&[&str]>) {
    let selector = spec.at("selector");
    metadata::selector(selector.required());
    selector.fail_if(
        Selector::from_field(selector.value()).is_empty(),
        "must select some label",
    );
    long_running(spec, claims);
}

pub fn replication_controller(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at("selector").nonzero().required();
    long_running(&spec, None);
}

fn long_running(spec: &Node<'_>, claims: Option<&[&str]>) {
    spec.at("replicas").not_negative();
    spec.at("minReadySeconds").not_negative();
    selects_template(spec);
    pod::template(&spec.at("template"), claims);
    spec.at("template.spec.restartPolicy").one_of(&["Always"]);
    spec.at("template.spec.activeDeadlineSeconds")
        .forbidden_if(true, "in pods that are kept running");
}

pub fn selects_template(spec: &Node<'_>) {
    let labels = spec.at("template.metadata.labels");
    let is_selected = Selector::from_field(&spec.value()["selector"]).matches(labels.value());
    labels.fail_if(!is_selected, "must match the workload's `selector`");
}

/// Whether pods are replaced one by one.
fn rolls(strategy: &Node<'_>) -> bool {
    matches!(strategy.text_at("type"), "" | "RollingUpdate")
}

pub fn deployment(object: &Node<'_>) {
    let spec = object.at("spec");
    controller(&spec, None);
    spec.at("revisionHistoryLimit").not_negative();
    let rolling = spec.at("strategy.rollingUpdate");
    rolling.forbidden_if(
        !rolls(&spec.at("strategy")),
        "unless the type is RollingUpdate",
    );
    let unavailable = rolling.at("maxUnavailable");
    let counts = [
        count_or_percent(&unavailable, true),
        count_or_percent(&rolling.at("maxSurge"), false),
    ];
    unavailable.fail_if(counts == [Some(0); 2], "cannot be 0 when `maxSurge` is 0");
    let (deadline, ready) = (
        spec.at("progressDeadlineSeconds"),
        spec.at("minReadySeconds").number().unwrap_or(0),
    );
    if let Some(seconds) = deadline.number().filter(|seconds| *seconds <= ready) {
        deadline.fail(format!(
            "must be more than `minReadySeconds`, but is {seconds}"
        ));
    }
}

pub fn daemon_set(object: &Node<'_>) {
    let spec = object.at("spec");
    controller(&spec, None);
    spec.at("revisionHistoryLimit").not_negative();
    if let Some(rolling) = spec
        .get("updateStrategy.rollingUpdate")
        .filter(|_| rolls(&spec.at("updateStrategy")))
    {
        let [unavailable, surge] =
            ["maxUnavailable", "maxSurge"].map(|field| count_or_percent(&rolling.at(field), true));
        let is_torn = unavailable
            .zip(surge)
            .is_some_and(|(unavailable, surge)| (unavailable == 0) == (surge == 0));
        rolling.fail_if(
            is_torn,
            "exactly one of `maxUnavailable` (1 by default) and `maxSurge` must be 0",
        );
    }
}

pub fn stateful_set(object: &Node<'_>) {
    let spec = object.at("spec");
    let claims: Vec<&str> = spec
        .each("volumeClaimTemplates")
        .map(|claim| claim.text_at("metadata.name"))
        .collect();
    controller(&spec, Some(&claims));
    if spec.release() >= KubeVersion::v1(33) {
        spec.at("serviceName").nonzero().is(dns_label);
        for claim in spec.each("volumeClaimTemplates") {
            claim.at("metadata.name").required().is(dns_label);
            storage::template_spec(&claim.at("spec"));
        }
    }
    spec.at("ordinals.start").not_negative();
    let rolling = spec.at("updateStrategy.rollingUpdate");
    rolling.forbidden_if(
        !rolls(&spec.at("updateStrategy")),
        "unless the type is RollingUpdate",
    );
    rolling.at("partition").not_negative();
    for field in ["whenDeleted", "whenScaled"] {
        spec.at("persistentVolumeClaimRetentionPolicy")
            .at(field)
            .one_of(&["Retain", "Delete"]);
    }
}

pub fn controller_revision(object: &Node<'_>) {
    object.at("data").required();
    object.at("revision").not_negative();
}

pub fn disruption_budget(object: &Node<'_>) {
    let spec = object.at("spec");
    spec.at_most_one_of(&["minAvailable", "maxUnavailable"]);
    count_or_percent(&spec.at("minAvailable"), true);
    count_or_percent(&spec.at("maxUnavailable"), true);
    metadata::selector(&spec.at("selector"));
}
