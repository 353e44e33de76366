//! HorizontalPodAutoscaler. v2beta2 is v2; v2beta1 has flat metrics; v1 keeps what it lacks in annotations.

use serde_json::{Value, json};

use super::codes;
use super::edit::{MapExt, map_in, maps_in};
use super::notes::Notes;
use super::version_change::VersionChange;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

const ANNOTATION_PREFIX: &str = "autoscaling.alpha.kubernetes.io/";

/// The wanted metrics in `spec`, or the measured ones in `status`.
struct MetricSide {
    section: &'static str,
    list: &'static str,
    /// The annotation that holds v1's further metrics.
    annotation: &'static str,
    /// What the flat amounts start with, and the key that now holds them.
    word: &'static str,
}

const SIDES: [MetricSide; 2] = [
    MetricSide {
        section: "spec",
        list: "metrics",
        annotation: "metrics",
        word: "target",
    },
    MetricSide {
        section: "status",
        list: "currentMetrics",
        annotation: "current-metrics",
        word: "current",
    },
];

pub fn convert(object: &mut Map, change: VersionChange<'_>, notes: &mut Notes) {
    if change.old_version() == "v2beta2" {
        return;
    }
    if let Some(behavior) = unpack(object, "behavior", notes)
        && let Some(spec) = map_in(object, "spec")
    {
        spec.fill("behavior", with_api_keys(behavior));
    }
    if change.old_version() == "v1" {
        for side in &SIDES {
            list_metrics(object, side, notes);
        }
        if let Some(conditions) = unpack(object, "conditions", notes)
            && let Some(status) = map_in(object, "status")
        {
            status.fill("conditions", conditions);
        }
    }
    for side in &SIDES {
        nest_metrics(object, side);
    }
}

/// Takes out an annotation that holds a newer version's field as JSON.
fn unpack(object: &mut Map, name: &str, notes: &mut Notes) -> Option<Value> {
    let key = format!("{ANNOTATION_PREFIX}{name}");
    let metadata = map_in(object, "metadata")?;
    let text = map_in(metadata, "annotations")?.take(&key)?;
    if metadata.field("annotations").is_zero() {
        metadata.take("annotations");
    }
    let Ok(value) = serde_json::from_str::<Value>(text.text()) else {
        let at = FieldPath::of("metadata.annotations").key(&key);
        notes.note(
            codes::UNREAD_FIELD_REMOVED,
            at,
            "removed: this is not JSON, and the server ignored it",
        );
        return None;
    };
    (!value.is_zero()).then_some(value)
}

/// The `behavior` annotation has Go's field names, and nulls for what is not set.
fn with_api_keys(value: Value) -> Value {
    match value {
        Value::Object(map) => {
            let set_fields = map.into_iter().filter(|(_, field)| !field.is_null());
            set_fields
                .map(|(key, field)| (uncapitalised(key), with_api_keys(field)))
                .collect()
        }
        Value::Array(items) => items.into_iter().map(with_api_keys).collect(),
        other => other,
    }
}

fn uncapitalised(mut word: String) -> String {
    if let Some(initial) = word.get_mut(..1) {
        initial.make_ascii_lowercase();
    }
    word
}

/// Gives a v1 autoscaler the list that v2beta1 has. As on the server, the CPU metric comes last.
fn list_metrics(object: &mut Map, side: &MetricSide, notes: &mut Notes) {
    let listed = unpack(object, side.annotation, notes).unwrap_or_default();
    let mut metrics = listed.items().to_vec();
    let Some(section) = map_in(object, side.section) else {
        return;
    };
    // The annotation in `status` lists the CPU metric too.
    let is_listed = side.section == "status" && !metrics.is_empty();
    let percentage = section.take(&format!("{}CPUUtilizationPercentage", side.word));
    if let Some(percentage) = percentage
        && !is_listed
    {
        let amount = format!("{}AverageUtilization", side.word);
        metrics.push(json!({"type": "Resource", "resource": {"name": "cpu", amount: percentage}}));
    }
    if !metrics.is_empty() {
        section.insert(side.list.into(), metrics.into());
    }
}

fn nest_metrics(object: &mut Map, side: &MetricSide) {
    let Some(section) = map_in(object, side.section) else {
        return;
    };
    for (_, metric) in maps_in(section.get_mut(side.list)) {
        for (source, fields) in metric {
            if let Some(fields) = fields.as_object_mut() {
                nest_metric(source, fields, side);
            }
        }
    }
}

/// One of the keys in which v2beta1 gives a metric's amount.
struct FlatAmount {
    old_key: String,
    new_key: &'static str,
    target_type: &'static str,
}

/// They are in the order in which the server picks the target's type.
fn flat_amounts(side: &MetricSide) -> [FlatAmount; 4] {
    let word = side.word;
    [
        FlatAmount {
            old_key: format!("{word}AverageUtilization"),
            new_key: "averageUtilization",
            target_type: "Utilization",
        },
        FlatAmount {
            old_key: "averageValue".to_owned(),
            new_key: "averageValue",
            target_type: "AverageValue",
        },
        FlatAmount {
            old_key: format!("{word}Value"),
            new_key: "value",
            target_type: "Value",
        },
        FlatAmount {
            old_key: format!("{word}AverageValue"),
            new_key: "averageValue",
            target_type: "AverageValue",
        },
    ]
}

fn nest_metric(source: &str, fields: &mut Map, side: &MetricSide) {
    if source == "object" && !fields.has("describedObject") {
        fields.rename("target", "describedObject");
    }
    fields.rename("metricName", "metric.name");
    fields.rename("selector", "metric.selector");
    fields.rename("metricSelector", "metric.selector");
    let amounts = flat_amounts(side);
    let deciding_amount = amounts.iter().find(|amount| fields.has(&amount.old_key));
    // v2beta1 demanded a `targetValue` beside an object's `averageValue`, so manifests gave a zero, which v2 refuses.
    let target_value = fields.field("targetValue");
    if fields.has("averageValue") && (target_value.is_zero() || target_value == "0") {
        fields.take("targetValue");
    }
    for amount in &amounts {
        fields.rename(
            &amount.old_key,
            &format!("{}.{}", side.word, amount.new_key),
        );
    }
    if let Some(amount) = deciding_amount
        && let Some(target) = map_in(fields, "target")
    {
        target.shift_insert(0, "type".into(), amount.target_type.into());
    }
}
