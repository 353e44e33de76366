//! A production service and the README's app on a real server, in a namespace that enforces Pod Security.

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::{Run, dryrig, find, items_of, words};

const STOREFRONT: &str = "fixtures/apps/storefront";

fn restricted_cluster(namespace: &str) -> Cluster {
    let cluster = Cluster::start();
    cluster.create_namespace(namespace);
    let label = "pod-security.kubernetes.io/enforce=restricted";
    cluster
        .kubectl(&["label", "namespace", namespace, label], "")
        .exits(0);
    cluster.install_stand_in_crds();
    cluster
}

/// The server takes any controller, and judges only its pods. No controller runs here, so they are made by hand.
fn pods_of(manifests: &Run) -> Vec<Value> {
    let mut pods = Vec::new();
    for object in manifests.objects() {
        let holder = object["spec"].get("jobTemplate").unwrap_or(&object);
        if let Some(template) = holder["spec"].get("template") {
            let metadata = &object["metadata"];
            pods.push(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}));
        }
    }
    pods
}

fn try_pod(cluster: &Cluster, pod: &Value) -> Run {
    cluster.kubectl(&words("create --dry-run=server -f -"), pod.to_string())
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_readmes_app_runs_in_a_restricted_namespace() {
    let cluster = restricted_cluster("demo");
    let manifests = dryrig(&["render", "fixtures/apps/guestbook"], "").exits(0);
    cluster.apply(&manifests.stdout, &[]);
    let mut pod = pods_of(&manifests).remove(0);
    try_pod(&cluster, &pod).exits(0);

    pod["spec"]["containers"][0]["securityContext"] = Value::Null;
    try_pod(&cluster, &pod)
        .exits(1)
        .stderr_has(&["violates PodSecurity"]);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn a_production_service_installs_and_its_changed_job_deploys_again() {
    let cluster = restricted_cluster("storefront-prod");
    let first = dryrig(&["render", STOREFRONT, "--env", "prod"], "").exits(0);
    cluster.apply(&first.stdout, &[]);
    let pods = pods_of(&first);
    assert_eq!(pods.len(), 4);
    for pod in &pods {
        try_pod(&cluster, pod).exits(0);
    }

    let get = |kind: &str| {
        cluster
            .kubectl(&["get", kind, "-n", "storefront-prod", "-o", "json"], "")
            .exits(0)
            .json()
    };
    cluster.apply(&first.stdout, &[]);
    assert_eq!(items_of(&get("jobs")["items"]).len(), 1);

    let image = "registry.example.com/storefront=registry.example.com/storefront:2.7.0";
    let second = dryrig(
        &["render", STOREFRONT, "--env", "prod", "--image", image],
        "",
    )
    .exits(0);
    cluster.apply(&second.stdout, &[]);
    assert_eq!(items_of(&get("jobs")["items"]).len(), 2);
    let scalers = get("horizontalpodautoscalers");
    let scaler = find(
        items_of(&scalers["items"]),
        "HorizontalPodAutoscaler",
        "storefront",
    );
    assert_eq!(scaler["spec"]["maxReplicas"], 20);
}
