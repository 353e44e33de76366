//! What a dump shows about the manifests that its objects came from.

use serde_json::{Value, json};

use super::helpers::{Import, deployment};
use crate::support::find;

const RECORD: &str = "kubectl.kubernetes.io/last-applied-configuration";
const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

fn dumped(mut object: Value) -> Value {
    object["metadata"]["resourceVersion"] = "7".into();
    object
}

/// The object as it is dumped, after `kubectl apply` of this manifest.
fn applied(mut object: Value, manifest: &Value) -> Value {
    object["metadata"]["annotations"][RECORD] = manifest.to_string().into();
    dumped(object)
}

fn owned(mut object: Value, manager: &str, operation: &str, fields: &Value) -> Value {
    let entry = json!({"manager": manager, "operation": operation, "fieldsV1": fields});
    object["metadata"]["managedFields"] = json!([entry]);
    dumped(object)
}

#[track_caller]
fn imported_deployment(objects: &[Value]) -> Value {
    let rendered = Import::of(objects, "").render().objects();
    find(&rendered, "Deployment", "web").clone()
}

#[test]
fn an_autoscaled_workload_keeps_only_the_replicas_that_its_manifest_had() {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let autoscaler = json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"},
        "spec": {"scaleTargetRef": target, "maxReplicas": 9},
    });
    let running = |count: u8, operation: &str| {
        let mut object = deployment("web");
        object["spec"]["replicas"] = count.into();
        owned(
            object,
            "helm",
            operation,
            &json!({"f:spec": {"f:replicas": {}}}),
        )
    };
    let replicas = |object: Value| {
        imported_deployment(&[object, autoscaler.clone()])["spec"]["replicas"].clone()
    };

    assert_eq!(replicas(running(1, "Update")), json!(null));
    assert_eq!(
        replicas(applied(running(3, "Update"), &deployment("web"))),
        json!(null)
    );
    assert_eq!(replicas(running(3, "Update")), 3);
    assert_eq!(replicas(running(1, "Apply")), 1);
    assert_eq!(
        replicas(applied(running(1, "Update"), &running(1, "Update"))),
        1
    );
}

#[test]
fn a_restart_stamp_stays_if_it_was_deployed() {
    let mut stamped = deployment("web");
    stamped["spec"]["template"]["metadata"]["annotations"] = json!({RESTARTED_AT: "then"});
    let stamp = json!({format!("f:{RESTARTED_AT}"): {}});
    let fields = json!({"f:spec": {"f:template": {"f:metadata": {"f:annotations": stamp}}}});
    let keeps_stamp = |object: Value| {
        imported_deployment(&[object])
            .to_string()
            .contains(RESTARTED_AT)
    };

    assert!(keeps_stamp(applied(stamped.clone(), &stamped)));
    assert!(keeps_stamp(owned(
        stamped.clone(),
        "helm",
        "Update",
        &fields
    )));
    assert!(!keeps_stamp(owned(
        stamped.clone(),
        "kubectl-rollout",
        "Update",
        &fields
    )));
    assert!(!keeps_stamp(applied(stamped, &deployment("web"))));
}

#[test]
fn what_the_cluster_usually_makes_stays_if_it_was_deployed() {
    let storage =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let mut database = deployment("db");
    database["kind"] = "StatefulSet".into();
    database["spec"]["volumeClaimTemplates"] =
        json!([{"metadata": {"name": "data"}, "spec": storage}]);
    let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data-db-0"}, "spec": storage});
    let account =
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}});
    let rendered_count = |object: Value| {
        Import::of(&[database.clone(), object], "")
            .render()
            .objects()
            .len()
    };

    for object in [claim, account] {
        assert_eq!(rendered_count(applied(object.clone(), &object)), 2);
        assert_eq!(rendered_count(dumped(object)), 1);
    }
}
