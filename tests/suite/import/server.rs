//! Applying an imported config over the installed objects changes nothing on a real server.

use serde_json::Value;

use super::helpers::Import;
use super::random::random_chart;
use crate::support::cluster::Cluster;
use crate::support::{fixture, items_of, list, words};

const DEPLOYERS: [&str; 2] = ["-n demo", "-n demo --server-side --force-conflicts"];

/// The installed objects, without the server's and kubectl's notes of who wrote them.
fn installed(cluster: &Cluster, manifests: &str) -> Vec<Value> {
    let mut objects = items_of(&cluster.dump(manifests, &["-n", "demo"])["items"]).to_vec();
    for object in &mut objects {
        let metadata = object["metadata"].as_object_mut().unwrap();
        for key in ["managedFields", "resourceVersion", "generation"] {
            metadata.shift_remove(key);
        }
        let annotations = metadata
            .entry("annotations")
            .or_insert(serde_json::json!({}));
        let annotations = annotations.as_object_mut().unwrap();
        annotations.shift_remove("kubectl.kubernetes.io/last-applied-configuration");
    }
    objects
}

/// Imports from the manifests, and from their dump with and without its field managers, each over a fresh install.
fn check(cluster: &Cluster, manifests: &str, deployer: &str) {
    let flags = words(deployer);
    for source in [
        None,
        Some("--show-managed-fields=true"),
        Some("--show-managed-fields=false"),
    ] {
        cluster.apply(manifests, &flags);
        let before = installed(cluster, manifests);
        let input = match source {
            Some(flag) => cluster.dump(manifests, &["-n", "demo", flag]).to_string(),
            None => manifests.to_owned(),
        };
        let rendered = Import::of_text(&input, "-n demo").render();
        assert_eq!(rendered.objects().len(), before.len());
        cluster.apply(&rendered.stdout, &flags);
        assert_eq!(
            installed(cluster, manifests),
            before,
            "{deployer}, {source:?}"
        );

        let delete = words("delete -n demo --cascade=background --wait=false -f -");
        cluster.kubectl(&delete, manifests).exits(0);
    }
}

#[test]
#[ignore = "needs a real API server"]
fn applying_an_import_changes_nothing() {
    let cluster = Cluster::start();
    cluster.create_namespace("demo");
    for (seed, deployer) in (0..).zip(DEPLOYERS) {
        check(&cluster, &fixture("import/shop.yaml"), deployer);
        check(&cluster, &list(&random_chart(seed)), deployer);
    }
}

#[test]
#[ignore = "needs a real API server"]
fn a_dump_gives_the_parts_that_its_manifests_give() {
    let cluster = Cluster::start();
    cluster.create_namespace("demo");
    let manifests = fixture("import/shop.yaml");
    cluster.apply(&manifests, &words(DEPLOYERS[1]));
    let dump = cluster.dump(&manifests, &["-n", "demo"]).to_string();

    let from_dump = Import::of_text(&dump, "").spec();
    let from_manifests = Import::of_text(&manifests, "-n demo").spec();
    for key in ["defaults", "workloads", "configMaps", "secrets"] {
        assert_eq!(from_dump[key], from_manifests[key], "{key}");
    }
    assert_eq!(
        from_dump["workload"]["service"],
        from_manifests["workload"]["service"]
    );
}
