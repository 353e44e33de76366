//! Upgrades against real API servers: 1.21, the last to serve most beta APIs, and 1.34.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{crd_with_schema, crds, generated, model, upgrade};
use crate::support::cluster::Cluster;
use crate::support::{dryrig, fixture, parse_yaml};

fn stream<'o>(objects: impl IntoIterator<Item = &'o Value>) -> String {
    objects
        .into_iter()
        .map(|object| format!("---\n{object}\n"))
        .collect()
}

/// An object without what the server makes up anew for each one.
fn content(mut object: Value) -> Value {
    let metadata = &object["metadata"];
    object["metadata"] = json!({"name": metadata["name"], "labels": metadata["labels"]});
    object.as_object_mut().unwrap().shift_remove("status");
    object
}

fn read(cluster: &Cluster, manifests: &str) -> Vec<Value> {
    cluster.dump(manifests, &[])["items"]
        .as_array()
        .unwrap()
        .iter()
        .cloned()
        .map(content)
        .collect()
}

/// What the server would store, by name, for those of the objects that it accepts.
fn would_store(cluster: &Cluster, manifests: &str) -> BTreeMap<String, Value> {
    let run = cluster.kubectl(
        &[
            "create",
            "--dry-run=server",
            "--validate=false",
            "-o",
            "json",
            "-f",
            "-",
        ],
        manifests,
    );
    assert!(!run.stdout.is_empty(), "{}", run.stderr);
    let mut stored = BTreeMap::new();
    for object in serde_json::Deserializer::from_str(&run.stdout).into_iter::<Value>() {
        let object = content(object.unwrap());
        let name = object["metadata"]["name"].as_str().unwrap().to_owned();
        stored.insert(name, object);
    }
    stored
}

fn install(cluster: &Cluster, crds: &str) {
    cluster.apply(crds, &["--validate=false"]);
    // For five seconds after a CRD is established, the server holds every create back.
    std::thread::sleep(Duration::from_secs(6));
}

#[test]
#[ignore = "starts a Kubernetes 1.21 API server"]
fn an_installed_crd_is_upgraded_with_every_stored_field_intact() {
    let cluster = Cluster::start_1_21();
    let crd = fixture("upgrade/chart/crds/widgets.yaml");
    let widgets = fixture("upgrade/widgets.yaml");
    install(&cluster, &crd);
    cluster
        .kubectl(&["create", "--validate=false", "-f", "-"], &widgets)
        .exits(0);
    let written: Vec<Value> = parse_yaml(&widgets).into_iter().map(content).collect();

    let upgraded = upgrade(&crd).exits(0).stdout;
    install(&cluster, &upgraded);
    let stored = cluster.dump(&upgraded, &[])["items"][0].take();
    assert_ne!(
        stored["spec"]["preserveUnknownFields"], true,
        "pruning must now be on"
    );
    assert!(
        !stored["status"].to_string().contains("NonStructuralSchema"),
        "{}",
        stored["status"]
    );
    assert_eq!(read(&cluster, &widgets), written);

    cluster
        .kubectl(&["annotate", "widgets", "--all", "written=again"], "")
        .exits(0);
    assert_eq!(read(&cluster, &widgets), written);
}

