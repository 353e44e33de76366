//! What must hold for any input to each of dryrig's own parsers. The targets in `fuzz/` and seeded tests both run these.
//!
//! Each function panics if its property fails, and returns whether the input parsed, without which it proves little.

use serde_json::{Value, json};

use crate::diagnostic::Diagnostics;
use crate::diagnostic::Policy;
use crate::drift::{self, Comparison, IgnoreRule, Settings};
use crate::kube::KubeVersion;
use crate::kube::image::Image;
use crate::kube::pattern::Patterns;
use crate::kube::quantity::Quantity;
use crate::kube::selector::Selector;
use crate::object::{self, Object, Origin};
use crate::schema::Release;
use crate::schema::codes::INVALID_EXPRESSION;
use crate::schema::openapi::{self, Schema};
use crate::server::Cluster;
use crate::yaml::Source;
pub use crate::yaml::properties::check as yaml;

const DEPLOYMENT: &str = r#"{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a", "finalizers": ["a/b"]},
    "spec": {"replicas": 1, "template": {"spec": {"containers": [{"name": "a", "env": [{"name": "A"}], "args": ["x"]}]}}}}"#;

/// A schema with every kind of value, and a resource of it.
const RULE_SCHEMA: &str = r#"{"type": "object", "properties": {
    "n": {"type": "integer"}, "s": {"type": "string", "maxLength": 9}, "p": {"x-kubernetes-int-or-string": true},
    "d": {"type": "string", "format": "duration"}, "t": {"type": "string", "format": "date-time"}, "a": {"type": "number"},
    "l": {"type": "array", "maxItems": 3, "x-kubernetes-list-type": "set", "items": {"type": "string", "maxLength": 9}},
    "m": {"type": "object", "additionalProperties": {"type": "integer"}}}}"#;
const RULE_SUBJECT: &str = r#"{"n": 3, "s": "aé", "p": "x", "d": "1d", "t": "2024-02-29T00:00:00Z", "l": ["a", "b"], "m": {"a": 1}}"#;

/// Compiling, costing and running a CEL expression all come to an end. A rule and its opposite never both hold.
pub fn cel(text: &str) -> bool {
    let mut schema: Value = serde_json::from_str(RULE_SCHEMA).expect("this is JSON");
    let subject: Value = serde_json::from_str(RULE_SUBJECT).expect("this is JSON");
    // The first rule gives any expression a type that a rule may have, so that it is evaluated.
    let rules = [
        format!("dyn({text}\n) == dyn({text}\n)"),
        text.to_owned(),
        format!("!({text}\n)"),
    ];
    schema["x-kubernetes-validations"] = rules.iter().map(|rule| json!({"rule": rule})).collect();
    let schema = Schema::compile(&schema, &Patterns::default());
    let refusals = openapi::check_rules(&schema, KubeVersion::v1(99));
    let failures = openapi::run_rules(&schema, &subject, Some(&subject));
    let has_ended = failures
        .iter()
        .any(|failure| failure.rule.expression == rules[0]);
    let is_either_broken = failures
        .iter()
        .any(|failure| failure.rule.expression != rules[0]);
    assert!(
        has_ended || is_either_broken,
        "both {text} and its opposite hold"
    );
    refusals
        .iter()
        .all(|refusal| !refusal.field_path().contains("[0]") || !refusal.is(INVALID_EXPRESSION))
}

/// A stored spelling is the same amount, and is stored as it is.
pub fn quantity(text: &str) -> bool {
    let Ok(amount) = Quantity::from_value(&text.into()) else {
        return false;
    };
    let Some(stored) = Quantity::stored(&text.into()) else {
        return false;
    };
    assert_eq!(
        stored.parse::<Quantity>().map(Quantity::nanos),
        Ok(amount.nanos()),
        "{text:?} is stored as {stored:?}"
    );
    assert_eq!(
        Quantity::stored(&stored.as_str().into()).as_ref(),
        Some(&stored),
        "{text:?}"
    );
    assert!(amount.rounded_up_to_milli().nanos().abs() >= amount.nanos().abs());
    true
}

/// An image is written back as it was read, and completing its name is idempotent.
pub fn image(text: &str) -> bool {
    assert_eq!(Image::split(text).to_string(), text);
    let Some(image) = Image::parse(text) else {
        return false;
    };
    let full = image.full_name();
    assert_eq!(
        Image::split(&format!("{full}:tag")).full_name(),
        full,
        "{text:?}"
    );
    true
}

