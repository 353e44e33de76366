//! Workloads, whose beta versions differ from today's in their defaults.

use serde_json::{Value, json};

use super::edit::{MapExt, map_in};
use super::kinds::Step;
use super::notes::Notes;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

/// How Kubernetes itself spells "no limit" in these fields.
const UNLIMITED: i32 = i32::MAX;

pub fn controller(object: &mut Map, step: Step<'_>, notes: &mut Notes) {
    let kind = object.field("kind").text().to_owned();
    let labels = object.field("spec").at("template.metadata.labels").clone();
    // v1beta2 already had the defaults of v1.
    let has_old_defaults = step.old_version() == "v1beta1";
    if has_old_defaults
        && !labels.is_zero()
        && let Some(metadata) =
            map_in(object, "metadata").filter(|metadata| metadata.field("labels").is_zero())
    {
        metadata.insert("labels".into(), labels.clone());
    }
    let Some(spec) = map_in(object, "spec") else {
        return;
    };
    select_pods(spec, labels, has_old_defaults, notes);
    if spec.take("rollbackTo").is_some() {
        notes.note(
            FieldPath::of("spec.rollbackTo"),
            "removed: apps/v1 has no such field; use `kubectl rollout undo`",
        );
    }
    // A counter that the server kept, and now keeps in an annotation.
    spec.take("templateGeneration");
    match (step.from, kind.as_str()) {
        ("extensions/v1beta1", "Deployment") => {
            roll_one_at_a_time(spec);
            set_default(spec, "revisionHistoryLimit", UNLIMITED);
            set_default(spec, "progressDeadlineSeconds", UNLIMITED);
        }
        ("apps/v1beta1", "Deployment") => set_default(spec, "revisionHistoryLimit", 2),
        ("extensions/v1beta1", "DaemonSet") | ("apps/v1beta1", "StatefulSet") => {
            set_default(spec, "updateStrategy", Map::new());
            if let Some(strategy) =
                map_in(spec, "updateStrategy").filter(|strategy| strategy.field("type").is_zero())
            {
                strategy.insert("type".into(), "OnDelete".into());
            }
        }
        _ => {}
    }
}

fn select_pods(spec: &mut Map, labels: Value, was_default: bool, notes: &mut Notes) {
    let at = FieldPath::of("spec.selector");
    if spec.has("selector") {
        return;
    }
    if labels.is_zero() {
        return notes.refuse(
            at,
            "apps/v1 needs a selector, and the pod template has no labels to make one from",
        );
    }
    if !was_default {
        notes.note(
            at,
            "this was missing, and now selects the pod template's labels",
        );
    }
    set_default(spec, "selector", json!({"matchLabels": labels}));
}

fn roll_one_at_a_time(spec: &mut Map) {
    set_default(spec, "strategy", Map::new());
    let rolls = |strategy: &&mut Value| matches!(strategy["type"].text(), "" | "RollingUpdate");
    if let Some(rolling) = spec
        .get_mut("strategy")
        .filter(rolls)
        .and_then(|strategy| strategy.map_at("rollingUpdate"))
    {
        rolling.fill("maxSurge", 1);
        rolling.fill("maxUnavailable", 1);
    }
}

/// New fields go above the template, where they can be seen.
fn set_default(spec: &mut Map, key: &str, value: impl Into<Value>) {
    if !spec.has(key) {
        spec.set_before(
            if spec.has("jobTemplate") {
                "jobTemplate"
            } else {
                "template"
            },
            key,
            value,
        );
    }
}

/// The alpha version kept every finished Job.
pub fn cron_job(object: &mut Map, step: Step<'_>, _: &mut Notes) {
    if let Some(spec) = map_in(object, "spec").filter(|_| step.old_version() == "v2alpha1") {
        set_default(spec, "successfulJobsHistoryLimit", UNLIMITED);
        set_default(spec, "failedJobsHistoryLimit", UNLIMITED);
    }
}
