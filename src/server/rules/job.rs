//! Jobs and CronJobs.

use super::text::domain_prefixed_path;
use super::{cron, metadata, pod, workload};
use crate::kube::syntax::{dns_label, qualified_name};
use crate::server::node::Node;

pub fn job(object: &Node<'_>) {
    let (name, spec) = (object.at("metadata.name"), object.at("spec"));
    if spec.is_true("manualSelector") {
        metadata::selector(spec.at("selector").required());
        workload::selects_template(&spec);
    } else {
        name.fail_if(
            name.text().len() > 63,
            "must be at most 63 characters, since it becomes a label of the pods",
        );
        generated_selector(&spec, name.text());
    }
    if let (true, Some(count @ 1..)) = (
        is_indexed(&spec) && name.is_filled(),
        spec.at("completions").number(),
    ) {
        let is_host_name = dns_label(&format!("{}-{}", name.text(), count - 1)).is_ok();
        name.fail_if(
            !is_host_name,
            "must make a host name of at most 63 characters and no `.`, with an index added",
        );
    }
    job_spec(&spec);
}

/// The server adds labels of its own, and they must not be contradicted.
fn generated_selector(spec: &Node<'_>, name: &str) {
    let labels = spec.at("template.metadata.labels");
    for key in ["job-name", "batch.kubernetes.io/job-name"] {
        let label = labels.entry(key);
        label.fail_if(
            label.is_set() && label.text() != name,
            "must be the Job's name",
        );
    }
    // A manifest that has the Job's UID was exported from a cluster, and is right for that one.
    for (key, label) in spec
        .at("selector.matchLabels")
        .entries()
        .filter(|(key, _)| !key.ends_with("controller-uid"))
    {
        let is_generated =
            matches!(key, "job-name" | "batch.kubernetes.io/job-name") && label.text() == name;
        spec.at("selector")
            .fail_if(!is_generated, "needs `manualSelector: true`");
    }
}

pub fn cron_job(object: &Node<'_>) {
    let (name, spec) = (object.at("metadata.name"), object.at("spec"));
    name.fail_if(
        name.text().len() > 52,
        "must be at most 52 characters, since the names of its Jobs add 11",
    );
    spec.at("schedule").required().is(cron::schedule);
    spec.at("timeZone").is(cron::time_zone);
    for field in [
        "startingDeadlineSeconds",
        "successfulJobsHistoryLimit",
        "failedJobsHistoryLimit",
    ] {
        spec.at(field).not_negative();
    }
    let job = spec.at("jobTemplate.spec");
    job.at("selector").forbidden_if(true, "in a CronJob");
    job.at("manualSelector")
        .nonzero()
        .forbidden_if(true, "in a CronJob");
    job_spec(&job);
}

fn is_indexed(spec: &Node<'_>) -> bool {
    spec.text_at("completionMode") == "Indexed"
}

fn job_spec(spec: &Node<'_>) {
    let (per_index, failed) = ("backoffLimitPerIndex", "maxFailedIndexes");
    for field in [
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
    ] {
        spec.at(field).not_negative();
    }
    for field in [per_index, failed, "successPolicy"] {
        spec.at(field)
            .forbidden_if(!is_indexed(spec), "without `completionMode: Indexed`")
            .not_negative();
    }
    spec.at(per_index)
        .required_if(spec.has(failed), "with `maxFailedIndexes`");
    if is_indexed(spec) {
        let completions = spec
            .at("completions")
            .required_if(true, "with `completionMode: Indexed`")
            .number();
        spec.at("parallelism").within(0..=100_000);
        spec.at(failed).fail_if(
            spec.at(failed).number() > completions,
            "must not be more than `completions`",
        );
        spec.get("successPolicy")
            .inspect(|policy| success_policy(policy, completions.unwrap_or(0)));
    }
    spec.at("managedBy").is(domain_prefixed_path).at_most(63);
    let restart = spec.at("template.spec.restartPolicy");
    restart.fail_if(
        matches!(restart.text(), "" | "Always"),
        "must be set to OnFailure or Never in a Job",
    );
    if spec.has("podFailurePolicy") {
        restart.fail_if(
            restart.text() != "Never",
            "must be Never when there is a `podFailurePolicy`",
        );
        spec.at("podReplacementPolicy").one_of(&["Failed"]);
        spec.at("podFailurePolicy.rules")
            .at_most(20)
            .items()
            .for_each(|rule| failure_rule(&rule, spec));
    }
    pod::template(&spec.at("template"), None);
}

fn failure_rule(rule: &Node<'_>, spec: &Node<'_>) {
    let needs_limit =
        rule.at("action").required().text() == "FailIndex" && !spec.has("backoffLimitPerIndex");
    rule.at("action").fail_if(
        needs_limit,
        "can be FailIndex only with `backoffLimitPerIndex`",
    );
    rule.exactly_one_of(&["onExitCodes", "onPodConditions"]);
    for condition in rule.at("onPodConditions").at_most(20).items() {
        condition.at("type").required().is(qualified_name);
        condition.at("status").one_of(&["True", "False", "Unknown"]);
    }
    let Some(codes) = rule.get("onExitCodes") else {
        return;
    };
    if let Some(name) = codes.get("containerName") {
        let is_known =
            pod::containers(&spec.at("template.spec")).any(|it| it.text_at("name") == name.text());
        name.fail_if(!is_known, "names no container of this pod");
    }
    let is_inclusive = codes.at("operator").required().text() == "In";
    let mut previous = None;
    for code in codes.at("values").required().at_most(255).items() {
        code.fail_if(
            is_inclusive && code.number() == Some(0),
            "cannot be 0 with the operator In",
        );
        code.fail_if(
            code.number() <= previous,
            "must be more than the code before it",
        );
        previous = code.number();
    }
}

fn success_policy(policy: &Node<'_>, completions: i64) {
    for rule in policy.at("rules").required().at_most(20).items() {
        let (indexes, count) = (rule.at("succeededIndexes"), rule.at("succeededCount"));
        rule.fail_if(
            !indexes.is_set() && !count.is_set(),
            "must have `succeededIndexes` or `succeededCount`",
        );
        let available = if indexes.is_set() {
            count_indexes(indexes.text(), completions)
        } else {
            Some(completions)
        };
        indexes.fail_if(
            available.is_none(),
            "must be rising indexes below `completions`, such as 0,2-4",
        );
        count.within(0..=available.unwrap_or(completions));
    }
}

fn count_indexes(list: &str, completions: i64) -> Option<i64> {
    let (mut count, mut next) = (0, 0);
    for range in list.split(',').filter(|_| !list.is_empty()) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (i64, i64) = (first.parse().ok()?, last.parse().ok()?);
        if first < next || last >= completions || range.contains('-') && first >= last {
            return None;
        }
        (count, next) = (count + last - first + 1, last + 1);
    }
    Some(count)
}
