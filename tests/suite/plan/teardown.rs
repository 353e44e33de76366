//! The claims and volumes of an operator that a plan tears down.

use serde_json::{Value, json};

use super::{object, plan};
use crate::support::{Run, Scratch, items_of, list};

const DATA_LOSS: &[&str] = &["--allow-data-loss"];
const CLAIM: &str = "charm-db-operator-0";
const OPERATOR_ONLY: [&str; 1] = ["db-operator"];
const WITH_CLAIM: [&str; 2] = ["db-operator", CLAIM];
const WITH_VOLUME: [&str; 3] = ["db-operator", CLAIM, "pv-1"];

fn with(mut object: Value, fields: Value) -> Value {
    json_patch::merge(&mut object, &fields);
    object
}

fn juju_labels() -> Value {
    json!({"operator.juju.is/name": "db", "operator.juju.is/target": "application"})
}

fn operator_labelled(labels: &Value) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet",
        "metadata": {"name": "db-operator", "namespace": "shop", "uid": "s1", "labels": labels},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}},
            "volumeClaimTemplates": [{"metadata": {"name": "charm"}}],
        },
    })
}

fn operator() -> Value {
    operator_labelled(&juju_labels())
}

fn claim_labelled(labels: &Value) -> Value {
    json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": {"name": CLAIM, "namespace": "shop", "uid": "c1", "labels": labels},
        "spec": {"volumeName": "pv-1"},
    })
}

fn claim() -> Value {
    claim_labelled(&juju_labels())
}

fn volume() -> Value {
    json!({
        "apiVersion": "v1", "kind": "PersistentVolume",
        "metadata": {"name": "pv-1", "uid": "v1", "annotations": {"pv.kubernetes.io/provisioned-by": "csi.example.com"}},
        "spec": {
            "claimRef": {"name": CLAIM, "namespace": "shop", "uid": "c1"},
            "persistentVolumeReclaimPolicy": "Retain",
        },
    })
}

fn mounting(claim: &str) -> Value {
    json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]})
}

fn pod(metadata: Value) -> Value {
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": mounting(CLAIM)});
    with(pod, json!({"metadata": {"namespace": "shop"}}))
}

fn plan_after(previous: &[Value], desired: &str, live: &[Value], flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    let previous = scratch.write("previous.json", list(previous));
    let prune = ["--prune", "--previous", &previous, "-o", "json"];
    plan(desired, &list(live), &[&prune, flags].concat())
}

/// Tears down an app whose only manifest was the first object of the dump.
#[track_caller]
fn teardown(live: &[Value], flags: &[&str]) -> Value {
    plan_after(&live[..1], "", live, flags).exits(0).json()
}

fn names(entries: &Value) -> Vec<&str> {
    let entries = items_of(entries).iter();
    entries
        .map(|entry| entry["name"].as_str().unwrap())
        .collect()
}

fn deleted(report: &Value) -> Vec<&str> {
    let steps = items_of(&report["steps"]).iter();
    let deletes = steps.filter(|step| step["action"] == "delete");
    deletes.map(|step| step["name"].as_str().unwrap()).collect()
}

#[test]
fn the_claim_and_then_its_volume_follow_the_operator_and_are_one_way() {
    let schemes = [
        juju_labels(),
        json!({"juju-operator": "db"}),
        json!({"app.kubernetes.io/name": "db", "app.kubernetes.io/component": "operator"}),
    ];
    for labels in schemes {
        let live = [
            operator_labelled(&labels),
            volume(),
            claim_labelled(&labels),
        ];
        let report = teardown(&live, DATA_LOSS);
        assert_eq!(deleted(&report), WITH_VOLUME, "{labels}");
        let steps = items_of(&report["steps"]).iter();
        let reversible: Vec<&Value> = steps.map(|step| &step["reversible"]).collect();
        assert_eq!(reversible, [true, false, false]);
    }
}

#[test]
fn without_the_flag_the_steps_and_the_digest_are_those_of_the_operator_alone() {
    let report = teardown(&[operator(), claim(), volume()], &[]);
    assert_eq!(deleted(&report), OPERATOR_ONLY);
    assert_eq!(names(&report["remarks"]), ["pv-1", CLAIM]);
    assert_eq!(
        report["digest"],
        "sha256:4c9b45ff4f78f185e400d522dc74e6bb2cd1702beca06f2a1fb1116b87bbac9c"
    );
}

