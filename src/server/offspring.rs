//! The pods, claims and Jobs that a workload's controller will make, as that controller sends them to the server.

use serde_json::{Value, json};

use crate::cel::Unknown;
use crate::object::{Object, ValueExt};
use crate::path::FieldPath;
use crate::schema::pods;

/// What a controller puts in place of a hash or a number of its own. It is as long as the longest hash.
const STAND_IN: &str = "0000000000";

pub struct Offspring {
    pub object: Object,
    /// Where its template is in the workload.
    pub template: FieldPath,
    /// How many there will be at once, or at least.
    pub count: i128,
    pub unknowns: Vec<(FieldPath, Unknown)>,
}

/// `stored` is the workload with its defaults.
pub fn of(workload: &Object, stored: &Value) -> Vec<Offspring> {
    let Some(kind) = pods::workload(workload).filter(|kind| kind.selector.is_some()) else {
        return Vec::new();
    };
    let template = stored.at(kind.template);
    if template.at("spec.containers").items().is_empty() {
        return Vec::new();
    }
    let holder = stored.at(kind.template.trim_end_matches(".template"));
    let count = count_of(holder);

    let mut pod = made_from(template, "Pod", workload);
    let unknowns = mark_as_owned(&mut pod, workload);
    let mut made = Vec::new();
    for (index, claim) in holder["volumeClaimTemplates"].items().iter().enumerate() {
        mount_claim(&mut pod, claim.at("metadata.name"));
        made.push(Offspring {
            object: Object::new(
                made_from(claim, "PersistentVolumeClaim", workload),
                workload.origin().clone(),
            ),
            template: FieldPath::of("spec.volumeClaimTemplates").index(index),
            count,
            unknowns: Vec::new(),
        });
    }
    for (index, volume) in template.at("spec.volumes").items().iter().enumerate() {
        if let Some(claim) = volume["ephemeral"].get("volumeClaimTemplate") {
            let volume_path = FieldPath::of(kind.template)
                .keys("spec.volumes")
                .index(index);
            made.push(Offspring {
                object: Object::new(
                    made_from(claim, "PersistentVolumeClaim", workload),
                    workload.origin().clone(),
                ),
                template: volume_path.keys("ephemeral.volumeClaimTemplate"),
                count,
                unknowns: Vec::new(),
            });
        }
    }
    if workload.is("batch", "CronJob") {
        made.push(job_of(workload, stored));
    }
    made.insert(
        0,
        Offspring {
            object: Object::new(pod, workload.origin().clone()),
            template: FieldPath::of(kind.template),
            count,
            unknowns,
        },
    );
    made
}

fn job_of(cron_job: &Object, stored: &Value) -> Offspring {
    let mut job = made_from(stored.at("spec.jobTemplate"), "Job", cron_job);
    job["apiVersion"] = "batch/v1".into();
    let unknowns = set_owner(&mut job, "batch/v1", "CronJob");
    Offspring {
        object: Object::new(job, cron_job.origin().clone()),
        template: FieldPath::of("spec.jobTemplate"),
        count: (stored.at("spec.suspend") != true).into(),
        unknowns: unknowns
            .into_iter()
            .map(|path| (path, Unknown::Generated))
            .collect(),
    }
}

/// Returns the fields that only the controller can fill.
fn set_owner(made: &mut Value, api_version: &str, kind: &str) -> Vec<FieldPath> {
    made["metadata"]["ownerReferences"] = json!([
        {"apiVersion": api_version, "kind": kind, "name": STAND_IN, "uid": STAND_IN, "controller": true, "blockOwnerDeletion": true},
    ]);
    let owner = FieldPath::of("metadata.ownerReferences").index(0);
    vec![
        FieldPath::of("metadata.generateName"),
        owner.key("name"),
        owner.key("uid"),
    ]
}

/// `spec` is the one that holds the template.
fn count_of(spec: &Value) -> i128 {
    if spec["suspend"] == true {
        return 0;
    }
    let at_once = spec["replicas"]
        .as_i64()
        .or(spec["parallelism"].as_i64())
        .unwrap_or(1);
    at_once
        .min(spec["completions"].as_i64().unwrap_or(i64::MAX))
        .into()
}

/// A controller takes only the labels and the annotations of a template's metadata.
fn made_from(template: &Value, kind: &str, workload: &Object) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": kind,
        "metadata": {
            "generateName": "made-",
            "namespace": workload.namespace(),
            "labels": template.at("metadata.labels"),
            "annotations": template.at("metadata.annotations"),
        },
        "spec": template["spec"],
    })
}

/// Adds the owner and the labels that the controller would, and returns the fields that only it can fill.
fn mark_as_owned(pod: &mut Value, workload: &Object) -> Vec<(FieldPath, Unknown)> {
    let (api_version, kind, labels): (&str, &str, &[&str]) = match workload.kind() {
        "Deployment" | "Rollout" => ("apps/v1", "ReplicaSet", &["pod-template-hash"]),
        "StatefulSet" => (
            "apps/v1",
            "StatefulSet",
            &[
                "controller-revision-hash",
                "statefulset.kubernetes.io/pod-name",
                "apps.kubernetes.io/pod-index",
            ],
        ),
        "DaemonSet" => (
            "apps/v1",
            "DaemonSet",
            &["controller-revision-hash", "pod-template-generation"],
        ),
        "Job" | "CronJob" => ("batch/v1", "Job", pods::JOB_LABELS),
        "ReplicaSet" => ("apps/v1", "ReplicaSet", &[]),
        _ => ("v1", "ReplicationController", &[]),
    };
    let mut generated = set_owner(pod, api_version, kind);
    for label in labels {
        if let Some(own) = pod.map_at("metadata.labels") {
            own.insert((*label).into(), STAND_IN.into());
            generated.push(FieldPath::of("metadata.labels").key(label));
        }
    }
    generated
        .into_iter()
        .map(|path| (path, Unknown::Generated))
        .collect()
}

/// A claim's volume takes the place of the template's own with that name.
fn mount_claim(pod: &mut Value, name: &Value) {
    let volume = json!({"name": name, "persistentVolumeClaim": {"claimName": STAND_IN}});
    if let Some(spec) = pod.map_at("spec")
        && let Value::Array(volumes) = spec.entry("volumes").or_insert(json!([]))
    {
        match volumes.iter_mut().find(|own| own["name"] == *name) {
            Some(own) => *own = volume,
            None => volumes.push(volume),
        }
    }
}
