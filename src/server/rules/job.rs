//! Jobs and CronJobs.
//!
//! These rules follow `pkg/apis/batch/validation/validation.go`.

use super::container::all_containers;
use super::pod::{self, PodOwner};
use super::text::domain_prefixed_path;
use super::{codes, cron, metadata, workload};
use crate::kube::KubeVersion;
use crate::kube::syntax::{dns_label, qualified_name};
use crate::server::node::Node;

/// The labels in which the server puts a Job's name.
const NAME_LABELS: [&str; 2] = ["job-name", "batch.kubernetes.io/job-name"];

/// Follows `ValidateJob`.
pub fn job(object: &Node<'_>) {
    let name = object.at("metadata.name");
    let spec = object.at("spec");
    if spec.is_true("manualSelector") {
        let selector = spec.at("selector");
        selector.required();
        metadata::selector(&selector);
        workload::selects_template(&spec);
    } else {
        if name.text().len() > 63 {
            name.fail_as(
                codes::WRONG_LENGTH,
                "must be at most 63 characters, since it becomes a label of the pods",
            );
        }
        generated_selector(&spec, name.text());
    }
    if is_indexed(&spec) && name.is_filled() {
        makes_host_names(&name, &spec);
    }
    job_spec(&spec);
}

fn is_indexed(spec: &Node<'_>) -> bool {
    spec.text_at("completionMode") == "Indexed"
}

/// The pods of an indexed Job have its name and their index as their host name.
fn makes_host_names(name: &Node<'_>, spec: &Node<'_>) {
    let completions = spec.at("completions").number().unwrap_or(0);
    if completions < 1 {
        return;
    }
    let last_host_name = format!("{}-{}", name.text(), completions - 1);
    if dns_label(&last_host_name).is_err() {
        name.fail_as(
            codes::WRONG_FORMAT,
            "must make a host name of at most 63 characters and no `.`, with an index added",
        );
    }
}

/// Follows `validateGeneratedSelector`. The server adds labels of its own, and they must not be contradicted.
fn generated_selector(spec: &Node<'_>, name: &str) {
    let labels = spec.at("template.metadata.labels");
    for key in NAME_LABELS {
        let label = labels.entry(key);
        if label.is_set() && label.text() != name {
            label.fail("must be the Job's name");
        }
    }

    let selector = spec.at("selector");
    for (key, label) in selector.at("matchLabels").entries() {
        // A manifest that has the Job's UID was exported from a cluster, and is right for that one.
        let is_uid = key.ends_with("controller-uid");
        let is_name = NAME_LABELS.contains(&key) && label.text() == name;
        if !is_uid && !is_name {
            selector.fail("needs `manualSelector: true`");
        }
    }
}

/// From 1.22 to 1.28 a schedule may start with its time zone, unless `timeZone` has one.
fn schedule(spec: &Node<'_>) {
    let schedule = spec.at("schedule");
    let takes_zone = (KubeVersion::v1(22)..KubeVersion::v1(29)).contains(&spec.release())
        && !spec.has("timeZone");
    schedule.required().is(if takes_zone {
        cron::schedule_with_zone
    } else {
        cron::schedule
    });
}

/// Follows `ValidateCronJobCreate` and `validateCronJobSpec`.
pub fn cron_job(object: &Node<'_>) {
    let name = object.at("metadata.name");
    if name.text().len() > 52 {
        name.fail_as(
            codes::WRONG_LENGTH,
            "must be at most 52 characters, since the names of its Jobs add 11",
        );
    }

    let spec = object.at("spec");
    schedule(&spec);
    spec.at("timeZone").is(cron::time_zone);
    for field in [
        "startingDeadlineSeconds",
        "successfulJobsHistoryLimit",
        "failedJobsHistoryLimit",
    ] {
        spec.at(field).not_negative();
    }

    let job = spec.at("jobTemplate.spec");
    job.at("selector").forbidden("in a CronJob");
    job.at("manualSelector").nonzero().forbidden("in a CronJob");
    job_spec(&job);
}

/// Follows `validateJobSpec`.
fn job_spec(spec: &Node<'_>) {
    for field in [
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
    ] {
        spec.at(field).not_negative();
    }
    indexing(spec);
    spec.at("managedBy").is(domain_prefixed_path).at_most(63);

    let restart = spec.at("template.spec.restartPolicy");
    if matches!(restart.text(), "" | "Always") {
        restart.fail_as(
            codes::UNSUPPORTED_VALUE,
            "must be set to OnFailure or Never in a Job",
        );
    }
    if spec.has("podFailurePolicy") {
        if restart.text() != "Never" {
            restart.fail("must be Never when there is a `podFailurePolicy`");
        }
        spec.at("podReplacementPolicy").one_of(&["Failed"]);
        let rules = spec.at("podFailurePolicy.rules");
        rules.at_most(20);
        for rule in rules.items() {
            failure_rule(&rule, spec);
        }
    }
    pod::template(&spec.at("template"), PodOwner::Other);
}