#[test]
#[ignore = "starts Kubernetes 1.21 and 1.34 API servers"]
fn conversions_and_the_table_of_removals_agree_with_real_servers() {
    let old = Cluster::start_1_21();
    let new = Cluster::start();
    check_removals(&served(&old), &served(&new));
    check_conversions(&old, &new);
    let accepted =
        upgrade(fixture("upgrade/shop.yaml")).exits(0).stdout + &stream(&crds::every_repair());
    new.kubectl(
        &["create", "--dry-run=server", "--validate=strict", "-f", "-"],
        accepted,
    )
    .exits(0);
    check_generated_schemas(&old, &new);
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct VersionedKind {
    api_version: String,
    kind: String,
}

type Kinds = BTreeSet<VersionedKind>;

fn versioned(api_version: &str, kind: &str) -> VersionedKind {
    VersionedKind {
        api_version: api_version.to_owned(),
        kind: kind.to_owned(),
    }
}

fn served(cluster: &Cluster) -> Kinds {
    let mut kinds = Kinds::new();
    let api_versions = cluster.kubectl(&["api-versions"], "").exits(0).stdout;
    for api_version in api_versions.lines() {
        let root = if api_version == "v1" { "api" } else { "apis" };
        let path = format!("/{root}/{api_version}");
        let discovery = cluster
            .kubectl(&["get", "--raw", &path], "")
            .exits(0)
            .json();
        for resource in discovery["resources"].as_array().unwrap() {
            let is_subresource = resource["name"].as_str().unwrap().contains('/');
            if !is_subresource {
                kinds.insert(versioned(api_version, resource["kind"].as_str().unwrap()));
            }
        }
    }
    kinds
}

fn check_removals(old: &Kinds, new: &Kinds) {
    let mut past = old.clone();
    // These were gone before 1.21.
    past.insert(versioned("extensions/v1beta1", "Deployment"));
    past.insert(versioned("apps/v1beta2", "StatefulSet"));
    past.insert(versioned("batch/v2alpha1", "CronJob"));
    check_removals_in("1.21", &past, old);
    check_removals_in("1.34", &(&past | new), new);
}

/// dryrig calls removed exactly what the release does not serve, and names a version that it does.
fn check_removals_in(release: &str, asked: &Kinds, served: &Kinds) {
    let objects: Vec<Value> = asked
        .iter()
        .map(|asked| json!({"apiVersion": asked.api_version, "kind": asked.kind}))
        .collect();
    let flags = [
        "upgrade",
        "--check",
        "-o",
        "json",
        "--kube-version",
        release,
    ];
    let report = dryrig(&flags, stream(&objects)).json();
    let mut removed = Kinds::new();
    for entry in report["objects"].as_array().unwrap() {
        let kind = entry["kind"].as_str().unwrap();
        removed.insert(versioned(entry["from"].as_str().unwrap(), kind));
        if let Some(successor) = entry["to"].as_str() {
            assert!(
                served.contains(&versioned(successor, kind)),
                "{release}: {entry}"
            );
        }
    }
    assert_eq!(removed, asked - served, "{release}");
}

/// 1.21 reads each old object, in the new version, as exactly what it makes of dryrig's conversion.
fn check_conversions(old: &Cluster, new: &Cluster) {
    let manifests = fixture("upgrade/served-by-1.21.yaml");
    let upgraded = upgrade(&manifests).exits(0).stdout;
    new.kubectl(
        &["create", "--dry-run=server", "--validate=strict", "-f", "-"],
        &upgraded,
    )
    .exits(0);

    // The same schema, under the name that 1.21 knows.
    let upgraded = upgraded.replace("autoscaling/v2\n", "autoscaling/v2beta2\n");
    let created = |manifests: &str| {
        old.kubectl(&["create", "--validate=false", "-f", "-"], manifests)
            .exits(0);
        let stored = read(old, &upgraded);
        old.kubectl(&["delete", "-f", "-"], manifests).exits(0);
        stored
    };
    for (theirs, ours) in created(&manifests).into_iter().zip(created(&upgraded)) {
        assert_eq!(ours, theirs);
    }
}

/// Random schemas install on 1.34 and store whatever 1.21 stored. This also holds `model` to the real thing.
fn check_generated_schemas(old: &Cluster, new: &Cluster) {
    let mut runner = TestRunner::new(generated::config(1));
    let mut crds = Vec::new();
    let mut resources = Vec::new();
    let mut predicted = BTreeSet::new();
    for number in 0..40 {
        let (schema, specs) = (generated::root(), generated::specs(200))
            .new_tree(&mut runner)
            .unwrap()
            .current();
        crds.push(crd_with_schema(&format!("g{number}.example.com"), &schema));
        let (valid, invalid): (Vec<_>, Vec<_>) = specs
            .into_iter()
            .partition(|spec| model::accepts(&schema, &json!({"spec": spec})));
        let sample = valid.into_iter().take(8).chain(invalid.into_iter().take(4));
        for (index, spec) in sample.enumerate() {
            let api_version = format!("g{number}.example.com/v1");
            let name = format!("w{number}-{index}");
            let resource = json!({"apiVersion": api_version, "kind": "Widget", "metadata": {"name": name}, "spec": spec});
            if model::accepts(&schema, &resource) {
                predicted.insert(name);
            }
            resources.push(resource);
        }
    }
    install(old, &stream(&crds));
    install(new, &upgrade(stream(&crds)).exits(0).stdout);
    let before = would_store(old, &stream(&resources));
    let after = would_store(new, &stream(&resources));
    assert!(
        predicted.len() > resources.len() / 3,
        "too few resources are valid for this to prove much"
    );
    assert_eq!(before.keys().cloned().collect::<BTreeSet<_>>(), predicted);
    for (name, stored) in &before {
        assert_eq!(after.get(name), Some(stored), "{name}");
    }
}
