//! What must hold for any input to each of dryrig's own parsers. The targets in `fuzz/` and seeded tests both run these.

use serde_json::{Value, json};

use crate::diagnostic::Diagnostics;
use crate::drift::{self, Comparison, Rule, Settings};
use crate::kube::image::Image;
use crate::kube::quantity::Quantity;
use crate::kube::selector::Selector;
use crate::object::{self, Object, Origin};
pub use crate::yaml::properties::check as yaml;

const DEPLOYMENT: &str = r#"{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a", "finalizers": ["a/b"]},
    "spec": {"replicas": 1, "template": {"spec": {"containers": [{"name": "a", "env": [{"name": "A"}], "args": ["x"]}]}}}}"#;

/// A stored spelling is the same amount, and is stored as it is.
pub fn quantity(text: &str) {
    let (Ok(amount), Some(stored)) = (
        Quantity::from_value(&text.into()),
        Quantity::stored(&text.into()),
    ) else {
        return;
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
}

/// An image is written back as it was read, and completing its name is idempotent.
pub fn image(text: &str) {
    assert_eq!(Image::split(text).to_string(), text);
    if let Some(full) = Image::parse(text).map(|image| image.full_name()) {
        assert_eq!(
            Image::split(&format!("{full}:tag")).full_name(),
            full,
            "{text:?}"
        );
    }
}

/// A comma means "and".
pub fn selector(text: &str) {
    let Ok(parsed) = text.parse::<Selector>() else {
        return;
    };
    let labels = json!({"a": "b", "c": ""});
    if !parsed.is_empty() {
        let with = |more: &str| {
            format!("{text},{more}")
                .parse::<Selector>()
                .map(|both| both.matches(&labels))
        };
        assert_eq!(
            (with("a=b"), with("a!=b")),
            (Ok(parsed.matches(&labels)), Ok(false)),
            "{text:?}"
        );
    }
}

/// As a JSON pointer or a jq path, an ignore rule never makes drift out of none, nor more out of some.
pub fn field_path(text: &str) {
    let settings = json!({"ignoreDifferences": [{"group": "*", "kind": "*", "jsonPointers": [text], "jqPathExpressions": [text]}]});
    let settings: Settings = serde_json::from_value(settings).expect("these are valid settings");
    let rules = settings.rules(&Origin::default(), &mut Diagnostics::default());
    let (live, other) = (
        deployment(DEPLOYMENT),
        deployment(
            &DEPLOYMENT
                .replace("\"A\"", "\"B\"")
                .replace('1', "2")
                .replace("v2", "v1"),
        ),
    );
    assert_eq!(changes(&live, &live, &rules), 0);
    assert!(
        changes(&other, &live, &rules) <= changes(&other, &live, &[]),
        "{text:?}"
    );
}

/// Whatever the deployer's `fieldsV1` says, sending the stored object again changes nothing.
pub fn managed_fields(text: &str) {
    let Ok(tree) = serde_json::from_str::<Value>(text) else {
        return;
    };
    let (desired, mut live) = (deployment(DEPLOYMENT), deployment(DEPLOYMENT));
    let entry = |manager: &str| json!({"manager": manager, "operation": "Apply", "fieldsV1": tree});
    live[0].body_mut()["metadata"]["managedFields"] = json!([entry("helm"), entry("kubectl-edit")]);
    assert_eq!(changes(&desired, &live, &[]), 0, "{text}");
    let rules = Vec::from_iter(Rule::for_manager("kubectl-edit"));
    let other = deployment(&DEPLOYMENT.replace("\"x\"", "\"y\""));
    assert!(changes(&other, &live, &rules) <= 1, "{text}");
}

fn deployment(text: &str) -> Vec<Object> {
    object::read(
        crate::Source::new("deployment", text),
        &mut Diagnostics::default(),
    )
    .expect("this is a valid object")
}

fn changes(desired: &[Object], live: &[Object], ignored: &[Rule]) -> usize {
    let comparison = Comparison {
        desired,
        live,
        ignored,
        ..Comparison::default()
    };
    drift::diff(comparison, &mut Diagnostics::default())
        .expect("these can be compared")
        .entries[0]
        .changes
        .len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::testing::seeded;

    fn mix(tokens: &'static [&'static str]) -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(tokens), 0..7).prop_map(|tokens| tokens.concat())
    }

    fn fields() -> impl Strategy<Value = serde_json::Value> {
        const ELEMENTS: &[&str] = &[
            ".",
            "f:spec",
            "f:template",
            "f:containers",
            "f:args",
            r#"k:{"name":"a"}"#,
            "k:{",
            "v:1",
            "i:0",
            "",
        ];
        Just(serde_json::json!({})).prop_recursive(6, 30, 4, |below| {
            prop::collection::vec((prop::sample::select(ELEMENTS), below), 0..4)
                .prop_map(serde_json::Value::from_iter)
        })
    }

    proptest! {
        #![proptest_config(seeded(500))]
        #[test]
        fn quantity(text in mix(&["0", "1", "999", "1024", "123456789012", ".", "-", "+", "e", "E", "Ki", "Ei", "m", "n", " "])) {
            super::quantity(&text);
        }

        #[test]
        fn image(text in mix(&["a", "docker.io", "B", "/", ":", "5000", "@", "sha256:00", ".", "-", "localhost"])) {
            super::image(&text);
        }

        #[test]
        fn selector(text in mix(&["a", "b", "c", "=", "!", "!=", ",", " in ", " notin ", "(", ")", " "])) {
            super::selector(&text);
        }

        #[test]
        fn field_path(text in mix(&["/spec", "/*", "/0", "~", "~1", ".spec", ".template", "[]", "[0]", "|", "select(.a == 1)", "?"])) {
            super::field_path(&text);
        }

        #[test]
        fn managed_fields(tree in fields()) {
            super::managed_fields(&tree.to_string());
        }
    }
}