/// The fields that go with `completionMode: Indexed`.
fn indexing(spec: &Node<'_>) {
    let is_indexed = is_indexed(spec);
    for field in spec.those_set(["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"]) {
        field.forbidden_if(!is_indexed, "without `completionMode: Indexed`");
        field.not_negative();
    }
    let most_failed = spec.at("maxFailedIndexes");
    spec.at("backoffLimitPerIndex")
        .required_if(most_failed.is_set(), "with `maxFailedIndexes`");
    if !is_indexed {
        return;
    }

    let completions = spec.at("completions");
    completions.required_here("with `completionMode: Indexed`");
    spec.at("parallelism").within(0..=100_000);
    if most_failed.number() > completions.number() {
        most_failed.fail_as(codes::OUT_OF_RANGE, "must not be more than `completions`");
    }
    if let Some(policy) = spec.get("successPolicy") {
        let rules = policy.at("rules");
        rules.required().at_most(20);
        for rule in rules.items() {
            success_rule(&rule, completions.number().unwrap_or(0));
        }
    }
}

/// Follows `validatePodFailurePolicyRule`.
fn failure_rule(rule: &Node<'_>, spec: &Node<'_>) {
    let action = rule.at("action");
    action.required();
    if action.text() == "FailIndex" && !spec.has("backoffLimitPerIndex") {
        action.fail("can be FailIndex only with `backoffLimitPerIndex`");
    }

    rule.exactly_one_of(&["onExitCodes", "onPodConditions"]);
    let conditions = rule.at("onPodConditions");
    conditions.at_most(20);
    for condition in conditions.items() {
        condition.at("type").required().is(qualified_name);
        condition.at("status").one_of(&["True", "False", "Unknown"]);
    }
    if let Some(requirement) = rule.get("onExitCodes") {
        exit_codes(&requirement, &spec.at("template.spec"));
    }
}

/// Follows `validatePodFailurePolicyRuleOnExitCodes`.
fn exit_codes(requirement: &Node<'_>, pod_spec: &Node<'_>) {
    if let Some(name) = requirement.get("containerName") {
        let mut containers = all_containers(pod_spec);
        if !containers.any(|container| container.text_at("name") == name.text()) {
            name.fail_as(codes::UNDECLARED_NAME, "names no container of this pod");
        }
    }
    let operator = requirement.at("operator");
    operator.required();

    let values = requirement.at("values");
    values.required().at_most(255);
    let mut previous = None;
    for exit_code in values.items() {
        if operator.text() == "In" && exit_code.number() == Some(0) {
            exit_code.fail("cannot be 0 with the operator In");
        }
        if exit_code.number() <= previous {
            exit_code.fail("must be more than the code before it");
        }
        previous = exit_code.number();
    }
}

/// Follows `validateSuccessPolicyRule`.
fn success_rule(rule: &Node<'_>, completions: i64) {
    let indexes = rule.at("succeededIndexes");
    let count = rule.at("succeededCount");
    if !indexes.is_set() && !count.is_set() {
        rule.fail_as(
            codes::MISSING_FIELD,
            "must have `succeededIndexes` or `succeededCount`",
        );
    }

    let mut available = completions;
    if indexes.is_set() {
        match count_indexes(indexes.text(), completions) {
            Some(listed) => available = listed,
            None => indexes.fail_as(
                codes::WRONG_FORMAT,
                "must be rising indexes below `completions`, such as 0,2-4",
            ),
        }
    }
    count.within(0..=available);
}

/// Follows `validateIndexesFormat`. Gives how many indexes a list such as `0,2-4` holds, or `None` if it is invalid.
fn count_indexes(list: &str, completions: i64) -> Option<i64> {
    if list.is_empty() {
        return Some(0);
    }
    let mut count = 0;
    let mut lowest_allowed = 0;
    for range in list.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let first: i64 = first.parse().ok()?;
        let last: i64 = last.parse().ok()?;
        let fails_to_rise = range.contains('-') && first >= last;
        if first < lowest_allowed || last >= completions || fails_to_rise {
            return None;
        }
        count += last - first + 1;
        lowest_allowed = last + 1;
    }
    Some(count)
}
