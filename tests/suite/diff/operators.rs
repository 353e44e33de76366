//! What `diff` and `plan` say of an operator that is not running.

use serde_json::{Value, json};

use super::helpers::{diff, object};
use crate::support::{Scratch, dryrig, items_of, list};

fn labels() -> Value {
    json!({"operator.juju.is/name": "db"})
}

fn workload(kind: &str) -> Value {
    let containers = json!([{"name": "main", "image": "a"}]);
    let template = json!({"metadata": {"labels": labels()}, "spec": {"containers": containers}});
    let spec = json!({"selector": {"matchLabels": labels()}, "template": template});
    object("apps/v1", kind, json!({"spec": spec}))
}

fn pod(status: Value) -> Value {
    let metadata = json!({"name": "a-0", "labels": labels()});
    object("v1", "Pod", json!({"metadata": metadata, "status": status}))
}

fn unmet(condition: &str, reason: &str) -> Value {
    json!([{"type": condition, "status": "False", "reason": reason, "message": "0/3 nodes are available"}])
}

fn waiting(name: &str, reason: &str) -> Value {
    json!({"name": name, "state": {"waiting": {"reason": reason}}})
}

fn unschedulable() -> Value {
    pod(json!({"phase": "Pending", "conditions": unmet("PodScheduled", "Unschedulable")}))
}

/// What is reported when the dump's first object is the one that is desired. None of it is drift.
#[track_caller]
fn problems(live: &[Value]) -> Vec<Value> {
    let report = diff(&live[..1], live, &["-o", "json"]).exits(0).json();
    items_of(&report["operatorProblems"]).to_vec()
}

#[track_caller]
fn problem_of(pod: Value) -> Value {
    let found = problems(&[workload("StatefulSet"), pod]);
    assert_eq!(found.len(), 1, "{found:?}");
    found[0].clone()
}

#[test]
fn the_first_obstacle_in_a_pods_life_is_the_reason() {
    let finished =
        json!({"name": "first", "state": {"terminated": {"exitCode": 0, "reason": "Completed"}}});
    let running = json!({"name": "main", "state": {"running": {}}});
    let killed =
        json!({"name": "main", "state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}});
    let cases = [
        json!({"reason": "Pending", "status": {"phase": "Pending"}}),
        json!({"reason": "Evicted", "status": {"phase": "Failed", "reason": "Evicted"}}),
        json!({"reason": "Unknown", "status": {"phase": "Unknown"}}),
        json!({"reason": "Unschedulable", "status": unschedulable()["status"]}),
        json!({"reason": "ImagePullBackOff", "container": "second", "status": {
            "phase": "Pending", "conditions": unmet("Initialized", "ContainersNotInitialized"),
            "initContainerStatuses": [finished, waiting("second", "ImagePullBackOff")],
            "containerStatuses": [waiting("main", "PodInitializing")],
        }}),
        json!({"reason": "ContainersNotInitialized", "status": {
            "phase": "Pending", "conditions": unmet("Initialized", "ContainersNotInitialized"),
            "initContainerStatuses": [running, waiting("second", "PodInitializing")],
        }}),
        json!({"reason": "CrashLoopBackOff", "container": "proxy", "status": {
            "phase": "Running", "initContainerStatuses": [finished],
            "containerStatuses": [running, waiting("proxy", "CrashLoopBackOff")],
        }}),
        json!({"reason": "OOMKilled", "container": "main", "status": {"phase": "Running", "containerStatuses": [killed]}}),
        json!({"reason": "ContainersNotReady", "status": {
            "phase": "Running", "conditions": unmet("Ready", "ContainersNotReady"), "containerStatuses": [running],
        }}),
    ];
    for case in cases {
        let found = problem_of(pod(case["status"].clone()));
        assert_eq!(found["reason"], case["reason"]);
        assert_eq!(found["container"], case["container"]);
        assert_eq!([&found["name"], &found["pod"]], ["a", "a-0"]);
    }
    let mut terminating = unschedulable();
    terminating["metadata"]["deletionTimestamp"] = "2026-01-05T00:00:00Z".into();
    assert_eq!(problem_of(terminating)["reason"], "Terminating");
}

#[test]
fn nothing_is_said_of_a_ready_pod_or_of_one_that_is_not_the_operators() {
    let ready =
        pod(json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}));
    assert!(problems(&[workload("StatefulSet"), ready]).is_empty());
    assert!(problems(&[workload("StatefulSet"), pod(Value::Null)]).is_empty());
    for metadata in [
        json!({"namespace": "other"}),
        json!({"name": "a-debug"}),
        json!({"labels": {"operator.juju.is/name": "other"}}),
        json!({"ownerReferences": [{"kind": "Job", "name": "a", "controller": true}]}),
    ] {
        let mut stranger = unschedulable();
        json_patch::merge(&mut stranger["metadata"], &metadata);
        assert!(
            problems(&[workload("StatefulSet"), stranger]).is_empty(),
            "{metadata}"
        );
    }

    let no_operator =
        list(&[workload("StatefulSet"), unschedulable()]).replace("operator.juju.is/name", "app");
    let no_operator: Value = serde_json::from_str(&no_operator).unwrap();
    assert!(problems(items_of(&no_operator["items"])).is_empty());
}