#[test]
fn a_claim_that_the_selector_finds_blocks_without_the_flag() {
    let live = list(&[operator(), claim(), volume()]);
    let flags = ["--prune", "-l", "operator.juju.is/name=db", "-o", "json"];
    assert_eq!(
        deleted(&plan("", &live, &flags).exits(1).json()),
        WITH_CLAIM
    );
    let allowed = plan("", &live, &[&flags, DATA_LOSS].concat());
    assert_eq!(deleted(&allowed.exits(0).json()), WITH_VOLUME);
}

#[test]
fn a_workloads_storage_stays() {
    let labels = json!({"app.kubernetes.io/component": "workload"});
    let live = [
        operator_labelled(&labels),
        claim_labelled(&labels),
        volume(),
    ];
    assert_eq!(deleted(&teardown(&live, DATA_LOSS)), OPERATOR_ONLY);
}

#[test]
fn a_claim_that_is_protected_or_someone_elses_stays_with_its_volume() {
    for metadata in [
        json!({"namespace": "other"}),
        json!({"name": "charm-db-operator-backup"}),
        json!({"name": "charm-db-operator-0-copy"}),
        json!({"labels": {"operator.juju.is/name": "other"}}),
        json!({"labels": {"juju-resource-lifecycle": "persistent"}}),
        json!({"annotations": {"helm.sh/resource-policy": "keep"}}),
        json!({"annotations": {"meta.helm.sh/release-name": "disks"}}),
        json!({"annotations": {"argocd.argoproj.io/compare-options": "IgnoreExtraneous"}}),
        json!({"ownerReferences": [{"kind": "Backup", "name": "b", "uid": "b1"}]}),
    ] {
        let claim = with(claim(), json!({"metadata": metadata}));
        let report = teardown(&[operator(), claim, volume()], DATA_LOSS);
        assert_eq!(deleted(&report), OPERATOR_ONLY, "{metadata}");
    }
}

#[test]
fn a_claim_without_the_operators_labels_must_be_a_replicas() {
    let named = |name: &str, labels: &Value| {
        with(claim_labelled(labels), json!({"metadata": {"name": name}}))
    };
    let by_hand = json!({"made": "by-hand"});
    let live = [
        operator(),
        named(CLAIM, &by_hand),
        named("charm-db-operator-1", &juju_labels()),
        named("charm-db-operator-2024", &by_hand),
    ];
    let expected = ["db-operator", "charm-db-operator-1", CLAIM];
    assert_eq!(deleted(&teardown(&live, DATA_LOSS)), expected);
}

#[test]
fn a_volume_that_is_not_bound_to_this_very_claim_stays() {
    for reference in [
        json!({"uid": "c0"}),
        json!({"name": "other"}),
        json!({"namespace": "other"}),
        Value::Null,
    ] {
        let volume = with(volume(), json!({"spec": {"claimRef": reference}}));
        let report = teardown(&[operator(), claim(), volume], DATA_LOSS);
        assert_eq!(deleted(&report), WITH_CLAIM, "{reference}");
    }
}

#[test]
fn a_protected_volume_also_keeps_a_claim_whose_deletion_would_destroy_it() {
    let marker = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
    let retained = with(volume(), marker);
    let report = teardown(&[operator(), claim(), retained.clone()], DATA_LOSS);
    assert_eq!(deleted(&report), WITH_CLAIM);

    let reclaimed = with(
        retained,
        json!({"spec": {"persistentVolumeReclaimPolicy": "Delete"}}),
    );
    let report = teardown(&[operator(), claim(), reclaimed.clone()], DATA_LOSS);
    assert_eq!(deleted(&report), OPERATOR_ONLY);

    // Any other claim is a step of the plan, which is blocked.
    let plain = claim_labelled(&json!({}));
    plan_after(&[claim()], "", &[plain, reclaimed], DATA_LOSS).exits(1);
}

#[test]
fn a_claim_that_anything_else_uses_stays() {
    let job_controller = json!([{"kind": "Job", "name": "copy", "uid": "j1", "controller": true}]);
    let users = [
        pod(json!({"name": "backup"})),
        pod(json!({"name": "db-operator-debug", "labels": juju_labels()})),
        pod(
            json!({"name": "db-operator-1", "labels": juju_labels(), "ownerReferences": job_controller}),
        ),
        json!({
            "apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "backup", "namespace": "shop"},
            "spec": {"jobTemplate": {"spec": {"template": {"spec": mounting(CLAIM)}}}},
        }),
        // Its template and its name run together into the same claim name.
        json!({
            "apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "operator", "namespace": "shop"},
            "spec": {"volumeClaimTemplates": [{"metadata": {"name": "charm-db"}}]},
        }),
    ];
    for user in users {
        let report = teardown(&[operator(), claim(), volume(), user.clone()], DATA_LOSS);
        assert_eq!(deleted(&report), OPERATOR_ONLY, "{user}");
        assert_eq!(names(&report["remarks"]), ["pv-1", CLAIM]);
    }

    let mut wanted = pod(json!({"name": "reader"}));
    wanted["spec"]["containers"] = json!([{"name": "a", "image": "a"}]);
    let live = [operator(), claim(), volume()];
    let run = plan_after(&live[..1], &wanted.to_string(), &live, DATA_LOSS);
    assert_eq!(deleted(&run.exits(0).json()), OPERATOR_ONLY);
}