/// A comma means "and".
pub fn selector(text: &str) -> bool {
    let parsed = match text.parse::<Selector>() {
        Ok(parsed) if !parsed.is_empty() => parsed,
        _ => return false,
    };
    let labels = json!({"a": "b", "c": ""});
    let matches_with = |more: &str| {
        let both = format!("{text},{more}").parse::<Selector>();
        both.map(|both| both.matches(&labels))
    };
    assert_eq!(matches_with("a=b"), Ok(parsed.matches(&labels)), "{text:?}");
    assert_eq!(matches_with("a!=b"), Ok(false), "{text:?}");
    true
}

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

    use crate::testing::{count_successes, mix_of, sequence_of};

    const CASES: u32 = 600;
    /// Some cases are meant not to parse, but at least this many must.
    const LEAST_PARSED: u32 = CASES / 3;

    /// Two in three cases follow the grammar, and the others are its tokens in any order.
    #[track_caller]
    fn holds(
        property: fn(&str) -> bool,
        grammatical: impl Strategy<Value = String>,
        tokens: &'static [&'static str],
    ) {
        let texts = prop_oneof![2 => grammatical, 1 => mix_of(tokens, 0..7)];
        let parsed = count_successes(CASES, texts, |text| property(&text));
        assert!(parsed >= LEAST_PARSED, "only {parsed} cases parse");
    }

    #[test]
    fn quantity() {
        let grammatical = sequence_of(&[
            &["", "", "-", "+"],
            &["0", "1", "007", "999", "1024", "123456789012"],
            &["", "", ".", ".5", ".0001", ".0000000001"],
            &[
                "", "n", "u", "m", "k", "M", "E", "Ki", "Gi", "Ei", "e3", "E-2",
            ],
        ]);
        let tokens = &[
            "0",
            "1",
            "999",
            "1024",
            "123456789012",
            ".",
            "-",
            "+",
            "e",
            "E",
            "Ki",
            "Ei",
            "m",
            "n",
            " ",
        ];
        holds(super::quantity, grammatical, tokens);
    }

    #[test]
    fn cel() {
        const OPERANDS: &[&str] = &[
            "dyn(self.n)",
            "dyn(self.s)",
            "self.p",
            "dyn(self.d)",
            "dyn(self.t)",
            "dyn(self.a)",
            "dyn(self.l)",
            "dyn(self.m)",
            "dyn(-9223372036854775808)",
            "dyn(0.0 / 0.0)",
            "dyn(null)",
            "dyn(self.?s)",
            "dyn(oldSelf)",
            "dyn(b'\\xff')",
        ];
        const SUFFIXES: &[&str] = &[
            "",
            "",
            "",
            "",
            "",
            "",
            "",
            "",
            "",
            "",
            ".size()",
            "[0]",
            ".a",
            ".?a.orValue(1)",
            ".substring(1, 2)",
            ".lastIndexOf('é', 1)",
            ".split('', 1)",
            ".sum()",
            ".map(x, [x])",
            ".all(k, v, k == v)",
            ".sortBy(x, x)",
            ".getHours('+99:00')",
            ".format([1])",
            ".flatten(9)",
        ];
        const OPERATORS: &[&str] = &[
            " + ", " - ", " * ", " / ", " % ", " == ", " < ", " in ", " || ",
        ];
        let grammatical = sequence_of(&[OPERANDS, SUFFIXES, OPERATORS, OPERANDS, SUFFIXES]);
        let tokens = &[
            "self", ".", "l", "(", ")", "[", "]", "{", "}", "'", "\\", "?", ":", ",", "-", "0x",
            "1e", "r", "has", "all",
        ];
        holds(super::cel, grammatical, tokens);
    }

    #[test]
    fn image() {
        let grammatical = sequence_of(&[
            &[
                "",
                "docker.io/",
                "index.docker.io/",
                "localhost/",
                "a.b:5000/",
                "B/",
            ],
            &["", "library/", "a/b-c/"],
            &["a", "a.b", "a__b", "5000"],
            &["", ":1", ":B-c.d"],
            &[
                "",
                "",
                "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
            ],
        ]);
        let tokens = &[
            "a",
            "docker.io",
            "B",
            "/",
            ":",
            "5000",
            "@",
            "sha256:00",
            ".",
            "-",
            "localhost",
        ];
        holds(super::image, grammatical, tokens);
    }

    #[test]
    fn selector() {
        let requirement = sequence_of(&[
            &["a", "b", " c", "d.e/f"],
            &[
                "",
                "=b",
                "==b",
                " != b",
                "=",
                " in (b)",
                " in (b, c)",
                " notin (b)",
            ],
        ]);
        let requirement = prop_oneof![4 => requirement, 1 => sequence_of(&[&["!"], &["a", "b"]])];
        let grammatical = prop::collection::vec(requirement, 1..4).prop_map(|all| all.join(","));
        let tokens = &[
            "a", "b", "c", "=", "!", "!=", ",", " in ", " notin ", "(", ")", " ",
        ];
        holds(super::selector, grammatical, tokens);
    }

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