#[test]
fn without_pods_in_the_dump_only_the_workloads_own_status_counts() {
    let reasons = |status: Value| {
        let mut operator = workload("StatefulSet");
        operator["status"] = status;
        let found = problems(&[operator]);
        assert!(found.iter().all(|problem| problem["pod"].is_null()));
        Vec::from_iter(found.iter().map(|problem| problem["reason"].clone()))
    };
    assert!(reasons(json!({})).is_empty());
    assert!(reasons(json!({"replicas": 0})).is_empty());
    assert!(
        reasons(json!({"observedGeneration": 1, "replicas": 1, "readyReplicas": 1})).is_empty()
    );
    assert_eq!(
        reasons(json!({"observedGeneration": 1, "replicas": 1})),
        ["NoReadyPod"]
    );
}

#[test]
fn a_deployments_evicted_pod_counts_only_until_another_runs() {
    let replica = |name: &str, status: Value| {
        let owners = json!([{"kind": "ReplicaSet", "name": "a-7d9c", "controller": true}]);
        let mut replica = pod(status);
        json_patch::merge(
            &mut replica["metadata"],
            &json!({"name": name, "ownerReferences": owners}),
        );
        replica
    };
    let evicted = replica("a-7d9c-x", json!({"phase": "Failed", "reason": "Evicted"}));
    let running = replica("a-7d9c-y", json!({"phase": "Running"}));
    assert_eq!(
        problems(&[workload("Deployment"), evicted.clone()]).len(),
        1
    );
    assert!(problems(&[workload("Deployment"), evicted, running]).is_empty());
}

#[test]
fn what_a_program_or_its_runtime_printed_is_not_shown() {
    let output = json!({"exitCode": 1, "reason": "Error", "message": "password=hunter2"});
    for container in [
        json!({"state": {"terminated": output}}),
        json!({"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": output}}),
        json!({"state": {"waiting": {"reason": "RunContainerError", "message": "password=hunter2"}}}),
    ] {
        let found = problem_of(pod(json!({"containerStatuses": [container]})));
        assert!(!found.to_string().contains("hunter2"), "{found}");
    }
}

#[test]
fn every_report_of_both_commands_says_it() {
    let scratch = Scratch::new();
    let dump = scratch.write(
        "live.json",
        list(&[workload("StatefulSet"), unschedulable()]),
    );
    for command in ["diff", "plan"] {
        for format in ["text", "markdown", "json"] {
            let desired = workload("StatefulSet").to_string();
            dryrig(&[command, "--live", &dump, "-o", format], desired)
                .exits(0)
                .stdout_has(&["a-0", "Unschedulable", "0/3 nodes are available"]);
        }
    }
}
