//! The table of CEL rules in `fixtures/validate/cel.yaml`.

use serde_json::{Value, json};

use crate::support::api::Api;
use crate::support::cluster::Cluster;
use crate::support::report::{problems, text};
use crate::support::{fixture, items_of, list, parse_yaml};

struct Table(Value);

impl Table {
    fn read() -> Self {
        Self(parse_yaml(&fixture("validate/cel.yaml")).remove(0))
    }

    fn rules(&self, verdict: &str) -> Vec<String> {
        items_of(&self.0[verdict])
            .iter()
            .map(|rule| text(rule).to_owned())
            .collect()
    }

    /// Every rule that compiles, with whether it passes. One that errs must not pass when it is negated either.
    fn runnable(&self) -> Vec<(String, bool)> {
        let mut rules: Vec<(String, bool)> = self
            .rules("holds")
            .into_iter()
            .map(|rule| (rule, true))
            .collect();
        for rule in self.rules("fails") {
            rules.extend([(format!("!({rule})"), true), (rule, false)]);
        }
        for rule in self.rules("errs") {
            rules.extend([(format!("!({rule})"), false), (rule, false)]);
        }
        rules
    }

    fn schema_with(&self, rules: &Value) -> Value {
        let mut schema = self.0["schema"].clone();
        schema["x-kubernetes-validations"] = rules.clone();
        schema
    }

    /// A CRD with all these rules, each of which has its number for a message, and the sample as a resource of it.
    fn crd_and_sample(&self, rules: &[String]) -> [Value; 2] {
        let numbered = rules
            .iter()
            .enumerate()
            .map(|(number, rule)| json!({"rule": rule, "message": label(number)}));
        let sample = json!({"apiVersion": "g0.example.com/v1", "kind": "Sample", "metadata": {"name": "a"}, "spec": self.0["sample"]});
        [crd(0, &self.schema_with(&numbered.collect())), sample]
    }

    /// For each rule, a CRD in which it runs on every item of a list with at most this many.
    fn crds_of_lists(&self, rules: &[String], lengths: &[u64]) -> Vec<Value> {
        let mut crds = Vec::new();
        for (number, (rule, length)) in rules.iter().zip(lengths).enumerate() {
            let items = self.schema_with(&json!([{"rule": rule}]));
            crds.push(crd(
                number,
                &json!({"type": "array", "maxItems": length, "items": items}),
            ));
        }
        crds
    }
}

fn label(number: usize) -> String {
    format!("<rule {number}>")
}

pub fn crd(number: usize, spec_schema: &Value) -> Value {
    let schema = json!({"type": "object", "properties": {"spec": spec_schema}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("samples.g{number}.example.com")},
        "spec": {
            "group": format!("g{number}.example.com"),
            "scope": "Namespaced",
            "names": {"kind": "Sample", "plural": "samples"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

/// The problem of each of these CRDs, or null.
fn verdicts_on(crds: &[Value]) -> Vec<Value> {
    let found = problems(&[], &list(crds));
    let about = |crd: &Value| {
        found
            .iter()
            .find(|problem| problem["name"] == crd["metadata"]["name"])
    };
    crds.iter()
        .map(|crd| about(crd).cloned().unwrap_or_default())
        .collect()
}

fn assert_verdicts(rules: &[(String, bool)], refusal: &str) {
    let mut wrong = Vec::new();
    for (number, (rule, passes)) in rules.iter().enumerate() {
        if refusal.contains(&label(number)) == *passes {
            wrong.push(format!("{} {rule}", label(number)));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}\n{refusal}");
}

fn texts_of(rules: &[(String, bool)]) -> Vec<String> {
    rules.iter().map(|(rule, _)| rule.clone()).collect()
}

#[test]
fn each_rule_gives_its_verdict() {
    let table = Table::read();
    let rules = table.runnable();
    let found = problems(&[], &list(&table.crd_and_sample(&texts_of(&rules))));
    let others: Vec<&Value> = found
        .iter()
        .filter(|problem| problem["code"] != "failed-rule")
        .collect();
    assert!(others.is_empty(), "{others:#?}");
    assert_verdicts(&rules, &Value::from(found).to_string());
}

#[test]
fn a_rule_that_does_not_compile_is_explained() {
    let table = Table::read();
    let rules = table.rules("invalid");
    let mut report = String::new();
    for (rule, problem) in rules.iter().zip(verdicts_on(
        &table.crds_of_lists(&rules, &vec![1; rules.len()]),
    )) {
        assert_eq!(problem["code"], "invalid-expression", "{rule}");
        report += &format!("{rule}\n    {}\n", text(&problem["message"]));
    }
    insta::assert_snapshot!("invalid_rules", report);
}

#[test]
fn a_later_release_has_more_functions() {
    let table = Table::read();
    let input = list(&table.crd_and_sample(&table.rules("holdsFrom135")));
    assert_eq!(
        problems(&["--kube-version", "1.35"], &input),
        Vec::<Value>::new()
    );
    assert_eq!(problems(&["--kube-version", "1.34"], &input).len(), 2);
}

#[test]
#[ignore = "starts an API server"]
fn the_server_gives_the_same_verdicts() {
    let table = Table::read();
    let cluster = Cluster::start();
    let mut api = Api::of(&cluster);
    let invalid = table.rules("invalid");
    for (rule, crd) in invalid
        .iter()
        .zip(table.crds_of_lists(&invalid, &vec![1; invalid.len()]))
    {
        assert!(api.refusal(&crd, "").is_some(), "the server takes {rule}");
    }

    let rules = table.runnable();
    let [crd, sample] = table.crd_and_sample(&texts_of(&rules));
    cluster.apply(&crd.to_string(), &["--validate=false"]);
    assert_verdicts(&rules, &api.refusal(&sample, "default").unwrap());
}

/// The limit is on a rule's cost times the length of its list, so the longest list that passes gives the cost itself.
#[test]
#[ignore = "starts an API server"]
fn the_server_estimates_the_same_costs() {
    let table = Table::read();
    let rules = table.rules("holds");
    let mut longest = vec![0_u64; rules.len()];
    for bit in (0..24).rev() {
        let longer: Vec<u64> = longest.iter().map(|length| length + (1 << bit)).collect();
        for (number, problem) in verdicts_on(&table.crds_of_lists(&rules, &longer))
            .iter()
            .enumerate()
        {
            if problem.is_null() {
                longest[number] = longer[number];
            }
        }
    }

    let cluster = Cluster::start();
    let mut api = Api::of(&cluster);
    let too_long: Vec<u64> = longest.iter().map(|length| length + 1).collect();
    let mut wrong = Vec::new();
    let crds = table
        .crds_of_lists(&rules, &longest)
        .into_iter()
        .zip(table.crds_of_lists(&rules, &too_long));
    for (number, (fitting, exceeding)) in crds.enumerate() {
        let refusals = [fitting, exceeding].map(|crd| api.refusal(&crd, ""));
        if refusals[0].is_some() || refusals[1].is_none() {
            wrong.push(format!(
                "{} at {}: {refusals:?}",
                rules[number], longest[number]
            ));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
