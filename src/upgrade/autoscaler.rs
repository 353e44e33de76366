//! HorizontalPodAutoscaler. v2beta2 is v2; v2beta1 has flat metrics; v1 keeps what it lacks in annotations.

use serde_json::{Value, json};

use super::edit::{MapExt, map_in, maps_in};
use super::kinds::Step;
use super::notes::Notes;
use crate::object::{Map, ValueExt};
use crate::path::FieldPath;

const ANNOTATION_PREFIX: &str = "autoscaling.alpha.kubernetes.io/";

/// The wanted metrics in `spec`, or the measured ones in `status`.
struct Side {
    section: &'static str,
    list: &'static str,
    /// The annotation that holds v1's further metrics.
    annotation: &'static str,
    /// What the flat amounts start with, and the key that now holds them.
    word: &'static str,
}

const SIDES: [Side; 2] = [
    Side {
        section: "spec",
        list: "metrics",
        annotation: "metrics",
        word: "target",
    },
    Side {
        section: "status",
        list: "currentMetrics",
        annotation: "current-metrics",
        word: "current",
    },
];

pub fn convert(object: &mut Map, step: Step<'_>, notes: &mut Notes) {
    if step.old_version() == "v2beta2" {
        return;
    }
    if let Some(behavior) = unpack(object, "behavior", notes) {
        map_in(object, "spec")
            .into_iter()
            .for_each(|spec| spec.fill("behavior", with_api_keys(behavior.clone())));
    }
    if step.old_version() == "v1" {
        SIDES
            .iter()
            .for_each(|side| list_metrics(object, side, notes));
        if let (Some(conditions), Some(status)) = (
            unpack(object, "conditions", notes),
            map_in(object, "status"),
        ) {
            status.fill("conditions", conditions);
        }
    }
    for side in &SIDES {
        for (_, metric) in
            maps_in(map_in(object, side.section).and_then(|section| section.get_mut(side.list)))
        {
            for (source, fields) in metric {
                fields
                    .as_object_mut()
                    .into_iter()
                    .for_each(|fields| nest_metric(source, fields, side));
            }
        }
    }
}

/// Takes out an annotation that holds a newer version's field as JSON.
fn unpack(object: &mut Map, name: &str, notes: &mut Notes) -> Option<Value> {
    let (key, metadata) = (
        format!("{ANNOTATION_PREFIX}{name}"),
        map_in(object, "metadata")?,
    );
    let text = map_in(metadata, "annotations")?.take(&key)?;
    if metadata.field("annotations").is_zero() {
        metadata.take("annotations");
    }
    let value = serde_json::from_str::<Value>(text.text()).ok();
    if value.is_none() {
        notes.note(
            FieldPath::of("metadata.annotations").key(&key),
            "removed: this is not JSON, and the server ignored it",
        );
    }
    value.filter(|value| !value.is_zero())
}

/// The `behavior` annotation has Go's field names, and nulls for what is not set.
fn with_api_keys(value: Value) -> Value {
    let entry = |(mut key, value): (String, Value)| {
        key.get_mut(..1)
            .into_iter()
            .for_each(str::make_ascii_lowercase);
        (!value.is_null()).then(|| (key, with_api_keys(value)))
    };
    match value {
        Value::Object(map) => map.into_iter().filter_map(entry).collect(),
        Value::Array(items) => items.into_iter().map(with_api_keys).collect(),
        other => other,
    }
}

/// Gives a v1 autoscaler the list that v2beta1 has. As on the server, the CPU metric comes last.
fn list_metrics(object: &mut Map, side: &Side, notes: &mut Notes) {
    let mut metrics = unpack(object, side.annotation, notes)
        .map(|listed| listed.items().to_vec())
        .unwrap_or_default();
    let Some(section) = map_in(object, side.section) else {
        return;
    };
    // The annotation in `status` lists the CPU metric too.
    let is_listed = side.section == "status" && !metrics.is_empty();
    if let Some(percentage) = section
        .take(&format!("{}CPUUtilizationPercentage", side.word))
        .filter(|_| !is_listed)
    {
        let amount = format!("{}AverageUtilization", side.word);
        metrics.push(json!({"type": "Resource", "resource": {"name": "cpu", amount: percentage}}));
    }
    if !metrics.is_empty() {
        section.insert(side.list.into(), metrics.into());
    }
}

fn nest_metric(source: &str, fields: &mut Map, side: &Side) {
    if source == "object" && !fields.has("describedObject") {
        fields.rename("target", "describedObject");
    }
    fields.rename("metricName", "metric.name");
    fields.rename("selector", "metric.selector");
    fields.rename("metricSelector", "metric.selector");
    let word = side.word;
    // In the order in which the server picks the target's type.
    let amounts = [
        (
            format!("{word}AverageUtilization"),
            "averageUtilization",
            "Utilization",
        ),
        ("averageValue".to_owned(), "averageValue", "AverageValue"),
        (format!("{word}Value"), "value", "Value"),
        (
            format!("{word}AverageValue"),
            "averageValue",
            "AverageValue",
        ),
    ];
    let target_type = amounts
        .iter()
        .find(|(flat, ..)| fields.has(flat))
        .map(|(.., target_type)| *target_type);
    // v2beta1 demanded a `targetValue` beside an object's `averageValue`, so manifests gave a zero, which v2 refuses.
    if fields.has("averageValue")
        && (fields.field("targetValue").is_zero() || fields.field("targetValue") == "0")
    {
        fields.take("targetValue");
    }
    for (flat, key, _) in &amounts {
        fields.rename(flat, &format!("{word}.{key}"));
    }
    if let (Some(target_type), Some(target)) = (target_type, map_in(fields, "target")) {
        target.shift_insert(0, "type".into(), target_type.into());
    }
}
