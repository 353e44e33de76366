//! For random v1beta1 schemas, the upgraded one is structural, loses nothing, and is no looser than it says.

use proptest::collection::{btree_map, vec};
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{crd_with_schema, model, schema_of, upgrade};

/// Few names, so that schemas and values often meet.
const NAMES: &[&str] = &["a", "a", "b", "b", "metadata"];
const TYPES: &[&str] = &[
    "object", "object", "array", "string", "integer", "number", "boolean", "int", "thing",
];

pub fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn merged(parts: impl IntoIterator<Item = Option<Value>>) -> Value {
    parts
        .into_iter()
        .flatten()
        .flat_map(|part| part.as_object().unwrap().clone())
        .collect()
}

fn leaf() -> impl Strategy<Value = Value> {
    let rule = select(vec![
        json!({"minimum": 2}),
        json!({"minLength": 2}),
        json!({"maxItems": 1}),
        json!({"required": ["a"]}),
        json!({"required": ["b"]}),
        json!({"enum": ["text"]}),
        json!({"nullable": true}),
        json!({"description": "d"}),
        json!({"anyOf": [{"type": "string"}, {"type": "integer"}]}),
        json!({"oneOf": [{"type": "integer"}, {"type": "string"}]}),
    ]);
    let typed = select(TYPES).prop_map(|name| json!({"type": name}));
    (weighted(0.5, typed), weighted(0.5, rule)).prop_map(|(typed, rule)| merged([typed, rule]))
}

fn junctor(inner: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    let keyword = select(&["allOf", "anyOf", "oneOf", "oneOf"][..]);
    let branches = vec(inner.clone(), 1..3);
    let listed = (keyword, branches).prop_map(|(keyword, branches)| json!({keyword: branches}));
    let negated = inner.prop_map(|body| json!({"not": body}));
    prop_oneof![3 => listed, 1 => negated]
}

fn schema(depth: u32) -> BoxedStrategy<Value> {
    if depth == 0 {
        return leaf().boxed();
    }
    let inner = schema(depth - 1);
    let structure = prop_oneof![
        4 => btree_map(select(NAMES), inner.clone(), 1..3).prop_map(|fields| json!({"properties": fields})),
        1 => inner.clone().prop_map(|items| json!({"items": items})),
        1 => inner.clone().prop_map(|others| json!({"additionalProperties": others})),
        1 => any::<bool>().prop_map(|others| json!({"additionalProperties": others})),
    ];
    (
        leaf(),
        weighted(0.6, structure),
        weighted(0.4, junctor(inner)),
    )
        .prop_map(|(leaf, structure, junctor)| merged([Some(leaf), structure, junctor]))
        .boxed()
}

/// A root schema that describes `spec`, and sometimes has junctors of its own.
pub fn root() -> impl Strategy<Value = Value> {
    let about = |spec: Value| json!({"properties": {"spec": spec}});
    // Deep schemas refuse most values, so half are one junctor with nothing around it.
    let spec = prop_oneof![schema(3), junctor(schema(1))];
    (
        spec.prop_map(about),
        weighted(0.2, junctor(schema(2).prop_map(about).boxed())),
    )
        .prop_map(|(root, junctor)| merged([Some(root), junctor]))
}

fn scalars() -> Vec<Value> {
    vec![
        json!(null),
        json!(1),
        json!(3),
        json!(2.5),
        json!("t"),
        json!("text"),
        json!(true),
    ]
}

/// Each scalar alone, as an item and as each field: what chance would miss too often.
fn shallow_specs() -> impl Iterator<Item = Value> {
    scalars().into_iter().flat_map(|scalar| {
        [
            json!([scalar]),
            json!({"a": scalar}),
            json!({"b": scalar}),
            json!({"a": scalar, "b": scalar}),
            scalar,
        ]
    })
}

/// Values for `spec`.
pub fn specs(count: usize) -> impl Strategy<Value = Vec<Value>> {
    let value = select(scalars()).prop_recursive(4, 24, 2, |inner| {
        let key = select([NAMES, &["other"]].concat());
        let list = vec(inner.clone(), 0..3).prop_map(Value::from);
        let map = btree_map(key, inner, 0..4).prop_map(|map| json!(map));
        prop_oneof![1 => list, 3 => map]
    });
    vec(value, count)
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn an_upgraded_schema_is_structural_safe_and_tight(old in root(), specs in specs(25)) {
        let run = upgrade(crd_with_schema("example.com", &old).to_string()).exits(0);
        let crd = run.json();
        let new = schema_of(&crd);
        prop_assert!(model::is_structural(new) && !run.stderr.contains("warning"), "{new}\n{}", run.stderr);
        for resource in specs.into_iter().chain(shallow_specs()).map(|spec| json!({"spec": spec})) {
            if model::accepts(&old, &resource) {
                prop_assert!(model::accepts(new, &resource), "{new} refuses {resource}");
                prop_assert!(model::stores_whole(new, &resource), "{new} prunes {resource}");
            } else if run.stderr.is_empty() {
                prop_assert!(!model::accepts(new, &resource), "{new} accepts {resource}, and no note says so");
            }
        }
    }
}
