//! CEL expressions, from their text to their value.

use serde_json::{Value, json};

use crate::kube::KubeVersion;
use crate::kube::pattern::Patterns;
use crate::schema::codes::INVALID_EXPRESSION;
use crate::schema::openapi::{self, Schema};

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

#[cfg(test)]
mod tests {
    use crate::fuzzing::sample::holds;
    use crate::testing::sequence_of;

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
}
