//! Reports the keys of a part that do not go with its type, or with one another.

use crate::config::{StringMap, WorkloadType};
use crate::render::build::Build;
use crate::render::part::Part;
use crate::render::{codes, controller};

pub fn check(part: &Part<'_>, build: &mut Build<'_>) {
    controller::check_keys(
        part.workload_type,
        part.replicas,
        part.pod_management,
        &part.place,
        build,
    );
    let keys = part.keys;
    let is_job = part.workload_type == WorkloadType::Job;
    let is_scalable = !is_job && part.workload_type != WorkloadType::Daemon;
    let mut refuse = |key: &str, message: &str| {
        build.report(part.place.at(key).error(codes::INAPPLICABLE_KEY, message));
    };

    if !is_job && part.schedule.is_some() {
        refuse("schedule", "only a `job` has this key");
    }
    if is_job && part.update_strategy.is_some() {
        refuse(
            "updateStrategy",
            "a `job` is not updated, so it has no strategy",
        );
    }
    if part.workload_type != WorkloadType::Stateful && keys.headless_service.is_some() {
        refuse(
            "headlessService",
            "only a `stateful` part has this key; `services` takes others",
        );
    }
    if keys.autoscaling.is_some() {
        if !is_scalable {
            refuse(
                "autoscaling",
                "only a `stateless` or `stateful` part can be scaled",
            );
        } else if part.replicas.is_some() {
            let message = "with `autoscaling`, each deploy of this number would undo the autoscaler's; \
                           set `minReplicas` there instead";
            refuse("replicas", message);
        }
    }
    if keys.selector.as_ref().is_some_and(StringMap::is_empty) && selects_its_pods(part) {
        let message = "an empty selector would pick every pod in the namespace";
        build.report(part.place.at("selector").error(codes::EMPTY_VALUE, message));
    }
}

/// A Job finds its pods by labels of its own, so only its other objects need a selector.
fn selects_its_pods(part: &Part<'_>) -> bool {
    let keys = part.keys;
    part.workload_type != WorkloadType::Job
        || part.service.is_some()
        || !keys.services.is_empty()
        || keys.disruption_budget.is_some()
        || keys.network_policy.is_some()
        || keys.webhooks.is_some()
}