#[test]
fn the_operators_own_pod_holds_nothing_back() {
    let owners =
        json!([{"kind": "StatefulSet", "name": "db-operator", "uid": "s1", "controller": true}]);
    let own =
        pod(json!({"name": "db-operator-0", "labels": juju_labels(), "ownerReferences": owners}));
    let report = teardown(&[operator(), claim(), volume(), own], DATA_LOSS);
    assert_eq!(deleted(&report), WITH_VOLUME);
}

#[test]
fn no_other_step_takes_a_kept_claim_along() {
    let owned = with(
        claim(),
        json!({"metadata": {"ownerReferences": [{"uid": "s1"}]}}),
    );
    let mut live = vec![operator(), owned, volume()];
    assert_eq!(deleted(&teardown(&live, DATA_LOSS)), WITH_VOLUME);
    live.push(pod(json!({"name": "backup"})));
    plan_after(&live[..1], "", &live, DATA_LOSS).exits(1);
}

#[test]
fn an_operator_that_stays_keeps_its_storage() {
    let kept = with(
        operator(),
        json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}),
    );
    let flags = [
        "--prune",
        "-l",
        "operator.juju.is/name=db",
        "--allow-data-loss",
        "-o",
        "json",
    ];
    let report = plan("", &list(&[kept, claim(), volume()]), &flags).json();
    assert_eq!(report["steps"], json!([]));

    // It only changes its kind.
    let labels = juju_labels();
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let spec = json!({"selector": {"matchLabels": labels}, "template": template});
    let successor = object(
        "apps/v1",
        "Deployment",
        "name: db-operator",
        &format!("spec: {spec}"),
    );
    let live = [operator(), claim(), volume()];
    let run = plan_after(&live[..1], &successor, &live, DATA_LOSS);
    assert_eq!(deleted(&run.exits(0).json()), OPERATOR_ONLY);
}

#[test]
fn a_later_plan_finds_what_an_earlier_teardown_has_left() {
    let run = plan_after(&[operator()], "", &[claim(), volume()], DATA_LOSS);
    assert_eq!(deleted(&run.exits(0).json()), [CLAIM, "pv-1"]);

    // With the operator gone, a name alone is too little to go by.
    let unlabelled = claim_labelled(&json!({}));
    let run = plan_after(&[operator()], "", &[unlabelled, volume()], DATA_LOSS);
    assert_eq!(run.exits(0).json()["steps"], json!([]));
}

#[test]
fn a_stateless_operator_takes_its_own_claim_and_no_other_that_it_mounts() {
    let deployment = |claim: &str| {
        let spec = json!({"volumeClaimTemplates": null, "template": {"spec": mounting(claim)}});
        with(operator(), json!({"kind": "Deployment", "spec": spec}))
    };
    let name = "db-operator-data";
    let claim = with(
        claim_labelled(&json!({})),
        json!({"metadata": {"name": name}}),
    );
    let volume = with(volume(), json!({"spec": {"claimRef": {"name": name}}}));
    let live = [deployment(name), claim, volume];
    let rendered = plan_after(&live[..2], "", &live, DATA_LOSS).exits(0).json();
    assert_eq!(deleted(&rendered), ["db-operator", name, "pv-1"]);
    assert_eq!(deleted(&teardown(&live, DATA_LOSS)), OPERATOR_ONLY);
}

#[test]
fn a_step_warns_of_what_the_dump_lacks() {
    let warnings = |live: &[Value], step: usize| {
        items_of(&teardown(live, DATA_LOSS)["steps"][step]["warnings"]).len()
    };
    assert_eq!(warnings(&[operator()], 0), 1);
    assert_eq!(warnings(&[operator(), claim()], 0), 0);
    let with_volume = warnings(&[operator(), claim(), volume()], 1);
    assert_eq!(warnings(&[operator(), claim()], 1), with_volume + 1);
}
