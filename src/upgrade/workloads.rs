//! Workloads, whose beta versions differ from today's in their defaults.

use serde_json::{Value, json};

use super::codes;
use super::edit::{MapExt, map_in};
use super::notes::Notes;
use super::version_change::VersionChange;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

/// How Kubernetes itself spells "no limit" in these fields.
const UNLIMITED: i32 = i32::MAX;

pub fn controller(object: &mut Map, change: VersionChange<'_>, notes: &mut Notes) {
    let kind = object.field("kind").text().to_owned();
    let labels = object.field("spec").at("template.metadata.labels").clone();
    if copies_template_labels(change)
        && !labels.is_zero()
        && let Some(metadata) = map_in(object, "metadata")
        && metadata.field("labels").is_zero()
    {
        metadata.insert("labels".into(), labels.clone());
    }
    let Some(spec) = map_in(object, "spec") else {
        return;
    };
    select_pods(spec, labels, change, notes);
    if spec.take("rollbackTo").is_some() {
        notes.note(
            codes::OBSOLETE_FIELD_REMOVED,
            FieldPath::of("spec.rollbackTo"),
            "removed: apps/v1 has no such field; use `kubectl rollout undo`",
        );
    }
    // The server kept this counter, and now keeps it in an annotation.
    spec.take("templateGeneration");
    match (change.from, kind.as_str()) {
        ("extensions/v1beta1", "Deployment") => {
            roll_one_at_a_time(spec);
            set_default(spec, "revisionHistoryLimit", UNLIMITED);
            set_default(spec, "progressDeadlineSeconds", UNLIMITED);
        }
        ("apps/v1beta1", "Deployment") => set_default(spec, "revisionHistoryLimit", 2),
        ("extensions/v1beta1", "DaemonSet") | ("apps/v1beta1", "StatefulSet") => {
            update_on_delete(spec)
        }
        _ => {}
    }
}

/// Whether the old version took missing labels and a missing selector from the pod template. v1beta2 already had the
/// defaults of v1.
fn copies_template_labels(change: VersionChange<'_>) -> bool {
    change.old_version() == "v1beta1"
}

fn update_on_delete(spec: &mut Map) {
    set_default(spec, "updateStrategy", Map::new());
    if let Some(strategy) = map_in(spec, "updateStrategy")
        && strategy.field("type").is_zero()
    {
        strategy.insert("type".into(), "OnDelete".into());
    }
}

fn select_pods(spec: &mut Map, labels: Value, change: VersionChange<'_>, notes: &mut Notes) {
    let at = FieldPath::of("spec.selector");
    if spec.has("selector") {
        return;
    }
    if labels.is_zero() {
        return notes.refuse(
            codes::CONVERSION_NEEDS_INPUT,
            at,
            "apps/v1 needs a selector, and the pod template has no labels to make one from",
        );
    }
    if !copies_template_labels(change) {
        notes.note(
            codes::VALUE_INFERRED,
            at,
            "this was missing, and now selects the pod template's labels",
        );
    }
    set_default(spec, "selector", json!({"matchLabels": labels}));
}

fn roll_one_at_a_time(spec: &mut Map) {
    set_default(spec, "strategy", Map::new());
    if let Some(strategy) = spec.get_mut("strategy")
        && matches!(strategy["type"].text(), "" | "RollingUpdate")
        && let Some(rolling) = strategy.map_at("rollingUpdate")
    {
        rolling.fill("maxSurge", 1);
        rolling.fill("maxUnavailable", 1);
    }
}

/// New fields go above the template, where they can be seen.
fn set_default(spec: &mut Map, key: &str, value: impl Into<Value>) {
    if !spec.has(key) {
        let template = if spec.has("jobTemplate") {
            "jobTemplate"
        } else {
            "template"
        };
        spec.set_before(template, key, value);
    }
}

/// The alpha version kept every finished Job.
pub fn cron_job(object: &mut Map, change: VersionChange<'_>, _: &mut Notes) {
    if change.old_version() == "v2alpha1"
        && let Some(spec) = map_in(object, "spec")
    {
        set_default(spec, "successfulJobsHistoryLimit", UNLIMITED);
        set_default(spec, "failedJobsHistoryLimit", UNLIMITED);
    }
}
