//! No expression hangs, fills the memory or overflows the stack.

use serde_json::{Value, json};

use super::expressions::crd;
use crate::support::list;
use crate::support::report::{assert_only, problems, summaries};

/// What a policy with these variables says of enough ConfigMaps that they are judged on the small stacks of other threads.
fn verdicts(variables: &[String], expression: &str, count: usize) -> Vec<Value> {
    let variables: Value = variables
        .iter()
        .enumerate()
        .map(|(number, source)| json!({"name": format!("v{number}"), "expression": source}))
        .collect();
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"], "resourceNames": ["c0"]});
    let mut objects = vec![
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "p"},
            "spec": {"matchConstraints": {"resourceRules": [rule]}, "variables": variables, "validations": [{"expression": expression}]},
        }),
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "p"},
            "spec": {"policyName": "p", "validationActions": ["Deny"]},
        }),
    ];
    for number in 0..count {
        objects.push(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("c{number}")}, "data": {"a": "x".repeat(20_000)}}));
    }
    problems(&[], &list(&objects))
}

fn verdict(expression: &str) -> Vec<Value> {
    verdicts(&[], expression, 70)
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting_up_to_the_servers_limit_is_evaluated() {
    for deep in [
        nested("(", "true", ")", 249),
        format!("size({}) == 1", nested("[", "1", "]", 245)),
        nested("[1].all(n, ", "true", ")", 240),
        nested("!(false || ", "true", ")", 120),
        nested("bool(", "true", ")", 248),
        format!("{} > 0", vec!["1"; 249].join(" + ")),
        vec!["true"; 10_000].join(" && "),
    ] {
        assert_eq!(verdict(&deep), Vec::<Value>::new(), "{}", &deep[..40]);
    }
}

#[test]
fn deeper_nesting_does_not_compile() {
    for deep in [
        nested("(", "true", ")", 40_000),
        vec!["1"; 20_000].join("+"),
        format!("object{}", ".a".repeat(30_000)),
        "[".repeat(90_000),
    ] {
        let found = verdict(&deep);
        assert_eq!(
            summaries(&found)[0],
            "error invalid-expression at spec.validations[0].expression"
        );
        assert!(found[0].to_string().contains("nested more than 250 deep"));
    }
}

#[test]
fn the_servers_cost_limit_ends_a_loop() {
    let each_letter = "object.data.a.split('')";
    let found = verdict(&format!(
        "{each_letter}.all(a, {each_letter}.all(b, a == b))"
    ));
    assert_only(
        &found,
        "error policy-violation",
        &["costs more than the server allows"],
    );
}

#[test]
fn what_is_cheap_to_the_server_but_huge_is_left_undecided() {
    let doubled = |step: &str| format!("[[1]]{}", format!(".map(x, {step})").repeat(60));
    for huge in [
        format!("{0} == {0}", doubled("[x, x]")),
        format!("size({}) == 1", doubled("x + x")),
        format!("'%s'.format([{}]) == ''", doubled("[x, x]")),
        format!("size({}) == 1", doubled("[[[[[[x]]]]]]")),
        "size(object.data.a.replace('', object.data.a)) > 0".to_owned(),
    ] {
        assert_only(
            &verdict(&huge),
            "warning undecided-policy",
            &["more work than dryrig gives"],
        );
    }
}

#[test]
fn a_long_chain_of_variables_is_left_undecided() {
    let mut variables = vec!["1".to_owned()];
    variables.extend((0..600).map(|before| format!("variables.v{before} + 1")));
    assert_eq!(
        verdicts(&variables, "variables.v100 == 101", 70),
        Vec::<Value>::new()
    );
    assert_only(
        &verdicts(&variables, "variables.v600 == 601", 70),
        "warning undecided-policy",
        &["more work"],
    );
}

#[test]
fn a_rule_on_an_unbounded_list_costs_too_much() {
    let rules = json!([{"rule": "self.all(a, self.all(b, a == b))"}]);
    let tags =
        json!({"type": "array", "items": {"type": "string"}, "x-kubernetes-validations": rules});
    let found = problems(&[], &crd(0, &tags).to_string());
    let path =
        "spec.versions[0].schema.openAPIV3Schema.properties.spec.x-kubernetes-validations[0].rule";
    assert_only(
        &found,
        &format!("error costly-rule at {path}"),
        &["over 100 times", "maxItems"],
    );
}
