//! The keys of a part that describe its controller and its pods.

use serde_json::{Value, json};

use super::frame::{Frame, put, without};
use crate::object::{Map, Object, ValueExt};

/// A kind that a part can render, and the part's `type` for it.
struct PartKind {
    group: &'static str,
    kind: &'static str,
    part_type: &'static str,
}

const PART_KINDS: &[PartKind] = &[
    PartKind {
        group: "apps",
        kind: "Deployment",
        part_type: "stateless",
    },
    PartKind {
        group: "apps",
        kind: "StatefulSet",
        part_type: "stateful",
    },
    PartKind {
        group: "apps",
        kind: "DaemonSet",
        part_type: "daemon",
    },
    PartKind {
        group: "batch",
        kind: "Job",
        part_type: "job",
    },
    PartKind {
        group: "batch",
        kind: "CronJob",
        part_type: "job",
    },
];

fn part_type(object: &Object) -> Option<&'static str> {
    let mut kinds = PART_KINDS.iter();
    let row = kinds.find(|row| object.is(row.group, row.kind))?;
    Some(row.part_type)
}

pub fn is_workload(object: &Object) -> bool {
    part_type(object).is_some()
}

/// The account that a workload's pods name, or else an empty text.
pub fn account_of(workload: &Object) -> &str {
    let spec = &workload.body()["spec"];
    let spec = spec.get("jobTemplate").map_or(spec, |job| &job["spec"]);
    spec.at("template.spec.serviceAccountName").text()
}

/// Keys that render the workload and nothing else, with every override spelt out.
pub fn keys_of(workload: &Object, frame: &Frame<'_>) -> Map {
    let mut spec = workload.body()["spec"].clone();
    if let Some(mut job) = spec.take_at("jobTemplate")
        && let Value::Object(fields) = &mut spec
    {
        if let Some(Value::Object(job_spec)) = job.take_at("spec") {
            fields.extend(job_spec);
        }
        put(fields, "jobMetadata", job.take_at("metadata"));
    }

    let mut keys = frame.own_metadata(workload, &Value::Null);
    put(&mut keys, "type", part_type(workload));
    put(&mut keys, "name", workload.name());
    for key in [
        "schedule",
        "replicas",
        "podManagementPolicy",
        "updateStrategy",
    ] {
        put(&mut keys, key, spec.take_at(key));
    }
    put(&mut keys, "updateStrategy", spec.take_at("strategy"));
    if workload.kind() == "StatefulSet" {
        let mut headless = Map::new();
        put(
            &mut headless,
            "name",
            spec.take_at("serviceName").filter(|name| name != ""),
        );
        put(&mut headless, "enabled", false);
        put(&mut keys, "headlessService", headless);
    }

    // A Job gets no Service unasked, and its selector, if it has one, is a field like any other.
    let mut selector = Map::new();
    if workload.group() == "apps" {
        put(&mut keys, "service", json!({"enabled": false}));
        let written = spec.take_at("selector").unwrap_or_default();
        selector = written["matchLabels"]
            .as_object()
            .cloned()
            .unwrap_or_default();
    }
    let template = spec.take_at("template").unwrap_or_default();
    add_pod_keys(template, &selector, &mut keys);
    keys.insert("selector".into(), selector.into());
    put(&mut keys, "controller", spec);
    keys
}

fn add_pod_keys(mut template: Value, selector: &Map, keys: &mut Map) {
    let mut spec = template.take_at("spec").unwrap_or_default();
    for key in ["initContainers", "containers", "volumes"] {
        put(keys, key, spec.take_at(key));
    }
    if let Some(name) = spec.take_at("serviceAccountName") {
        put(
            keys,
            "serviceAccount",
            json!({"name": name, "create": false}),
        );
    }

    let metadata = &template["metadata"];
    let mut pod = Map::new();
    put(&mut pod, "name", metadata["name"].clone());
    put(&mut pod, "namespace", metadata["namespace"].clone());
    put(&mut pod, "labels", without(&metadata["labels"], selector));
    put(&mut pod, "annotations", metadata["annotations"].clone());
    if let Value::Object(fields) = spec {
        pod.extend(fields);
    }
    put(keys, "pod", pod);
}
