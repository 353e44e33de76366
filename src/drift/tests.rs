//! Properties of predictions, on generated Deployments.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::*;
use crate::merge::{self, FieldSet};
use crate::object::Origin;
use crate::schema::stored_form;
use crate::testing::seeded;

fn some_of<T: Clone + std::fmt::Debug + 'static>(items: Vec<T>) -> impl Strategy<Value = Vec<T>> {
    let most = items.len();
    subsequence(items, 0..=most).prop_shuffle()
}

fn container(name: &'static str) -> impl Strategy<Value = Value> {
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
    let cpu = select(vec![json!(0.5), json!("500m"), json!(2)]);
    (select(vec!["app", "app:1"]), env, ports, some_of(vec!["a", "b"]), cpu).prop_map(move |(image, env, ports, args, cpu)| {
        json!({"name": name, "image": image, "env": env, "ports": ports, "args": args, "resources": {"limits": {"cpu": cpu}}})
    })
}

fn deployment() -> impl Strategy<Value = Value> {
    let containers = (container("a"), container("b"), container("c"))
        .prop_flat_map(|(a, b, c)| some_of(vec![a, b, c]));
    let labels = some_of(vec![("x", "1"), ("y/z", "2")]).prop_map(Value::from_iter);
    (containers, labels, some_of(vec!["f/a", "f/b"]), any::<Option<u8>>()).prop_map(|(containers, labels, finalizers, replicas)| {
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "labels": labels, "finalizers": finalizers},
            "spec": {"replicas": replicas, "template": {"spec": {"containers": containers}}},
        })
    })
}

/// The object as stored, with each manager owning what it sent.
fn live(mut content: Value, managers: &[(&str, &Value)], resource: Resource<'_>) -> [Object; 1] {
    stored_form(&mut content, resource);
    let entry = |(name, sent): &(&str, &Value)| json!({"manager": name, "operation": "Apply", "fieldsV1": FieldSet::tree_of(sent, resource.shape)});
    content["metadata"]["managedFields"] = managers.iter().map(entry).collect();
    [Object::new(content, Origin::default())]
}

fn prediction(desired: &[Object], live: &[Object], mode: Mode) -> Option<Box<Prediction>> {
    let comparison = Comparison {
        desired,
        live,
        mode,
        ..Comparison::default()
    };
    diff(comparison, &mut Diagnostics::default())
        .unwrap()
        .entries
        .remove(0)
        .prediction
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn each_patch_lands_the_prediction_and_then_there_is_no_drift(
        earlier in deployment(), foreign in deployment(), wanted in deployment(), mode in select(vec![Mode::Drift, Mode::Apply]),
    ) {
        let catalog = Catalog::default();
        let resource = catalog.resource("apps/v1", "Deployment").unwrap();
        let mut both = earlier.clone();
        merge::apply(&mut both, &foreign, resource.shape, &merge::Ownership::default());
        let desired = [Object::new(wanted.clone(), Origin::default())];
        let Some(found) = prediction(&desired, &live(both, &[("helm", &earlier), ("operator", &foreign)], resource), mode) else { return Ok(()) };
        let (from, to) = (&found.live, &found.predicted);

        let mut patched = [from.clone(), from.clone(), from.clone()];
        json_patch::merge(&mut patched[0], &merge::create_merge_patch(from, to));
        let operations: json_patch::Patch = serde_json::from_value(merge::create_json_patch(from, to).into()).unwrap();
        json_patch::patch(&mut patched[1], &operations).unwrap();
        merge::strategic_merge(&mut patched[2], &merge::create_strategic_patch(from, to, resource.shape), resource.shape).unwrap();
        for result in patched {
            prop_assert_eq!(&result, to);
            let again = prediction(&desired, &live(result, &[("helm", &wanted), ("operator", &foreign)], resource), mode);
            prop_assert!(again.is_none(), "{again:?}");
        }
    }
}
