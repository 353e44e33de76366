//! The paths of ignore rules and of managed fields, as `diff` uses them.

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostics, Policy};
use crate::drift::{self, Comparison, IgnoreRule, Settings};
use crate::object::{self, Object, Origin};
use crate::schema::Release;
use crate::server::Cluster;
use crate::yaml::Source;

const DEPLOYMENT: &str = r#"{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a", "finalizers": ["a/b"]},
    "spec": {"replicas": 1, "template": {"spec": {"containers": [{"name": "a", "env": [{"name": "A"}], "args": ["x"]}]}}}}"#;

/// As a JSON pointer or a jq path, an ignore rule never makes drift out of none, nor more out of some.
pub fn field_path(text: &str) -> bool {
    let is_pointer = ignoring_adds_no_drift("jsonPointers", text);
    let is_jq_path = ignoring_adds_no_drift("jqPathExpressions", text);
    is_pointer || is_jq_path
}

fn ignoring_adds_no_drift(syntax: &str, text: &str) -> bool {
    let settings = json!({"ignoreDifferences": [{"group": "*", "kind": "*", syntax: [text]}]});
    let settings: Settings = serde_json::from_value(settings).expect("these are valid settings");
    let mut problems = Diagnostics::default();
    let rules = settings.rules(&Origin::default(), &mut problems);
    let live = deployment(DEPLOYMENT);
    let edited = DEPLOYMENT
        .replace("\"A\"", "\"B\"")
        .replace("\"replicas\": 1", "\"replicas\": 2");
    let edited = deployment(&edited);
    assert_eq!(changes(&live, &live, &rules), 0);
    assert!(
        changes(&edited, &live, &rules) <= changes(&edited, &live, &[]),
        "{text:?}"
    );
    problems.as_slice().is_empty()
}

/// Whatever the deployer's `fieldsV1` says, sending the stored object again changes nothing. Returns whether it gave
/// the other manager the field that is then edited.
pub fn managed_fields(text: &str) -> bool {
    let Ok(tree) = serde_json::from_str::<Value>(text) else {
        return false;
    };
    let desired = deployment(DEPLOYMENT);
    let mut live = deployment(DEPLOYMENT);
    let entry = |manager: &str| json!({"manager": manager, "operation": "Apply", "fieldsV1": tree});
    live[0].body_mut()["metadata"]["managedFields"] = json!([entry("helm"), entry("kubectl-edit")]);
    assert_eq!(changes(&desired, &live, &[]), 0, "{text}");
    let rules = Vec::from_iter(IgnoreRule::for_manager("kubectl-edit"));
    let edited = deployment(&DEPLOYMENT.replace("\"x\"", "\"y\""));
    let remaining = changes(&edited, &live, &rules);
    assert!(remaining <= 1, "{text}");
    remaining == 0
}

fn deployment(text: &str) -> Vec<Object> {
    let source = Source::new("deployment", text);
    object::read(source, &mut Diagnostics::default()).expect("this is a valid object")
}

fn changes(desired: &[Object], live: &[Object], ignored: &[IgnoreRule]) -> usize {
    let comparison = Comparison {
        desired,
        ignored: &drift::IgnoreRules::of(ignored.to_vec()),
        ..Comparison::default()
    };
    let policy = Policy::default();
    let cluster = Cluster::new(&Release::default(), &[], live, &policy);
    let drift = drift::diff(comparison, &cluster, &mut Diagnostics::default())
        .expect("these can be compared");
    drift.entries[0].changes.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use crate::fuzzing::sample::{CASES, LEAST_PARSED, holds};
    use crate::testing::{count_successes, sequence_of};

    #[test]
    fn field_path() {
        let pointer = sequence_of(&[
            &["/spec", "/*", "/metadata"],
            &["", "/replicas", "/template/spec/containers", "/a~1b"],
            &["", "/0", "/*"],
            &["", "/env", "/env/0/name"],
        ]);
        let jq_path = sequence_of(&[
            &[".spec"],
            &[".template.spec.containers", ".replicas"],
            &["[]", "[]?", "[0]"],
            &["", " | select(.name == \"a\")", " | select(.a == 1)"],
            &["", " | .env", " | .env[].name"],
        ]);
        let tokens = &[
            "/spec",
            "/*",
            "/0",
            "~",
            "~1",
            ".spec",
            ".template",
            "[]",
            "[0]",
            "|",
            "select(.a == 1)",
            "?",
        ];
        holds(super::field_path, prop_oneof![pointer, jq_path], tokens);
    }

    /// The way to the container's `args`, as `fieldsV1` spells it.
    const ARGS: [&str; 6] = [
        "f:spec",
        "f:template",
        "f:spec",
        "f:containers",
        r#"k:{"name":"a"}"#,
        "f:args",
    ];

    fn any_fields() -> impl Strategy<Value = Value> {
        let elements = [&ARGS[..], &[".", "k:{", "v:1", "i:0", ""]].concat();
        Just(json!({})).prop_recursive(6, 30, 4, move |below| {
            let element = prop::sample::select(elements.clone());
            prop::collection::vec((element, below), 0..4).prop_map(Value::from_iter)
        })
    }

    /// Any fields, with the way to `args` laid through them.
    fn fields_with_args() -> impl Strategy<Value = Value> {
        any_fields().prop_map(|mut tree| {
            let mut level = &mut tree;
            for element in ARGS {
                level = &mut level[element];
            }
            *level = json!({});
            tree
        })
    }

    #[test]
    fn managed_fields() {
        let trees = prop_oneof![any_fields(), fields_with_args()];
        let owning = count_successes(CASES, trees, |tree| {
            super::managed_fields(&tree.to_string())
        });
        assert!(
            owning >= LEAST_PARSED,
            "only {owning} cases own the edited field"
        );
    }
}
