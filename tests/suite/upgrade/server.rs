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
    let stored = serde_json::Deserializer::from_str(&run.stdout)
        .into_iter::<Value>()
        .map(|object| content(object.unwrap()));
    stored
        .map(|object| {
            (
                object["metadata"]["name"].as_str().unwrap().to_owned(),
                object,
            )
        })
        .collect()
}

fn install(cluster: &Cluster, crds: &str) {
    cluster.apply(crds, &["--validate=false"]);
    // For five seconds after a CRD is established, the server holds every create back.
    std::thread::sleep(Duration::from_secs(6));
}

#[test]
#[ignore = "starts a Kubernetes 1.21 API server"]
fn an_installed_crd_is_upgraded_with_every_stored_field_intact() {
    let (cluster, crd, widgets) = (
        Cluster::start_1_21(),
        fixture("upgrade/chart/crds/widgets.yaml"),
        fixture("upgrade/widgets.yaml"),
    );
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
    let (old, new) = (Cluster::start_1_21(), Cluster::start());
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

type Kinds = BTreeSet<(String, String)>;

fn served(cluster: &Cluster) -> Kinds {
    let kinds_in = |api_version: &str| {
        let path = format!(
            "/{}/{api_version}",
            if api_version == "v1" { "api" } else { "apis" }
        );
        let found = cluster
            .kubectl(&["get", "--raw", &path], "")
            .exits(0)
            .json();
        let whole = found["resources"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| !it["name"].as_str().unwrap().contains('/'));
        whole
            .map(|it| {
                (
                    api_version.to_owned(),
                    it["kind"].as_str().unwrap().to_owned(),
                )
            })
            .collect::<Vec<_>>()
    };
    cluster
        .kubectl(&["api-versions"], "")
        .exits(0)
        .stdout
        .lines()
        .flat_map(kinds_in)
        .collect()
}

/// For each release, dryrig calls removed exactly what it does not serve, and names a version that it does.
fn check_removals(old: &Kinds, new: &Kinds) {
    let before_1_16 = [
        ("extensions/v1beta1", "Deployment"),
        ("apps/v1beta2", "StatefulSet"),
        ("batch/v2alpha1", "CronJob"),
    ];
    let past: Kinds = old
        .iter()
        .cloned()
        .chain(before_1_16.map(|(version, kind)| (version.into(), kind.into())))
        .collect();
    for (release, asked, served) in [("1.21", &past, old), ("1.34", &(&past | new), new)] {
        let objects: Vec<Value> = asked
            .iter()
            .map(|(version, kind)| json!({"apiVersion": version, "kind": kind}))
            .collect();
        let report = dryrig(
            &[
                "upgrade",
                "--check",
                "-o",
                "json",
                "--kube-version",
                release,
            ],
            stream(&objects),
        )
        .json();
        let column = |key: &str| -> Kinds {
            let pair = |entry: &Value| {
                Some((
                    entry[key].as_str()?.to_owned(),
                    entry["kind"].as_str()?.to_owned(),
                ))
            };
            report["objects"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(pair)
                .collect()
        };
        assert_eq!(column("from"), asked - served, "{release}");
        assert_eq!(&column("to") - served, Kinds::new(), "{release}");
    }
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
    let (mut crds, mut resources, mut predicted) = (Vec::new(), Vec::new(), BTreeSet::new());
    for number in 0..40 {
        let (schema, specs) = (generated::root(), generated::specs(200))
            .new_tree(&mut runner)
            .unwrap()
            .current();
        crds.push(crd_with_schema(&format!("g{number}.example.com"), &schema));
        let (valid, invalid): (Vec<_>, Vec<_>) = specs
            .into_iter()
            .partition(|spec| model::accepts(&schema, &json!({"spec": spec})));
        for (index, spec) in valid
            .into_iter()
            .take(8)
            .chain(invalid.into_iter().take(4))
            .enumerate()
        {
            let (api_version, name) = (
                format!("g{number}.example.com/v1"),
                format!("w{number}-{index}"),
            );
            let resource = json!({"apiVersion": api_version, "kind": "Widget", "metadata": {"name": name}, "spec": spec});
            predicted.extend(model::accepts(&schema, &resource).then_some(name));
            resources.push(resource);
        }
    }
    install(old, &stream(&crds));
    install(new, &upgrade(stream(&crds)).exits(0).stdout);
    let (before, after) = (
        would_store(old, &stream(&resources)),
        would_store(new, &stream(&resources)),
    );
    assert!(
        predicted.len() > resources.len() / 3,
        "too few resources are valid for this to prove much"
    );
    assert_eq!(before.keys().cloned().collect::<BTreeSet<_>>(), predicted);
    for (name, stored) in &before {
        assert_eq!(after.get(name), Some(stored), "{name}");
    }
}
