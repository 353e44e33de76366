//! Properties of predictions, on generated Deployments.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::comparison::Comparison;
use super::deployer::{Deployer, Mode};
use super::detect::diff;
use super::verdict::Prediction;
use crate::diagnostic::{Diagnostics, Policy};
use crate::merge::{self, FieldSet};
use crate::object::{Object, Origin};
use crate::schema::{Release, Resource, Shape, stored_form};
use crate::server::Cluster;
use crate::testing::seeded;

fn some_of<T: Clone + std::fmt::Debug + 'static>(items: Vec<T>) -> impl Strategy<Value = Vec<T>> {
    let most = items.len();
    subsequence(items, 0..=most).prop_shuffle()
}

fn container(name: &'static str) -> impl Strategy<Value = Value> {
    let image = select(vec!["app", "app:1"]);
    let env = some_of(vec![
        json!({"name": "A", "value": "1"}),
        json!({"name": "B"}),
        json!({"name": "C", "value": "3"}),
    ]);
    let ports = some_of(vec![
        json!({"containerPort": 53}),
        json!({"containerPort": 53, "protocol": "UDP"}),
        json!({"containerPort": 80}),
    ]);
    let args = some_of(vec!["a", "b"]);
    let cpu = select(vec![json!(0.5), json!("500m"), json!(2)]);
    (image, env, ports, args, cpu).prop_map(move |(image, env, ports, args, cpu)| {
        json!({
            "name": name, "image": image, "env": env, "ports": ports, "args": args,
            "resources": {"limits": {"cpu": cpu}},
        })
    })
}

fn deployment() -> impl Strategy<Value = Value> {
    let all_containers = [container("a"), container("b"), container("c")];
    let containers = all_containers.prop_flat_map(|all| some_of(all.to_vec()));
    let labels = some_of(vec![("x", "1"), ("y/z", "2")]).prop_map(Value::from_iter);
    let finalizers = some_of(vec!["f/a", "f/b"]);
    let replicas = any::<Option<u8>>();
    (containers, labels, finalizers, replicas).prop_map(
        |(containers, labels, finalizers, replicas)| {
            json!({
                "apiVersion": "apps/v1", "kind": "Deployment",
                "metadata": {"name": "web", "labels": labels, "finalizers": finalizers},
                "spec": {"replicas": replicas, "template": {"spec": {"containers": containers}}},
            })
        },
    )
}

/// The object as stored, with Helm and an operator each owning what it sent.
fn stored(
    mut content: Value,
    of_helm: &Value,
    of_operator: &Value,
    resource: Resource<'_>,
) -> Value {
    stored_form(&mut content, resource);
    let entry = |manager: &str, sent: &Value| json!({"manager": manager, "operation": "Apply", "fieldsV1": FieldSet::tree_of(sent, resource.shape)});
    content["metadata"]["managedFields"] =
        json!([entry("helm", of_helm), entry("operator", of_operator)]);
    content
}

fn predict(wanted: &Value, live: Value, mode: Mode) -> Option<Box<Prediction>> {
    let desired = [Object::new(wanted.clone(), Origin::default())];
    let live = [Object::new(live, Origin::default())];
    let deployer = Deployer {
        mode,
        field_manager: None,
    };
    let comparison = Comparison {
        desired: &desired,
        deployer,
        ..Comparison::default()
    };
    let policy = Policy::default();
    let cluster = Cluster::new(&Release::default(), &[], &live, &policy);
    let mut drift = diff(comparison, &cluster, &mut Diagnostics::default()).unwrap();
    drift.entries.remove(0).prediction
}

/// `from` after each of the three kinds of patch that should lead to `to`.
fn patched_each_way(from: &Value, to: &Value, shape: &Shape) -> [Value; 3] {
    let mut by_merge = from.clone();
    json_patch::merge(&mut by_merge, &merge::create_merge_patch(from, to));

    let mut by_operations = from.clone();
    let operations: json_patch::Patch =
        serde_json::from_value(merge::create_json_patch(from, to).into()).unwrap();
    json_patch::patch(&mut by_operations, &operations).unwrap();

    let mut by_strategy = from.clone();
    merge::strategic_merge(
        &mut by_strategy,
        &merge::create_strategic_patch(from, to, shape),
        shape,
    )
    .unwrap();
    [by_merge, by_operations, by_strategy]
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn each_patch_lands_the_prediction_and_then_there_is_no_drift(
        earlier in deployment(),
        foreign in deployment(),
        wanted in deployment(),
        mode in select(vec![Mode::Drift, Mode::Apply]),
    ) {
        let release = Release::default();
        let resource = release.resource("apps/v1", "Deployment").unwrap();
        let mut both = earlier.clone();
        merge::apply(&mut both, &foreign, resource.shape, &merge::Ownership::default());
        let live = stored(both, &earlier, &foreign, resource);
        let Some(found) = predict(&wanted, live, mode) else {
            return Ok(());
        };
        let predicted = found.predicted().value();
        for result in patched_each_way(&found.live().value(), &predicted, resource.shape) {
            prop_assert_eq!(&result, &*predicted);
            let again = predict(&wanted, stored(result, &wanted, &foreign, resource), mode);
            prop_assert!(again.is_none(), "{again:?}");
        }
    }
}
